"""How near a detector must be to see a thing, and so how high to search and how finely to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PIL import Image, ImageStat

from waysay.errors import Impossible
from waysay.profile import Profile
from waysay.search.camera import Camera
from waysay.search.vision.kinds import describe

#: Ten passes of the model for a 4:3 frame. A tile of fewer pixels shows nothing more.
_MOST_TILES, _LEAST_TILE_PX = 3, 400
_ASSUMED_WIDTH_PX, _ASSUMED_LENGTH_M = 1280, 2.0
#: How far beyond the middle of the picture the thing must still be seen.
_SPARE = 1.3
_LOWEST_M, _SHORTEST_GROUND_RANGE_M = 10, 10
_LEAST_SATURATION = 2


@dataclass(frozen=True)
class Optics:
    """The camera with the range that the detector allows, and the tiles and height that go with it."""

    camera: Camera
    tiles: int
    #: None if the vehicle's usual height will do.
    height_m: float | None
    note: str


def fit_optics(
    camera: Camera,
    frame: Image.Image | None,
    phrases: Sequence[str],
    profile: Profile,
    height_m: float | None,
    least_share: float,
) -> Optics:
    """Suit a search to the smallest thing sought, or refuse one that could not see it.

    `frame` is a sample, `height_m` the height that was asked for, and `least_share` the detector's.
    """
    if frame is not None:
        _require_colour(frame, phrases)
        camera = replace(camera, aspect=frame.width / frame.height)
    phrase = min(phrases, key=_length_m)
    whole_m = _length_m(phrase) / (least_share * 2 * camera.half_size[0])
    most = min(max((frame.width if frame else _ASSUMED_WIDTH_PX) // _LEAST_TILE_PX, 1), _MOST_TILES)
    size = f"“{phrase}”, {'' if describe(phrase).kind else 'taken to be '}about {_length_m(phrase):g} m long,"
    needed_m, lower_m = _SHORTEST_GROUND_RANGE_M * 1.0, None
    if profile.flies:
        slant = _SPARE / math.sin(math.radians(max(-camera.pitch_deg, 45)))
        needed_m, highest_m = slant * (height_m or profile.height_m), math.floor(most * whole_m / slant)
        if needed_m > most * whole_m and highest_m >= max(_LOWEST_M, profile.floor_m):
            if height_m is not None:
                raise Impossible(
                    f"{size} is too small for the detector to see from {height_m:g} m. "
                    f"Search at {highest_m} m or lower.",
                    phrase=phrase,
                )
            needed_m, lower_m = slant * highest_m, highest_m
    tiles = math.ceil(needed_m / whole_m)
    range_m = min(camera.range_m, max(min(tiles, most) * whole_m, 5))
    if tiles > most:
        raise Impossible(
            f"{size} is too small for the detector to see from beyond {most * whole_m:.0f} m. "
            "It needs a camera with a narrower field of view.",
            phrase=phrase,
        )
    note = f"The detector should see {size} from {range_m:.0f} m"
    note += f", so the search is flown at {lower_m} m." if lower_m else "."
    return Optics(replace(camera, range_m=range_m), tiles, lower_m, note)


def _length_m(phrase: str) -> float:
    kind = describe(phrase).kind
    return kind.usual_m if kind else _ASSUMED_LENGTH_M


def _require_colour(frame: Image.Image, phrases: Sequence[str]) -> None:
    if ImageStat.Stat(frame.convert("HSV")).extrema[1][1] > _LEAST_SATURATION:
        return
    for phrase in phrases:
        if set(describe(phrase).colours) - {"black", "white", "grey", "gray", "silver"}:
            raise Impossible(
                f"The camera's pictures have no colour, so it cannot tell “{phrase}”. Leave the colour out.",
                phrase=phrase,
            )
