"""The batches of each step: mentions for the tagger to mark, and weighted candidates for the translator."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, islice

from tokenizers import Tokenizer

from waysay.nl2ltl import grammar
from waysay.nl2ltl.tokens import Slot, Words
from waysay.trainer.generator.batches import (
    BATCHES_A_ROUND,
    Batches,
    Row,
    draw_round,
    tagging_row,
    word_spans,
)
from waysay.trainer.generator.composer import Draft
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.generator.rendering import Example, render
from waysay.trainer.model.training import Recipe, Rows
from waysay.trainer.trajectories.candidates import MOST_PLACES, Puzzle, blank

#: Token ids, their marks, each candidate's symbols, and its weight. The last candidate is "none of these".
Choice = tuple[Sequence[int], Sequence[int], list[list[int]], list[float]]

#: The weight of "none of these". A description whose candidates the model finds far less likely than
#: this is taken not to match its route, and teaches nothing.
MISMATCH = 0.01
# Until this step a new model finds everything unlikely, so nothing is taken for a mismatch.
_TRUSTING_STEPS = 150
_TAGGING_TOKENS, _TRANSLATING_TOKENS = 200, 400
# A city has a dozen names, which the tagger would learn by heart if they were not mostly replaced.
_TAGGED_AS_WRITTEN, _TRANSLATED_AS_WRITTEN = 0.3, 0.7
# Most descriptions list their stops in order, which is soon learnt. The others are drawn more often.
_TELLING = 3.0
_MOST_TOKENS = 200
# Every candidate is padded to this: each place, one of them again, two patterns and the end.
_WIDTH = MOST_PLACES + 4
_NO_BLANKS = str.maketrans("{}[]", "()()")


class Lessons:
    """Draws each puzzle as often as its best candidate is borne out."""

    def __init__(self, puzzles: Sequence[Puzzle], phrases: Phrases, recipe: Recipe):
        self._puzzles, self._phrases, self._recipe = puzzles, phrases, recipe
        self._chances = list(accumulate(map(_chance, puzzles)))

    def stream(self, tokenizer: Tokenizer, seed: str, first_step: int) -> Iterator[tuple[Rows, Rows]]:
        """Give the recipe's share of the steps to generated commands, so that a trained model keeps them."""
        share = self._recipe.generated
        generated_so_far = int(first_step * share)
        generated = Batches([], self._phrases, tokenizer, 1.0).stream(seed, generated_so_far)
        first_round, skip = divmod(first_step - generated_so_far, BATCHES_A_ROUND)
        rounds = (self._round(tokenizer, seed, number) for number in count(first_round))
        own = islice((batches for each in rounds for batches in each), skip, None)
        for step in count(first_step):
            yield next(generated) if int((step + 1) * share) > int(step * share) else next(own)

    def _round(self, tokenizer: Tokenizer, seed: str, number: int) -> Iterator[tuple[Rows, Rows]]:
        rng = random.Random(f"{seed}/trajectories/{number}")
        trusting = number * BATCHES_A_ROUND < _TRUSTING_STEPS * (1 - self._recipe.generated)
        mismatch = 0.0 if trusting else MISMATCH

        def draw(share_as_written: float) -> tuple[Puzzle, Example]:
            (puzzle,) = rng.choices(self._puzzles, cum_weights=self._chances)
            if rng.random() < share_as_written:
                return puzzle, as_written(puzzle)
            return puzzle, render(_draft(puzzle), self._phrases, rng)

        def to_tag() -> Row | None:
            _, example = draw(_TAGGED_AS_WRITTEN)
            return tagging_row(example, Words(example.text, tokenizer), rng)

        def to_translate() -> Choice | None:
            return choice_of(*draw(_TRANSLATED_AS_WRITTEN), tokenizer, mismatch)

        tagging = draw_round(to_tag, _TAGGING_TOKENS, rng)
        return zip(tagging, draw_round(to_translate, _TRANSLATING_TOKENS, rng), strict=True)


def as_written(puzzle: Puzzle) -> Example:
    spans = tuple((mention.start, mention.end, "place") for mention in puzzle.mentions)
    return Example(puzzle.trajectory.command, spans, ())


def choice_of(puzzle: Puzzle, example: Example, tokenizer: Tokenizer, mismatch: float) -> Choice | None:
    """Return a row to translate, unless it is very long or its mentions are not whole words."""
    words = Words(example.text, tokenizer)
    masked = words.mask(word_spans(example, words))
    if len(masked.slots) != len(puzzle.phrases) or len(words.ids) > _MOST_TOKENS:
        return None
    slots = [Slot(blank(i), "place") for i in range(len(puzzle.phrases))]
    targets = [*(grammar.write(candidate.terms, slots) for candidate in puzzle.candidates), []]
    padded = [symbols + [-1] * (_WIDTH - len(symbols)) for symbols in targets]
    weights = [candidate.weight / puzzle.candidates[0].weight for candidate in puzzle.candidates]
    return masked.ids, masked.marks, padded, [*weights, mismatch]


def _chance(puzzle: Puzzle) -> float:
    best = puzzle.candidates[0]
    in_order = [place.name for place in best.terms[0].places] == [*map(blank, range(len(puzzle.phrases)))]
    return best.support * (1 if in_order else _TELLING)


def _draft(puzzle: Puzzle) -> Draft:
    command = puzzle.trajectory.command.translate(_NO_BLANKS)
    blanks: dict[str, str] = {}
    pieces, done = [], 0
    for mention in puzzle.mentions:
        phrase = " ".join(puzzle.trajectory.command[mention.start : mention.end].casefold().split())
        pieces += [command[done : mention.start], "{" + blanks.setdefault(phrase, blank(len(blanks))) + "}"]
        done = mention.end
    originals = {blank(i): phrase for i, phrase in enumerate(puzzle.phrases)}
    return Draft("".join(pieces) + command[done:], puzzle.candidates[0].terms, originals)
