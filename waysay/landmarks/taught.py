"""Places that the user has named, kept in one GeoJSON file for all maps."""

from typing import TYPE_CHECKING

from waysay.landmarks.place import Place

if TYPE_CHECKING:
    from waysay.landmarks.map import Map


def taught_places(city: "Map") -> tuple[Place, ...]:
    return ()
