"""Summing verdicts up, as JSON, as lines of text and as a web page."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from html import escape
from statistics import NormalDist
from typing import Any

from waysay.trainer.corpora import Case
from waysay.trainer.scoring.answers import Answer
from waysay.trainer.scoring.judging import Verdict

_COLUMNS = ("rows", "right", "95% interval", "refused", "wrong")
_STYLE = (
    "body{font:15px system-ui;margin:2em;color-scheme:light dark}table{border-collapse:collapse;margin:1em 0}"
    "td,th{border-bottom:1px solid #8884;padding:.3em .8em;text-align:left;vertical-align:top}"
)


def summarise(corpus: str, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """Return one corpus's figures and misses. A command with several patterns counts under each."""
    misses = [verdict for verdict in verdicts if verdict.outcome != "right"]
    is_spoken = any(verdict.heard is not None for verdict in verdicts)
    stages = dict.fromkeys(["speech"] * is_spoken + ["parse", "resolve", "plan"], 0)
    return {
        "corpus": corpus,
        **_figures(verdicts),
        "lost_avoidances": sum(verdict.lost_avoidance for verdict in verdicts),
        "stages": stages | Counter(verdict.stage for verdict in misses),
        "cities": _grouped(verdicts, lambda verdict: [verdict.case.city]),
        "patterns": _grouped(verdicts, lambda verdict: verdict.case.pattern.split("+")),
        "misses": [_miss(verdict, is_spoken) for verdict in misses],
    }


def interval(right: int, rows: int) -> list[float]:
    """Return the 95% Wilson interval of an accuracy."""
    # scipy.stats has this, but takes as long to import as a hundred commands take to score.
    z = NormalDist().inv_cdf(0.975)
    middle, half = right + z**2 / 2, z * math.sqrt(right * (rows - right) / rows + z**2 / 4)
    return [round(edge / (rows + z**2), 4) for edge in (max(middle - half, 0), middle + half)]


def _figures(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    return {
        "rows": len(verdicts),
        "accuracy": round(outcomes["right"] / len(verdicts), 4),
        "interval": interval(outcomes["right"], len(verdicts)),
        **{outcome: outcomes[outcome] for outcome in ("right", "refused", "wrong")},
    }


def _grouped(verdicts: Sequence[Verdict], keys: Callable[[Verdict], list[str]]) -> dict[str, Any]:
    groups = defaultdict(list)
    for verdict in verdicts:
        for key in filter(None, keys(verdict)):
            groups[key].append(verdict)
    return {key: _figures(groups[key]) for key in sorted(groups)}


def _miss(verdict: Verdict, is_spoken: bool) -> dict[str, Any]:
    case, answer = verdict.case, verdict.answer
    places = {
        phrase: [place.name or place.id for place in found[:5]] for phrase, found in answer.places.items()
    }
    return {
        "command": case.command or (case.audio.name if case.audio else ""),
        **({"heard": verdict.heard or ""} if is_spoken else {}),
        "map": case.map,
        "outcome": verdict.outcome,
        "stage": verdict.stage,
        "lost_avoidance": verdict.lost_avoidance,
        "expected": _meaning(case),
        "answer": _meaning(answer),
        "detail": answer.message
        or "; ".join(f"{phrase}: {', '.join(names)}" for phrase, names in places.items()),
    }


def _meaning(of: Case | Answer) -> str:
    searches = (thing.readback(str) for thing in of.sought)
    return " ".join(map(str, filter(None, [of.formula or of.status, of.settings, *searches])))


def _table(summary: dict[str, Any]) -> Iterator[list[str]]:
    yield [summary["corpus"], *_COLUMNS]
    groups = [("all", summary), *((f"city: {k}", v) for k, v in summary["cities"].items())]
    for name, figures in groups + [(f"pattern: {k}", v) for k, v in summary["patterns"].items()]:
        edges = "{:.1%} to {:.1%}".format(*figures["interval"])
        counts = [str(figures[key]) for key in ("refused", "wrong")]
        yield [name, str(figures["rows"]), f"{figures['accuracy']:.1%}", edges, *counts]


def _faults(summary: dict[str, Any]) -> str:
    stages = ", ".join(f"{stage} {count}" for stage, count in summary["stages"].items())
    return f"Misses by stage: {stages}. Lost avoidances: {summary['lost_avoidances']}."


def as_lines(summary: dict[str, Any]) -> list[str]:
    """Return a summary as a table for a terminal."""
    return [*aligned(list(_table(summary))), _faults(summary)]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return rows of cells as lines, with their columns lined up."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def as_html(summaries: Sequence[dict[str, Any]]) -> str:
    """Return summaries as a page that lists every miss."""

    def table(rows: list[list[str]]) -> str:
        lines = [
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for row, tag in zip(rows, ["th", *["td"] * len(rows)], strict=False)
        ]
        return "<table>" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"

    page = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Waysay scores</title>'
    page += f"<style>{_STYLE}</style>"
    for summary in summaries:
        page += f"<h1>{escape(summary['corpus'])}</h1>{table(list(_table(summary)))}<p>{_faults(summary)}</p>"
        if misses := summary["misses"]:
            page += "<h2>Misses</h2>" + table(
                [list(misses[0]), *([str(v) for v in m.values()] for m in misses)]
            )
    return page + "</html>\n"
