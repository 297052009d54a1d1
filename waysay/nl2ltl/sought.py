"""The things that a command asks to be found, and where it says that they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from waysay.errors import NotUnderstood
from waysay.logic.english import listing
from waysay.logic.patterns import Term
from waysay.nl2ltl.grammar import HINTS


@dataclass(frozen=True)
class Sought:
    """A thing that is not on the map. A `count` of None asks for as many as there are.

    It is said to be `inside` or `near` one of those places, and `outside` all of the others. These are
    hints about where to look, and do not bind the route.
    """

    phrase: str
    count: int | None = 1
    inside: tuple[str, ...] = ()
    near: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()

    def renamed(self, names: Callable[[str], Sequence[str]]) -> Self:
        """Return the thing with each place replaced by those that `names` gives for it."""
        hints: dict[str, Any] = {h: tuple(n for p in getattr(self, h) for n in names(p)) for h in HINTS}
        return replace(self, **hints)

    @property
    def places(self) -> tuple[str, ...]:
        return self.inside + self.near + self.outside

    def readback(self, describe: Callable[[str], str]) -> str:
        """Say what is to be found, calling each place what `describe` gives for it."""
        likely = [f"in {describe(p)}" for p in self.inside] + [f"near {describe(p)}" for p in self.near]
        parts = [f"Find {'all' if self.count is None else self.count} “{self.phrase}”"]
        parts += [f"probably {listing(likely, 'or')}"] if likely else []
        parts += [f"probably not in {listing([*map(describe, self.outside)], 'or')}"] if self.outside else []
        return ", ".join(parts) + "."


def read_sought(terms: Sequence[Term]) -> tuple[Sought, ...]:
    """Return what the decoder's terms ask to be found."""
    wanted = [(t.places[0].name, t.count or None) for t in terms if t.pattern in ("find", "find_all")]
    hints = [(t.places[0].name, t.pattern, t.places[1].propositions) for t in terms if t.pattern in HINTS]
    things = [thing for thing, _ in wanted]
    for thing in things + [thing for thing, _, _ in hints]:
        if things.count(thing) != 1:
            raise NotUnderstood(f"It is not clear how many “{thing}” to find. Say it once, with a number.")

    def said(thing: str, hint: str) -> tuple[str, ...]:
        return tuple(place for *about, places in hints if about == [thing, hint] for place in places)

    return tuple(Sought(thing, count, *(said(thing, hint) for hint in HINTS)) for thing, count in wanted)
