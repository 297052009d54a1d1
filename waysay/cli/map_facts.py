"""What `waysay map info` says about a map."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import shapely

from waysay.landmarks import Map
from waysay.planner.world.heights import tagged_m

_DAYS_A_YEAR = 365.25


def facts_about(city: Map) -> dict[str, Any]:
    """Return JSON-ready facts. What a file does not say is None."""
    counts = city.cached("counts-v1", lambda: {name: np.array(n) for name, n in _counts(city).items()})
    facts: dict[str, Any] = {
        "file": str(city.path),
        "timestamp": city.timestamp and city.timestamp.isoformat(),
        "age_days": city.timestamp and (datetime.now(UTC) - city.timestamp).days,
        "places": len(city.places),
        **{name: count.item() for name, count in counts.items()},
        "aerodromes_within_m": city.aerodromes_within_m,
        "taught": [place.name for place in city.taught],
        "area_km2": None,
        "bounds": None,
        "ground_m": None,
    }
    if city.has_coordinates:
        facts["area_km2"] = round(city.area.area / 1e6, 3)
        facts["bounds"] = shapely.bounds(city.projection.to_degrees(city.area)).round(6).tolist()
    if city.terrain is not None:
        facts["ground_m"] = [
            round(float(extreme(city.terrain.grid_m)), 1) for extreme in (np.nanmin, np.nanmax)
        ]
    return facts


def _counts(city: Map) -> dict[str, float]:
    buildings = [each.tags for each in city.features if each.tags.get("building", "no") != "no"]
    return {
        "named_places": sum(bool(place.name) for place in city.places),
        "buildings": len(buildings),
        "buildings_with_height": sum(tagged_m(tags) > 0 for tags in buildings),
        "ways_km": round(sum(np.hypot(*np.diff(way.xy, axis=0).T).sum() for way in city.ways) / 1000, 1),
    }


def in_words(facts: dict[str, Any]) -> dict[str, str]:
    """Return the facts as short lines, by heading."""
    rows = {"Map": facts["file"], "Area": "no coordinates, so for `waysay ground` only"}
    if facts["bounds"]:
        west, south, east, north = facts["bounds"]
        rows["Area"] = f"{facts['area_km2']:,.2f} km², from {south},{west} to {north},{east}"
    rows["Data"] = "of unknown age: the file has no dates"
    if facts["timestamp"]:
        days = facts["age_days"]
        age = f"{days / _DAYS_A_YEAR:.1f} years" if days > _DAYS_A_YEAR else f"{days} day{'s' * (days != 1)}"
        rows["Data"] = f"from {facts['timestamp'][:10]}, {age} old"
    rows["Places"] = f"{facts['places']:,}, of which {facts['named_places']:,} have names"
    if facts["bounds"]:
        rows |= _for_planning(facts)
    if facts["taught"]:
        rows["Taught"] = ", ".join(facts["taught"])
    return rows


def _for_planning(facts: dict[str, Any]) -> dict[str, str]:
    rows = {"Buildings": "none: a drone's route will take all of it for open ground"}
    if facts["buildings"]:
        share = facts["buildings_with_height"] / facts["buildings"]
        rows["Buildings"] = f"{facts['buildings']:,}, of which {share:.0%} have a height or levels"
    rows["Ways"] = f"{facts['ways_km']:,} km of roads and paths"
    rows["Terrain"] = "none: a drone needs --terrain FILE or --flat-ground"
    if facts["ground_m"]:
        rows["Terrain"] = "ground from {:.0f} to {:.0f} m above the sea".format(*facts["ground_m"])
    rows["Aerodromes"] = "only those in the file; one just outside it would be missed"
    if facts["aerodromes_within_m"]:
        rows["Aerodromes"] = (
            f"all that are mapped within {facts['aerodromes_within_m'] / 1000:g} km of the area"
        )
    return rows
