"""The record of a flight: a GeoJSON file that any map viewer can plot, and what the vehicle held before."""

import itertools
import json
import threading
import uuid
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from waysay._files import make_folder, write_text
from waysay.errors import BadInput
from waysay.landmarks import Map
from waysay.landmarks.folders import data_folder
from waysay.planner import Route
from waysay.vehicle.missions.fence import avoided_near
from waysay.vehicle.missions.files import waypoints_text
from waysay.vehicle.missions.items import Item

VERSION = 1
Point = tuple[float, float, float]


def flights_folder() -> Path:
    return data_folder() / "flights"


class FlightLog:
    """Routes, positions and events, kept in memory and written to `folder` by `save`.

    Positions come on the link's thread, which must not wait for a disk.
    """

    def __init__(self, city: Map, folder: Path | None = None):
        name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
        self.folder = (folder or flights_folder()) / name
        self.path = self.folder / "flight.geojson"
        #: Longitude, latitude and metres above the ground.
        self.track: list[Point] = []
        self._city = city
        self._times_s: list[float] = []
        self._features: list[dict[str, Any]] = []
        self._numbers = itertools.count(1)
        self._saved = (0, 0)
        self._saving = threading.Lock()

    def add_position(self, time_s: float, point: Point) -> None:
        self._times_s.append(time_s)
        self.track.append(point)

    def add_event(self, text: str) -> None:
        if self.track:
            self._features.append(
                _feature("Point", self.track[-1], kind="event", time_s=self._times_s[-1], text=text)
            )

    def add_route(self, route: Route, title: str, *, with_avoided: bool = True) -> None:
        points = [(round(w.lon, 7), round(w.lat, 7), round(w.height_m, 2)) for w in route.waypoints]
        self._features.append(_line(points, kind="plan", title=title, checked_ltl=str(route.checked)))
        for phrase in route.avoided if with_avoided else ():
            geometry = self._city.projection.to_degrees(
                avoided_near(route, phrase).simplify(0.5)
            ).__geo_interface__
            properties = {"kind": "avoided", "phrase": phrase}
            self._features.append({"type": "Feature", "geometry": geometry, "properties": properties})

    def new_path(self, name: str) -> Path:
        """Return where to keep one more file, numbered in the order of the flight."""
        return self.folder / f"{next(self._numbers)}-{name}"

    def back_up(self, noun: str, rows: Sequence[Item]) -> Path:
        """Save a vehicle's mission or fence, with home first, in a form that a ground station can load."""
        path = self.new_path(f"previous-{noun}.waypoints")
        self._write(path, waypoints_text(rows))
        return path

    def save(self) -> None:
        """Write the log, if there is anything new in it."""
        with self._saving:
            track, features = self.track[:], self._features[:]
            if not track or (len(track), len(features)) == self._saved:
                return
            features.append(_line(track, kind="track", times_s=self._times_s[: len(track)]))
            log = {"type": "FeatureCollection", "waysay_flight_log": VERSION, "features": features}
            # In pieces, since encoding a long log in one call would keep every other thread waiting.
            self._write(self.path, "".join(json.JSONEncoder().iterencode(log)))
            self._saved = (len(track), len(features) - 1)

    def finish(self) -> list[str]:
        """Save, and say where or why not. An error here would hide the last news of the vehicle."""
        try:
            self.save()
        except BadInput as error:
            return [str(error)]
        return [f"The flight log is {self.path}"] if self.track else []

    def make_folder(self) -> None:
        make_folder(self.folder)

    def _write(self, path: Path, text: str) -> None:
        self.make_folder()
        write_text(path, text)


def _line(points: Sequence[Point], **properties: Any) -> dict[str, Any]:
    return _feature("LineString", points if len(points) > 1 else [*points, *points], **properties)


def _feature(shape: str, coordinates: Any, **properties: Any) -> dict[str, Any]:
    return {
        "type": "Feature",
        "geometry": {"type": shape, "coordinates": coordinates},
        "properties": properties,
    }
