"""What can go wrong, one class for each thing that a caller would handle differently."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar


class WaysayError(Exception):
    """Any failure with a message fit to show a user."""

    exit_status: ClassVar[int] = 2


class BadInput(WaysayError):
    """A file or an option cannot be used."""


class VehicleFault(WaysayError):
    """The vehicle or the link to it failed."""

    exit_status = 3


class Refusal(WaysayError):
    """A command that will not be obeyed. `candidates` are JSON-ready things that it might have meant."""

    exit_status = 1
    status: ClassVar[str]

    def __init__(self, message: str, *, candidates: Sequence[dict[str, Any]] = (), phrase: str | None = None):
        super().__init__(message)
        self.candidates = list(candidates)
        self.phrase = phrase

    def to_json(self, command: str) -> dict[str, Any]:
        """Return what `--json` prints for this refusal."""
        result = {"status": self.status, "command": command, "message": str(self)}
        return {**result, "candidates": self.candidates} if self.candidates else result


class NotUnderstood(Refusal):
    """The words are not a command, or ask for something that cannot be expressed."""

    status = "not_understood"


class NotFound(Refusal):
    """A phrase fits no place on the map."""

    status = "not_found"


class Ambiguous(Refusal):
    """A phrase, or the whole command, has several likely meanings."""

    status = "ambiguous"

    @property
    def question(self) -> str:
        return f"Which do you mean by “{self.phrase}”?" if self.phrase else "Which do you mean?"

    @property
    def answers(self) -> list[str]:
        """Each candidate, in words."""
        return [one.get("readback") or one.get("description") or one["name"] for one in self.candidates]

    def settle(self, ask: "Ask | None") -> int:
        """Return the index of the candidate that the user picks. With no answer, this refusal is raised."""
        if ask is None or (choice := ask(self)) is None:
            raise self
        return choice


#: Puts a question to the user, and returns the index of the candidate chosen, or None.
Ask = Callable[[Ambiguous], int | None]


class Impossible(Refusal):
    """No safe route obeys the command."""

    status = "impossible"
