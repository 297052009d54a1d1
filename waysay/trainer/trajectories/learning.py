"""Training on puzzles by marginal likelihood, and writing out the formula that each most likely has."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import torch
from tokenizers import Tokenizer

from waysay._files import write_files
from waysay.logic import Formula, prop
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.model import training
from waysay.trainer.model.network import CopyModel
from waysay.trainer.trajectories.candidates import Puzzle, blank, formula_of
from waysay.trainer.trajectories.lessons import MISMATCH, Lessons, as_written, choice_of

INFERRED, DOUBTFUL = "inferred.csv", "doubtful.csv"
_CONFIDENT = 0.9
_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Inference:
    """A description's likeliest candidate, its probability given the words and routes, and its support."""

    command: str
    formula: Formula
    confidence: float
    support: float

    @property
    def is_confident(self) -> bool:
        return self.confidence >= _CONFIDENT and self.support == 1


def train(
    recipe: training.Recipe,
    puzzles: Mapping[str, Sequence[Puzzle]],
    phrases: Phrases,
    folder: Path,
    report: training.Report = lambda *_: None,
) -> tuple[CopyModel, Tokenizer] | None:
    """Train on each city's puzzles, as `training.fit` does."""
    everything = list(chain(*puzzles.values()))
    said = [(p.trajectory.command, p.trajectory.right, p.trajectory.wrong) for p in everything]
    data = {"commands": len(everything), "cities": sorted(puzzles), "trajectories": training.digest(said)}
    return training.fit(recipe, Lessons(everything, phrases, recipe).stream, data, folder, report)


def infer(
    model: CopyModel,
    tokenizer: Tokenizer,
    puzzles: Sequence[Puzzle],
    advance: Callable[[int], None] = lambda count: None,
) -> Iterator[Inference]:
    """Yield each puzzle's likeliest formula, shortest command first."""
    rows = [(row, p) for p in puzzles if (row := choice_of(p, as_written(p), tokenizer, MISMATCH))]
    rows.sort(key=lambda pair: len(pair[0][0]))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        choices, batch = zip(*rows[first : first + _ROWS_AT_ONCE], strict=True)
        with torch.inference_mode():
            posteriors = model.weighted_log_likelihoods(*training.tensors_of(choices, "cpu")).softmax(1)
        for puzzle, posterior in zip(batch, posteriors, strict=True):
            confidence, index = posterior[: len(puzzle.candidates)].max(0)
            best = puzzle.candidates[index]
            said = {blank(i): prop(phrase) for i, phrase in enumerate(puzzle.phrases)}
            formula = formula_of(best.terms).substitute(said.__getitem__)
            yield Inference(puzzle.trajectory.command, formula, float(confidence), best.support)
        advance(len(batch))


def write_inferred(inferences: Mapping[str, Sequence[Inference]], folder: Path) -> None:
    """Write the confident formulas and the doubtful ones, as two corpora."""
    tables = {name: io.StringIO() for name in (INFERRED, DOUBTFUL)}
    writers = {name: csv.writer(table, lineterminator="\n") for name, table in tables.items()}
    for writer in writers.values():
        writer.writerow(("command", "ltl", "confidence", "support", "city"))
    for city, rows in inferences.items():
        for row in rows:
            # A spreadsheet would run a cell that starts with one of these.
            command = row.command.lstrip("=+-@ \t\r")
            cells = (command, row.formula, f"{row.confidence:.3f}", f"{row.support:.3g}", city)
            writers[INFERRED if row.is_confident else DOUBTFUL].writerow(cells)
    write_files({folder / name: table.getvalue() for name, table in tables.items()})
