"""Rebuild the counts of words that steer Whisper, from the generator of the parser's training commands.

python scripts/speech/count_phrasing.py
"""

import gzip
import json
import random
import re
from collections import Counter

from waysay._files import replacing
from waysay.landmarks import load_map
from waysay.landmarks.resolver.kinds import all_kinds
from waysay.speech.lexicon import words_of
from waysay.speech.phrasing import COUNTS, EDGE, KIND, NAME, NUMBER
from waysay.trainer.generator.composer import compose
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.generator.templates import choose

DRAFTS = 30_000
#: People speak shorter commands than they write, so each word past these halves a draft's weight in four.
SHORT_WORDS = 8
#: Most places are given by a bare name or kind. The rest take the generator's every form.
PLAIN, PLAIN_SHARE = "({name}|{name}|{name}|the {name}|(the|the|a|an|any) {kind})", 0.75
CONTROL_WORDS = "stop, hold, pause, abort, resume, continue, return, go home, land, status, yes, no"
_CLASSES = {"kind": KIND, "kinds": KIND, "number": NUMBER, "distance": f"{NUMBER} metres"}


def units_of(draft: str, phrases: Phrases, rng: random.Random) -> list[str]:
    """Fill a draft's blanks with classes, and return its units."""

    def fill(blank: re.Match[str]) -> str:
        if blank[1] not in ("place", "offset"):
            return " ".join(phrases.draw(blank[1], rng))
        form = "<offset>" if blank[1] == "offset" else PLAIN if rng.random() < PLAIN_SHARE else "<reference>"
        return choose(form, rng).replace("{detail}", choose("<detail>", rng))

    units = []
    for i, piece in enumerate(re.split(r"\{([a-z]+)\}", re.sub(r"\{([a-z]+)\d+\}", fill, draft))):
        if i % 2:
            units += _CLASSES.get(piece, NAME).split()
        else:
            units += [NUMBER if word[0].isdigit() else word for word in words_of(piece)]
    return units


def main() -> None:
    rng, phrases = random.Random(0), Phrases([load_map()])
    commands = [units_of(compose(rng).text, phrases, rng) for _ in range(DRAFTS)]
    commands += [word.split() for word in CONTROL_WORDS.split(", ")] * 10
    trigrams: Counter[str] = Counter()
    for units in commands:
        padded = [EDGE, EDGE, *units, EDGE]
        for trigram in zip(padded, padded[1:], padded[2:], strict=False):
            trigrams[" ".join(trigram)] += 0.5 ** (max(len(units) - SHORT_WORDS, 0) / 4)

    kinds: Counter[str] = Counter()
    for kind in all_kinds().by_label.values():
        for wording in kind.wordings:
            letters = "".join(words_of(wording))
            kinds[letters] += 4 if wording == kind.label else 1
            kinds[re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(ch|sh|s|x)$", r"\1e", letters)) + "s"] += 1
    kinds.update("".join(words_of(choose("(<kind>|<kind>|<kinds>)", rng))) for _ in range(DRAFTS // 3))

    kept = {trigram: round(count, 1) for trigram, count in sorted(trigrams.items()) if count >= 0.3}
    with replacing(COUNTS) as draft:
        counts = json.dumps({"version": 1, "trigrams": kept, "kinds": kinds})
        draft.write_bytes(gzip.compress(counts.encode(), mtime=0))
    print(f"{len(kept)} trigrams and {len(kinds)} kinds, in {COUNTS.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
