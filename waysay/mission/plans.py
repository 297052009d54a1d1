"""A planned mission, and the forms in which it can be shown or saved."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from waysay import export
from waysay._files import check_writable
from waysay.errors import BadInput
from waysay.landmarks import Map, Place
from waysay.logic import Formula
from waysay.logic.english import listing
from waysay.mission.grounding import Grounding
from waysay.planner import Route, Task, Zones
from waysay.profile import Profile
from waysay.vehicle.missions import files
from waysay.vehicle.missions.itinerary import require_ground_height

if TYPE_CHECKING:
    import geopandas


@dataclass(frozen=True, repr=False)
class Plan:
    """A command and the checked route that obeys it. `task` includes the standing `rules`."""

    grounding: Grounding
    task: Task
    route: Route
    city: Map
    profile: Profile
    zones: Zones
    rules: tuple[Grounding, ...]

    def __repr__(self) -> str:
        return f"<Plan {self.formula}: {self.route.length_m:.0f} m>"

    @property
    def command(self) -> str:
        return self.grounding.command

    @property
    def formula(self) -> Formula:
        return self.grounding.formula

    @property
    def readback(self) -> str:
        """What was understood, and the standing rules, in plain English."""
        return " ".join(
            [self.grounding.readback, *(f"Standing rule: {rule.readback}" for rule in self.rules)]
        )

    @property
    def places(self) -> dict[str, tuple[Place, ...]]:
        return self.grounding.places

    def to_json(self) -> dict[str, Any]:
        """Return what `waysay plan --json` prints."""
        route = self.route
        return {
            **self.grounding.to_json(),
            "readback": self.readback,
            "route": {
                "waypoints": [
                    [round(w.lon, 7), round(w.lat, 7), round(w.height_m, 2)] for w in route.waypoints
                ],
                "loop_from": route.loop_from,
                "home_from": route.home_from,
                "checked_ltl": str(route.checked),
                "length_m": round(route.length_m, 1),
                "duration_s": round(route.duration_s, 1),
            },
            "notes": list(route.notes),
        }

    def save(self, path: str | os.PathLike[str], *, flat_ground: bool | None = None) -> None:
        """Write the route in the format that the suffix names.

        For a drone on a map with no terrain, `flat_ground=True` is your word that the site is level. Without
        it a mission file gives heights above the terrain, which only an autopilot with terrain data accepts.
        """
        path = Path(path).expanduser()
        check_output(path, self.city, self.profile, flat_ground=flat_ground)
        if path.suffix.lower() in files.SUFFIXES:
            files.save(self.route, path, self.city, self.profile, flat_ground=flat_ground)
        else:
            export.save(self._sheet(), path)

    def to_geodataframe(self) -> "geopandas.GeoDataFrame":
        """Return the route and its places, in longitude and latitude."""
        return export.to_geodataframe(self._sheet())

    def _repr_png_(self) -> bytes:
        return export.render(self._sheet(), ".png")

    def _sheet(self) -> "export.Sheet":
        return export.Sheet(
            self.route, self.city, self.task.places, self.command, self.readback, self.profile, self.zones
        )


def check_output(path: Path, city: Map, profile: Profile, *, flat_ground: bool | None) -> None:
    """Refuse a path to which a plan could not be saved, so that none is made for nothing."""
    suffixes = (*files.SUFFIXES, *export.SUFFIXES)
    if path.suffix.lower() not in suffixes:
        raise BadInput(f"Cannot tell the format of {path}. End its name with {listing(suffixes, 'or')}.")
    check_writable(path)
    if path.suffix.lower() in files.SUFFIXES and flat_ground is not None:
        has_terrain = city.terrain is not None
        require_ground_height(flies=profile.flies, has_terrain=has_terrain, flat_ground=flat_ground)
