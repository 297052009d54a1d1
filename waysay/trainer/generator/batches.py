"""An endless, seeded stream of batches: people's commands refilled, mixed with generated ones."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, TypeVar

from tokenizers import Tokenizer

from waysay.errors import BadInput, NotUnderstood
from waysay.logic import START
from waysay.logic.patterns import Term
from waysay.logic.tidying import tidy
from waysay.nl2ltl import grammar
from waysay.nl2ltl.tokens import MAX_TOKENS, TAGS, Span, Words
from waysay.trainer.generator.composer import Draft, compose
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.generator.rendering import Example, render

#: Token ids, their marks, and what the model should answer.
Row = tuple[Sequence[int], Sequence[int], Sequence[int]]
AnyRow = TypeVar("AnyRow", bound=tuple[Any, ...])
TAGGING_TOKENS = 400
TRANSLATING_TOKENS = 680
BATCHES_A_ROUND = 25
_MOST_FAILED_DRAWS = 500


class Batches:
    """Makes the batches of each step. `generated` is the share of commands that the generator writes."""

    def __init__(self, drafts: Sequence[Draft], phrases: Phrases, tokenizer: Tokenizer, generated: float):
        self._drafts, self._phrases, self._tokenizer = drafts, phrases, tokenizer
        self._generated = generated if drafts else 1.0

    def stream(self, seed: str, first_step: int) -> Iterator[tuple[list[Row], list[Row]]]:
        """Yield a batch to tag and a batch to translate for each step, the same wherever a run resumes."""
        first_round, skip = divmod(first_step, BATCHES_A_ROUND)
        for number in count(first_round):
            rng = random.Random(f"{seed}/{number}")
            tagging = self._round(tagging_row, TAGGING_TOKENS, rng)
            translating = self._round(_translating, TRANSLATING_TOKENS, rng)
            yield from zip(tagging[skip:], translating[skip:], strict=True)
            skip = 0

    def _round(
        self, to_row: Callable[[Example, Words, random.Random], Row | None], tokens: int, rng: random.Random
    ) -> list[list[Row]]:
        def draw() -> Row | None:
            draft = compose(rng) if rng.random() < self._generated else rng.choice(self._drafts)
            example = render(draft, self._phrases, rng)
            return to_row(example, Words(example.text, self._tokenizer), rng)

        return draw_round(draw, tokens, rng)


def draw_round(draw: Callable[[], AnyRow | None], tokens: int, rng: random.Random) -> list[list[AnyRow]]:
    """Draw enough rows for a round, and batch those of like length so that little is padding."""
    rows, total = [], 0
    while total < tokens * BATCHES_A_ROUND:
        for _ in range(_MOST_FAILED_DRAWS):
            if (row := draw()) and len(row[0]) <= min(tokens, MAX_TOKENS):
                break
        else:
            raise BadInput("The commands are all too long to train on. Split them into shorter ones.")
        rows.append(row)
        total += len(row[0])
    batches: list[list[AnyRow]] = [[] for _ in range(BATCHES_A_ROUND)]
    filled = 0
    for row in sorted(rows, key=lambda row: len(row[0])):
        batches[filled * BATCHES_A_ROUND // total].append(row)
        filled += len(row[0])
    rng.shuffle(batches)
    return batches


def word_spans(example: Example, words: Words) -> list[Span]:
    covered = [
        ([i for i, (first, last) in enumerate(words.bounds) if first < end and last > start], tag)
        for start, end, tag in example.spans
    ]
    return [Span(indexes[0], indexes[-1] + 1, tag) for indexes, tag in covered if indexes]


def tagging_row(example: Example, words: Words, rng: random.Random) -> Row | None:
    # Long commands repeat their places, so they teach the tagger little for what they cost.
    if not words or rng.random() > 45 / len(words.ids):
        return None
    tags = ["other"] * len(words)
    for span in word_spans(example, words):
        tags[span.start : span.end] = [span.tag] + ["+" + span.tag] * (span.end - span.start - 1)
    answers = [-1] * len(words.ids)
    for token, tag in zip(words.firsts, tags, strict=True):
        answers[token] = TAGS.index(tag)
    return words.ids, words.capitals, answers


def _translating(example: Example, words: Words, rng: random.Random) -> Row | None:
    spans = [span for span in word_spans(example, words) if span.tag != "unsupported"]
    terms: Sequence[Term] = example.terms
    if spans and rng.random() < 0.025:
        # If the tagger misses a place, the translator must refuse rather than go on without it.
        missed = words.phrase(rng.choice(spans)).casefold()
        spans, terms = [span for span in spans if words.phrase(span).casefold() != missed], [Term("refuse")]
    try:
        masked = words.mask(spans)
    except NotUnderstood:
        return None
    named = {name.casefold() for term in terms for place in term.places for name in place.propositions}
    if terms[0].pattern != "refuse" and named - {START} != {slot.phrase.casefold() for slot in masked.slots}:
        return None
    return masked.ids, masked.marks, grammar.write(tidy(terms), masked.slots)
