"""What the console does with or without a vehicle: questions, refusals, rules, places, speech and files."""

import gc
import itertools
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import shapely

from waysay import export
from waysay.console import drawing
from waysay.console.board import Board, Json
from waysay.console.scene import marked, scene_of
from waysay.errors import Ambiguous, BadInput, Impossible, Refusal, WaysayError
from waysay.landmarks import Position, taught
from waysay.logic import always, eventually, prop
from waysay.mission import Plan, Session
from waysay.mission.interpreter import SessionInterpreter
from waysay.mission.seeing import Seeing
from waysay.speech import MOST_SECONDS, Listener
from waysay.vehicle.missions import files
from waysay.vehicle.prompting.words import control_word

SUFFIXES = (*files.SUFFIXES, *export.SUFFIXES)
HELP = "Say where to go and what to avoid. Or, in place of the buttons: stop, resume, return, land."

#: It names no kind, so resolving it loads the encoder too.
_A_PHRASE = "somewhere to buy medicine"

Point = tuple[float, float]


def explain(error: Exception) -> str:
    """Put any failure into words. None ends the console, since the operator may still need its buttons."""
    return (
        str(error) if isinstance(error, WaysayError) else f"Waysay failed ({type(error).__name__}: {error})."
    )


@dataclass(frozen=True)
class Defaults:
    """What holds where a command does not say."""

    altitude_m: float | None = None
    finish: str | None = None
    #: The user's word that the site is level.
    flat_ground: bool = False
    seeing: Seeing | None = None


class Desk(ABC):
    """Takes what the pages send, on any thread, and has one thread of its own on which `run` plans.

    `open_session` is given `ask=`, so that the session's questions come to the pages.
    """

    def __init__(self, open_session: Callable[..., Session], defaults: Defaults):
        session = open_session(ask=self.choose)
        self.board, self.session, self.city = Board(), session, session.city
        #: The plan that the pages show.
        self.plan: Plan | None = None
        #: The images that the board names, each by a name that is never used again.
        self.images: Mapping[str, bytes] = {}
        self._interpreter = SessionInterpreter(
            session, altitude_m=defaults.altitude_m, finish=defaults.finish, seeing=defaults.seeing
        )
        self._defaults = defaults
        self._listener: Listener | None = None
        self._lines_taken = 0
        self._hearing, self._saving, self._teaching = threading.Lock(), threading.Lock(), threading.Lock()
        flies = session.profile.flies
        needs_level = flies and self.city.terrain is None and not defaults.flat_ground
        setup = {
            "map": self.city.path.name,
            "flies": flies,
            "formats": SUFFIXES,
            "needs_level": files.SUFFIXES if needs_level else (),
            "longest_speech_s": MOST_SECONDS,
        }
        self.board.post(setup=setup, scene=None, notice=None, heard=None, working=False, search=None)
        self.board.post(speech={"ready": False, "text": "Speech is turned off."})
        self._post_taught()

    @abstractmethod
    def run(self) -> None:
        """Carry out lines until `interrupt` or `close` says to leave."""

    @abstractmethod
    def interrupt(self) -> bool:
        """Act on Ctrl-C, and tell whether `run` will now return."""

    @abstractmethod
    def close(self) -> None:
        """Make `run` return, whatever is going on."""

    @abstractmethod
    def set_start(self, at: Point) -> None:
        """Start from a point of the page's map."""

    @abstractmethod
    def turn_down(self, error: Exception) -> None:
        """Refuse a recording. It may have been a rule or a change of mind, so what is proposed goes too."""

    @property
    @abstractmethod
    def position(self) -> Position | None:
        """Where the next route would start."""

    @abstractmethod
    def _take(self, line: str) -> None: ...

    @abstractmethod
    def _overtaken(self) -> bool:
        """Tell whether something has come up that ends an open question."""

    def live(self) -> Json:
        """Return the parts that are read rather than posted, so that they cannot be out of date."""
        return {"rules": self._interpreter.rules()}

    def track(self, first: int) -> list[list[float]]:
        """Return the positions that the vehicle has reported, from an index on."""
        return []

    def save_log(self) -> None:  # noqa: B027
        """Write the flight log, if there is one."""

    def parting_words(self) -> list[str]:
        """Finish the flight log, and return what the terminal should say at the end."""
        return []

    def warm_up(self) -> None:
        """Load the models and the map's indexes, so that the first command is as quick as the rest."""
        self.session.parser.hypotheses(f"go to {_A_PHRASE}", self.session.resolver)
        with suppress(Refusal):
            self.session.resolver.resolve(_A_PHRASE)
        self.session.zones  # noqa: B018  A bad file ends the run now, and not at the first command.
        for way in ("north", "south", "east", "west"):
            detour = eventually(prop(f"100 m {way}")) & always(~prop(f"50 m {way}"))
            with suppress(WaysayError):
                scene_of(self.session.plan(detour, start=self.position))
                break
        # What is loaded stays, and each full collection over it would stall a Pause for a tenth of a second.
        gc.freeze()

    def say(self, line: str, *, seen: int | None = None, spoken: bool = False) -> None:
        """Take a command or a control word. `seen` is the question that the page was showing."""
        word, question = control_word(line), self.board.parts["question"]
        if spoken and word in ("yes", "land"):
            misheard = Impossible(f"A word can be misheard, so press the button for “{word}”.")
            (self.refuse if word == "yes" else self.turn_down)(misheard)
        elif word in ("yes", "no") and question and question["id"] == seen:
            if word == "no" or question["kind"] == "confirm":
                self.board.answer(question["id"], 0 if word == "yes" else None)
        elif word in ("yes", "no"):
            raise Impossible("No question is open.")
        elif word == "quit":
            raise Impossible("To end the console, press Ctrl-C in the terminal where it was started.")
        elif word == "help":
            self.board.say(HELP)
        elif line.strip():
            self._lines_taken += 1
            self.board.post(notice=None, **({} if spoken else {"heard": None}))
            self._take(line)

    def withdraw(self, rule: str) -> None:
        """Withdraw a rule by its words, since its number may change before the line has its turn."""
        if rule in self._interpreter.rules():
            self.say(f"withdraw “{rule}”")

    def load_speech(self, listener: Listener) -> None:
        """Load the speech model, which takes some seconds, and tell the pages how that goes."""
        self.board.post(speech={"ready": False, "text": "The speech model is loading."})
        try:
            listener.load()
        except Exception as error:
            self.board.post(speech={"ready": False, "text": explain(error)})
        else:
            gc.freeze()
            self._listener = listener
            self.board.post(speech={"ready": True, "text": ""})

    def hear(self, audio: bytes) -> None:
        """Take a recording as if its words had been typed."""
        if self._listener is None:
            raise BadInput(self.board.parts["speech"]["text"])
        taken, question = self._lines_taken, self.board.parts["question"]
        self.board.post(notice=None, heard=None)
        with self._hearing:
            text = self._listener.hear(audio, near=self.position)
        self.board.post(heard=text)
        self.board.say(f"Heard: {text}")
        # Otherwise a slow "resume" could undo the Pause that was pressed after it.
        if taken != self._lines_taken and control_word(text) != "stop":
            raise Impossible("Something else was asked for in the meantime, so what was heard was not done.")
        self.say(text, seen=question and question["id"], spoken=True)

    def choose(self, question: Ambiguous) -> int | None:
        """Ask the pages which place, or which reading, is meant."""
        options = [
            {"text": text, "at": self._where(one.get("id", ""))}
            for text, one in zip(question.answers, question.candidates, strict=True)
        ]
        asked = {"kind": "choose", "text": question.question, "options": options}
        return self.board.ask(asked, self._overtaken) if options else None

    def teach(self, name: str, corners: Sequence[Point]) -> None:
        """Name a point of the page's map, or the area within three or more."""
        points = [(x, -y) for x, y in corners]
        outline = shapely.Polygon(points) if len(points) > 2 else shapely.Point(points[0])
        if len(points) == 2 or not outline.is_valid:
            raise BadInput("An area needs three or more corners, in order round its edge.")
        outline = self.city.projection.to_degrees(outline)
        if not taught.lies_on(outline, self.city):
            raise BadInput("That is not on the map.")
        with self._teaching:
            self.board.say(f"Taught: {taught.teach(name, outline).name}")
            self._relearn()

    def forget(self, name: str) -> None:
        """Remove a taught place."""
        with self._teaching:
            self.board.say(f"Forgot: {taught.forget(name).name}")
            self._relearn()

    def export(self, suffix: str, *, flat_ground: bool) -> bytes:
        """Return the plan that is shown, as the file that `waysay plan -o` would write."""
        if (plan := self.plan) is None:
            raise BadInput("There is no route to download.")
        with self._saving, tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"route{suffix}")
            plan.save(path, flat_ground=flat_ground or self._defaults.flat_ground)
            return path.read_bytes()

    def refuse(self, error: Exception, command: str = "") -> None:
        """Show why something was not done, marking the phrase that is to blame."""
        phrase = error.phrase if isinstance(error, Refusal) else None
        sentence = marked(command, {phrase: {"blamed": True}} if phrase else {})
        self.board.post(notice={"text": explain(error), "sentence": sentence if command else []})
        self.board.say(explain(error))

    def _position_at(self, at: Point) -> Position:
        x, y = at[0], -at[1]
        if not shapely.intersects_xy(self.city.area, x, y):
            raise BadInput("That is not on the map.")
        return self.city.projection.to_position(x, y)

    def _on_page(self, position: Position) -> list[float]:
        return drawing.on_page(self.city.projection.to_xy(position))

    def _where(self, place_id: str) -> list[float] | None:
        mine = next((place for place in self.city.taught if place.id == place_id), None)
        shape = place.geometry if (place := mine or self.city.places.get(place_id)) else None
        return None if shape is None else drawing.on_page(shape.point_on_surface().coords[0])

    def _relearn(self) -> None:
        self.city.taught = taught.taught_places(self.city)
        # The resolver remembers its answers, so the next command needs a new one.
        vars(self.session).pop("resolver", None)
        self.board.post(notice=None)
        self._post_taught()
        outlines = {place.id: place.geometry for place in self.city.taught}
        in_force = [*self.session.rules, *([self.plan.grounding] if self.plan else [])]
        for grounding in in_force:
            for place in itertools.chain(*grounding.places.values()):
                if place.is_taught and outlines.get(place.id) != place.geometry:
                    raise Impossible(
                        f"“{grounding.command}” still means {place.name} where it was. Give it again, "
                        "and withdraw the old one if it is a rule."
                    )

    def _post_taught(self) -> None:
        places = [
            {"name": place.name, "at": self._where(place.id), "path": drawing.areas(place.geometry)}
            for place in self.city.taught
        ]
        self.board.post(taught=places)
