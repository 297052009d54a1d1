"""A phrase read as a name.

Scores order the places that it resembles. Rules then say which are close enough to act on, since a name
that is not on the map often resembles one that is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from waysay.landmarks.resolver.index import COMMON_WEIGHT, Index, Role
from waysay.landmarks.resolver.kinds import CERTAIN
from waysay.landmarks.resolver.rules.by_tags import LEAST_LIKENESS, Clues
from waysay.landmarks.resolver.rules.phrase import Alignment, Phrase
from waysay.landmarks.resolver.words import COMMANDING, COMPASS, STREET_TYPES, stem

_ROLE_WORTH = np.array([1.0, 0.985, 0.975, 0.965, 0.9])
_HOPELESS, _FAR_BEHIND, _KEPT_ANYWAY = 0.4, 0.25, 8
_LEAST_TELLING_LIKENESS = 0.74
_MOST_IGNORED_WEIGHT = 1.5
# Other things are named after these, so "Barbican Pharmacy" is not a loose way to say "Barbican".
_EPONYMS = {"way", "area", "stop", "rail", "water"}
_PREMISES = {"building", "shop", "store", "centre", "office"}


@dataclass(frozen=True)
class Named:
    """A place whose name a phrase may be. Only a `sound` one accounts for enough to be acted on.

    `merit` is the score with tie-breakers added. `exact` says that the phrase is the name to the letter, and
    `confirmed` that the place's tags make it of a kind that is mentioned. `loose` words are unaccounted for.
    """

    row: int
    name: Alignment
    role: Role
    score: float
    merit: float
    sound: bool
    exact: bool
    confirmed: bool
    loose: tuple[str, ...]

    @property
    def whole(self) -> bool:
        """Whether all of the name is said."""
        return self.name.is_whole


def named_places(phrase: Phrase, names: Sequence[Alignment], clues: Clues, index: Index) -> list[Named]:
    """Return each place that has one of the names that share words with a phrase, best first."""
    if not names:
        return []
    uses = [index.text_uses[alignment.text_id] for alignment in names]
    owners = np.repeat(np.arange(len(uses)), [len(each) for each in uses])
    rows, roles = np.concatenate(uses).T
    is_name = roles <= Role.INITIALS
    owners, rows, roles = owners[is_name], rows[is_name], roles[is_name]
    by_name = np.array([alignment.said for alignment in names])[owners]
    by_tags = clues.support(rows)
    given = np.maximum(by_name, by_tags)
    texts = [index.texts[each.text_id] for each in names]
    exact = list(map(phrase.is_exactly, texts))
    form = np.where(exact, CERTAIN, list(map(_form, names)))
    scores = phrase.share(given) * form[owners] * _ROLE_WORTH[roles]
    quoted = np.array(list(map(phrase.quotes, texts)))
    by_kind = clues.support(rows, lambda clue: clue.head and clue.firm) > 0.97
    confirmed = by_kind.sum(axis=1) > 0
    standing = index.standing[rows]
    # Favour the name as it is written, the kind that is asked for, and a place over its namesakes.
    merits = scores + 0.015 * quoted[owners] + 0.05 * np.array(exact)[owners] + 0.008 * standing
    merits += 0.016 * confirmed + 0.032 * (by_kind & (by_name == 0)).any(axis=1)
    merits += 0.05 * phrase.share(by_name)
    loose = (given == 0) & phrase.essential
    best: dict[int, Named] = {}
    order = np.argsort(-merits, kind="stable")
    # Far behind the best, a name can be neither chosen nor worth suggesting.
    is_close = scores[order] > max(_HOPELESS, scores.max() - _FAR_BEHIND)
    for at in order[is_close | (np.arange(len(order)) < _KEPT_ANYWAY)].tolist():
        row, name = int(rows[at]), names[owners[at]]
        if row in best and best[row].sound:
            continue
        claim = _Claim(phrase, name, by_tags[at], index.family(row), index.has_kind(row))
        sound = bool(scores[at] > _HOPELESS and claim.is_sound(names))
        if sound or row not in best:
            best[row] = Named(
                row=row,
                name=name,
                role=Role(roles[at]),
                score=float(scores[at]),
                merit=float(merits[at]),
                sound=sound,
                exact=exact[owners[at]],
                confirmed=bool(confirmed[at]),
                loose=phrase.words_at(loose[at]),
            )
    return sorted(best.values(), key=lambda each: -each.merit)


def _form(name: Alignment) -> float:
    """Score how much of a name is said, and how nearly as it is written."""
    return 0.8 + 0.18 * name.coverage + 0.005 * name.has_first_word - 0.025 * name.disorder - 0.01 * name.gaps


@dataclass(frozen=True, eq=False)
class _Claim:
    """That a phrase names a place of some `family`. `by_tags` is how well its tags give each word.

    `has_kind` is false for a place that is tagged as no more than a building.
    """

    phrase: Phrase
    name: Alignment
    by_tags: np.ndarray
    family: str
    has_kind: bool

    def is_sound(self, other_names: Sequence[Alignment]) -> bool:
        """Weigh the claim. `other_names` are all that share words with the phrase."""
        phrase, name = self.phrase, self.name
        if name.disorder and phrase.stems[0] == "street":
            return False  # St John is not John St
        if name.coverage > 0.99 and name.said.min() > 0.95:
            return True
        given = np.maximum(name.said, self.by_tags)
        known = phrase.essential & (given > 0)
        if not name.said[phrase.essential].any() or self._changes_street_type():
            return False
        weights = phrase.weights * known
        if given @ weights / weights.sum() < LEAST_LIKENESS:
            return False
        telling = self._telling
        if (telling if len(telling) else name.said[phrase.essential]).max() < _LEAST_TELLING_LIKENESS:
            return False  # the commonplace words match, but the one that matters barely does
        if (known != phrase.essential).any():
            return self._is_embellished(given, other_names)
        before_name = slice(int(name.said.nonzero()[0][0]))
        if given[before_name][phrase.essential[before_name]].min(initial=1) < 0.6:
            return False  # "Flower Power" is not the shop called Power
        return name.is_whole or self._is_shortened(given)

    @property
    def _telling(self) -> np.ndarray:
        """How well the name gives each of the uncommon words that it shares with the phrase."""
        return self.name.said[(self.name.said > 0) & (self.phrase.weights > COMMON_WEIGHT)]

    def _changes_street_type(self) -> bool:
        """Whether this is "Ogden Street" for Ogden Avenue."""
        said = self.phrase.stems_at(self.name.said == 0)
        return self.family == "way" and all(STREET_TYPES.intersection(x) for x in (said, self.name.unsaid))

    def _is_shortened(self, given: np.ndarray) -> bool:
        """Whether the phrase is enough of a name, perhaps with words that the tags account for."""
        phrase, name, essential = self.phrase, self.name, self.phrase.essential
        in_name = name.said > 0
        said = phrase.stems_at(in_name & essential)
        if COMMANDING.issuperset(said) or (in_name.sum() == 1 and (said[0].isdigit() or len(said[0]) == 1)):
            return False
        if self.family == "way" and (
            name.coverage < 0.5 or _PREMISES.intersection(phrase.stems_at(~in_name))
        ):
            return False
        if name.coverage < 0.7:
            # "Lucky Pharmacy" is not Lucky Star Grocery, though "Pret cafe" is Pret A Manger.
            if given[essential & ~in_name].min(initial=1) < (0.6 if name.has_first_word else 0.82):
                return False
            if self.family == "stop" and name.disorder and in_name[essential].all():
                return False
        only_in_name = essential & (name.said > self.by_tags)
        if (phrase.weights[only_in_name] > COMMON_WEIGHT).any():
            # One blurred word out of a longer name is too easily chance.
            least = 0.95 if self.family == "way" and len(said) == 1 else 0.8 if name.coverage > 0.6 else 0.86
            return len(self._telling) > 1 or self._telling[0] > least
        # What is left is a name's commonplace words: "the Arts Wing", "the hall".
        if name.disorder or given[essential].min() < 0.82:
            return False
        if self.family in ("way", "stop") and in_name[essential].all():
            return False
        if (STREET_TYPES | COMPASS).issuperset(phrase.stems_at(essential)):
            return False
        if name.lacks_telling_word and in_name[-1] and len(said) == 1 < essential.sum():
            return False  # "Pizza Express" is not Sky Express, though that sells pizza
        is_enough = essential.sum() > 1 or name.has_last_word
        return is_enough and bool(only_in_name.any() or in_name[essential].all())

    def _is_embellished(self, given: np.ndarray, other_names: Sequence[Alignment]) -> bool:
        """Whether the phrase is a name with a little added, as in "Dale F. Halton Theater"."""
        phrase, name = self.phrase, self.name
        extra = phrase.essential & (given == 0)
        if not self._is_harmless(extra, other_names):
            return False
        telling = name.said * phrase.weights > COMMON_WEIGHT
        if len("".join(phrase.stems_at(telling))) < 4 or name.said[telling].min() < 0.8:
            return False
        # Where the writer uses capitals, words without them describe the place and are no part of its name.
        is_remark = not phrase.capitalised.isdisjoint(phrase.words_at(telling))
        is_remark &= phrase.capitalised.isdisjoint(phrase.words_at(extra))
        if self.family in _EPONYMS and not (is_remark and self.by_tags.any()):
            return False
        if not is_remark and self._could_be_another_name(extra):
            return False
        told = (given * phrase.weights)[phrase.essential]
        is_unique = phrase.weights[telling].max() > 0.95
        least_coverage = 0.45 if (is_remark and is_unique) or (told > COMMON_WEIGHT).sum() > 1 else 0.75
        is_initial = np.array([len(word) == 1 for word in phrase.words])
        ignored = phrase.weights[extra & ~is_initial].sum()
        return name.coverage > least_coverage and ignored < min(
            told.sum() + (0.05 if is_remark else -0.05), _MOST_IGNORED_WEIGHT
        )

    def _could_be_another_name(self, extra: np.ndarray) -> bool:
        """Whether extra words stand in for the name's own, or give it another kind: "Bryant Park Hotel"."""
        phrase, name = self.phrase, self.name
        if name.disorder or (name.lacks_telling_word and phrase.weights[extra].max() > COMMON_WEIGHT):
            return True
        has_kind = any(extra[each.start : each.end].all() for each in phrase.mentions)
        return has_kind and (self.has_kind or not name.is_whole)

    def _is_harmless(self, extra: np.ndarray, other_names: Sequence[Alignment]) -> bool:
        """Whether words can be passed over: they are no number, other place or piece of the command."""
        phrase = self.phrase
        if (COMMANDING | STREET_TYPES).intersection(phrase.stems_at(extra)):
            return False
        if {"and", "to", "from"}.intersection(phrase.stems_at(self.name.said == 0)):
            return False
        for word in phrase.words_at(extra):
            # A verb, an adverb or a plural, as in "... dodging parks".
            if not stem(word).isalpha() or (
                word.endswith(("ing", "ly", "s")) and word not in phrase.capitalised
            ):
                return False
        if extra[-1] and len(phrase.words[-1]) == 1:
            return False  # "Hall B"
        telling = extra & (phrase.weights > COMMON_WEIGHT)
        rivals = [
            each for each in other_names if each.coverage > 0.6 and STREET_TYPES.isdisjoint(each.unsaid)
        ]
        return not any((rival.said[telling] > 0.95).any() for rival in rivals)
