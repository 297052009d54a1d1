"""The options of a search, which `find`, `fly` and `console` share."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from waysay.cli import output
from waysay.cli.groups import Group
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.landmarks import Position
    from waysay.mission.seeing import Seeing
    from waysay.profile import Profile
    from waysay.search import Camera

Detector = Annotated[
    str | None,
    Option("--detector", metavar="NAME|DIR", help="A transformers detector. Default: DETR or OWL-ViT."),
]


@dataclass(frozen=True)
class Eyes(Group):
    heading = "Searching"

    frames: Annotated[
        str | None,
        Option(metavar="SOURCE", help="The pictures: a camera's number or URL, a folder or a video."),
    ] = None
    detector: Detector = None
    camera_fov: Annotated[float | None, Option(metavar="DEGREES", help="From side to side. Default: 70.")] = (
        None
    )
    camera_pitch: Annotated[
        float | None, Option(metavar="DEGREES", help="-90 is down. Default: -60, or 0 on the ground.")
    ] = None
    camera_range: Annotated[
        float | None,
        Option(metavar="METRES", help="How far it can detect. Default: 80, or 40 on the ground."),
    ] = None
    camera_fixed: Annotated[
        bool, Option("--camera-fixed", help="The camera has no gimbal, and tilts in flight.")
    ] = False
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="How long to search. Default: as the battery allows.")
    ] = None
    hide: Annotated[
        list[str] | None,
        Option(
            metavar="WORDS@LAT,LON",
            help="For the simulated detector to find. May be repeated. Default: where the command says.",
        ),
    ] = None
    seed: Annotated[int, Option(min=0, metavar="N", help="The same seed repeats a simulated search.")] = 0

    def __post_init__(self) -> None:
        if self.frames is None and self.detector is not None:
            raise BadInput("A detector needs pictures. Give --frames with a camera, a folder or a video.")
        if self.frames is not None and self.hide:
            raise BadInput("--hide is for the simulated detector, so give it or --frames, not both.")

    @property
    def are_given(self) -> bool:
        """Whether there is anything to see in, which a real vehicle needs for a search."""
        return self.frames is not None or bool(self.hide)

    @contextmanager
    def opened(self, *, sim: bool) -> "Iterator[Seeing | None]":
        """Yield what a vehicle is to search with. A real one with no camera has nothing."""
        from waysay.mission.seeing import Seeing
        from waysay.profile import Profile

        self.camera(Profile())  # A bad option ends the run now, and not in flight.
        seeing = Seeing(
            camera=self.camera,
            fixed=self.camera_fixed,
            hide=self.hidden(),
            seed=self.seed,
            time_limit_s=self.time_limit,
        )
        with ExitStack() as stack:
            if self.frames is not None:
                output.note("Loading the detector.")

                from waysay.search.vision.detector import Detector as Model
                from waysay.search.vision.frames import open_frames

                source = stack.enter_context(closing(open_frames(self.frames)))
                seeing = replace(seeing, detector=Model(self.detector), frames=source)
            yield seeing if sim or self.are_given else None

    def camera(self, profile: "Profile") -> "Camera":
        """Return the vehicle's usual camera, changed as the options say."""
        from waysay.search import default_camera

        given = {"fov_deg": self.camera_fov, "pitch_deg": self.camera_pitch, "range_m": self.camera_range}
        changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        return replace(default_camera(profile), **changes)

    def hidden(self) -> "list[tuple[str, Position]] | None":
        """Read each --hide."""
        from waysay.landmarks import Position

        hidden = []
        for text in self.hide or ():
            words, _, where = text.rpartition("@")
            if not words.strip() or not (position := Position.parse(where)):
                raise BadInput(
                    f'--hide takes WORDS@LAT,LON, such as "red car@60.1699,24.9384", not "{text}".'
                )
            hidden.append((words.strip(), position))
        return hidden or None
