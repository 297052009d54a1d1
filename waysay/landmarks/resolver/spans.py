"""How well a span of a command reads as exactly one place, for choosing where a phrase starts and ends."""

from itertools import islice

from waysay.errors import Refusal
from waysay.landmarks.resolver.grammar import purpose, quantify, relations, whole_of, without_article
from waysay.landmarks.resolver.ranker import Ranker
from waysay.landmarks.resolver.relations import Lookup
from waysay.landmarks.resolver.words import ARTICLES, LINKING, stem, stems

_ABSENT_KIND = 0.7  # well formed, though the map has none
_UNLISTED_PURPOSE = 0.5
_UNKNOWN = 0.1
_LOOSE = 0.8  # the most for words that only the ranker can place
_DEEPEST, _MOST_READINGS = 2, 5


def fit(text: str, lookup: Lookup, ranker: Ranker, depth: int = 0) -> float:
    """Score a span from 0 to 1 by its words alone, with no embedding and no geometry."""
    best = _fit_plain(text, lookup, ranker)
    if best > 0.9 or depth >= _DEEPEST:
        return best
    text = without_article(text)
    if purpose(text):
        best = max(best, _UNLISTED_PURPOSE)
    for inner in {quantify(text).text, purpose(text) or text, whole_of(text) or text} - {text}:
        best = max(best, 0.98 * fit(inner, lookup, ranker, depth + 1))
    for relation in islice(relations(text), _MOST_READINGS):
        score = 0.95
        for part in filter(None, (relation.subject, *relation.anchors)):
            if score > best:
                score = min(score, 0.95 * fit(part, lookup, ranker, depth + 1))
        best = max(best, score)
    return round(best, 3)


def _fit_plain(text: str, lookup: Lookup, ranker: Ranker) -> float:
    words = stems(text)
    if not words or LINKING.issuperset(words):
        return 0.0
    try:
        found = lookup.plain(text)
    except Refusal:
        return _ABSENT_KIND
    if found and found.table is not lookup.finder.places:
        return float(found.scores[0]) ** 2
    readings = lookup.finder.read(text)
    if not any(each.exact for each in readings.named[:1]):
        readings = lookup.finder.read(without_article(text))
    name: tuple[str, ...] = ()
    if found and found.is_named:
        best = next((each for each in readings.named if each.sound), readings.named[0])
        name = tuple(map(stem, lookup.finder.index.texts[best.name.text_id].split()))
        # Squaring spreads out the scores: a fragment of a name falls well below the whole.
        score = best.score**2 * (0.6 if best.loose else 1) * (0.85 if found.rivals and not best.whole else 1)
    elif found:
        score = float(found.scores[0])
    elif readings.phrase.kind:
        score = _ABSENT_KIND
    else:
        likely = ranker.chances(without_article(text), by_meaning=False).scores[:1].sum()
        in_part = 0.4 * max((each.score for each in readings.named[:1]), default=0)
        score = max(_UNKNOWN, in_part, _LOOSE * float(likely) ** 0.5)
    dangles = (words[-1] in LINKING and name[-1:] != words[-1:]) or (
        words[0] in LINKING - ARTICLES and name[:1] != words[:1]
    )
    joins = "and" in words and "and" not in name and not readings.phrase.kind
    return round(score * (0.4 if dangles else 1) * (0.7 if joins else 1), 3)
