"""Talking to the terminal. Results go to stdout; progress, questions and warnings go to stderr."""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from waysay._text import without_controls
from waysay.errors import Ambiguous, Refusal

if TYPE_CHECKING:
    from rich.progress import Progress

    from waysay.mission import Grounding, Plan

_MOST_NAMES = 5


def say(text: str) -> None:
    """Print a line of the result."""
    print(without_controls(text), flush=True)


def note(text: str) -> None:
    """Print a line that is not part of the result."""
    print(without_controls(text), file=sys.stderr, flush=True)


def say_json(result: Any) -> None:
    """Print one line of JSON."""
    print(json.dumps(result), flush=True)


def progress() -> "Progress":
    """Return a progress bar on stderr, which shows its tasks' descriptions as plain text."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    label = TextColumn("{task.description}", markup=False)
    return Progress(
        label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), console=Console(stderr=True)
    )


def losses(bar: "Progress", steps: int) -> Callable[[int, float, float], None]:
    """Return a function that shows each training step and its two losses."""
    task = bar.add_task("Training", total=steps, visible=False)
    return lambda step, tagging, translating: bar.update(
        task, completed=step, description=f"Loss {tagging:5.2f} + {translating:5.2f}", visible=True
    )


def ask(question: Ambiguous) -> int | None:
    """Put a numbered question, if someone is at the terminal, and return the index of the answer."""
    if not (sys.stdin.isatty() and sys.stderr.isatty() and question.candidates):
        return None
    for line in choices(question):
        note(line)
    numbers = [str(number + 1) for number in range(len(question.candidates))]
    while True:
        print("Number, or Enter for none: ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip()
        if not answer or answer in numbers:
            return numbers.index(answer) if answer else None


def choices(question: Ambiguous) -> list[str]:
    """Return a question and its numbered candidates, as lines."""
    names = (one.get("readback") or one.get("description") or one["name"] for one in question.candidates)
    heading = f"Which do you mean by “{question.phrase}”?" if question.phrase else "Which do you mean?"
    return [heading, *(f"  {number}. {name}" for number, name in enumerate(names, 1))]


def report_refusal(command: str, refusal: Refusal, *, as_json: bool) -> None:
    """Say why a command was refused."""
    if as_json:
        say_json(refusal.to_json(command))
    else:
        note(str(refusal))


def show_grounding(grounding: "Grounding") -> None:
    """Print the readback, the formula and each phrase's places."""
    say(grounding.readback)
    say(f"Formula: {grounding.formula}")
    for phrase, places in grounding.places.items():
        names = [f"{place.name} [{place.id}]".strip() for place in places[:_MOST_NAMES]]
        more = [f"and {len(places) - _MOST_NAMES} more"] if len(places) > _MOST_NAMES else []
        say(f"  {phrase}: {', '.join(names + more)}")


def show_plan(plan: "Plan") -> None:
    """Print what was understood and the route's length and time, with the planner's notes on stderr."""
    route = plan.route
    show_grounding(plan.grounding)
    minutes, seconds = divmod(round(route.duration_s), 60)
    parts = [f"{route.length_m:,.0f} m", f"{minutes} min {seconds} s"]
    if plan.profile.flies:
        parts.append(f"{max(waypoint.height_m for waypoint in route.waypoints):.0f} m above the ground")
    if route.loop_from is not None:
        parts.append(f"counting one lap of {route.laps}")
    if route.home_from is not None:
        parts.append("with the way home")
    say(f"Route: {', '.join(parts)}.")
    for line in route.notes:
        note(line)
