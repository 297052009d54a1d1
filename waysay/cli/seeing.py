"""The options of a search, which `find`, `fly` and `console` share."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from waysay.cli import output
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.landmarks import Position
    from waysay.mission.seeing import Seeing
    from waysay.profile import Profile
    from waysay.search import Camera

Frames = Annotated[
    str | None,
    Option(
        "--frames", metavar="SOURCE", help="What to search in: a camera's number or URL, a folder or a video."
    ),
]
Detector = Annotated[
    str | None,
    Option("--detector", metavar="NAME|DIR", help="A transformers detector. Default: DETR or OWL-ViT."),
]
CameraFixed = Annotated[bool, Option("--camera-fixed", help="The camera has no gimbal, and tilts in flight.")]
Hide = Annotated[
    list[str] | None,
    Option(
        "--hide",
        metavar="WORDS@LAT,LON",
        help="For the simulated detector to find. May be repeated. Default: where the command says.",
    ),
]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="The same seed repeats a simulated search.")]
TimeLimit = Annotated[
    float | None,
    Option("--time-limit", metavar="SECONDS", help="How long to search. Default: as the battery allows."),
]
CameraFov = Annotated[
    float | None, Option("--camera-fov", metavar="DEGREES", help="From side to side. Default: 70.")
]
CameraPitch = Annotated[
    float | None,
    Option("--camera-pitch", metavar="DEGREES", help="-90 is down. Default: -60, or 0 on the ground."),
]
CameraRange = Annotated[
    float | None,
    Option(
        "--camera-range", metavar="METRES", help="How far it can detect. Default: 80, or 40 on the ground."
    ),
]


@contextmanager
def opened(
    *,
    sim: bool,
    frames: str | None,
    detector: str | None,
    hide: list[str] | None,
    seed: int,
    time_limit_s: float | None,
    camera: tuple[float | None, float | None, float | None],
    fixed: bool,
) -> "Iterator[Seeing | None]":
    """Yield what a vehicle is to search with. A real one with no camera has nothing."""
    from waysay.mission.seeing import Seeing
    from waysay.profile import Profile

    if frames is None and detector is not None:
        raise BadInput("A detector needs pictures. Give --frames with a camera, a folder or a video.")
    if frames is not None and hide:
        raise BadInput("--hide is for the simulated detector, so give it or --frames, not both.")
    fov_deg, pitch_deg, range_m = camera
    camera_for = partial(camera_from, fov_deg=fov_deg, pitch_deg=pitch_deg, range_m=range_m)
    camera_for(Profile())  # A bad option ends the run now, and not in flight.
    seeing = Seeing(
        camera=camera_for, fixed=fixed, hide=hidden_from(hide), seed=seed, time_limit_s=time_limit_s
    )
    with ExitStack() as stack:
        if frames is not None:
            from waysay.search.vision.detector import Detector as Model
            from waysay.search.vision.frames import open_frames

            source = stack.enter_context(closing(open_frames(frames)))
            output.note("Loading the detector.")
            seeing = replace(seeing, detector=Model(detector), frames=source)
        yield seeing if sim or hide or frames is not None else None


def camera_from(
    profile: "Profile", fov_deg: float | None, pitch_deg: float | None, range_m: float | None
) -> "Camera":
    """Return the vehicle's usual camera, changed as the options say."""
    from waysay.search import default_camera

    given: dict[str, Any] = {"fov_deg": fov_deg, "pitch_deg": pitch_deg, "range_m": range_m}
    return replace(
        default_camera(profile), **{name: value for name, value in given.items() if value is not None}
    )


def hidden_from(hide: list[str] | None) -> "list[tuple[str, Position]] | None":
    """Read each --hide."""
    from waysay.landmarks import Position

    hidden = []
    for text in hide or ():
        words, _, where = text.rpartition("@")
        if not words.strip() or not (position := Position.parse(where)):
            raise BadInput(f'--hide takes WORDS@LAT,LON, such as "red car@60.1699,24.9384", not "{text}".')
        hidden.append((words.strip(), position))
    return hidden or None
