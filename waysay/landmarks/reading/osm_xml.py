"""OSM XML, as the API, Overpass and JOSM write it.

This does not go through pyosmium, which yields the objects that JOSM has deleted, merges several
<bounds> into one and ignores both Overpass's inline geometry and its report of an unfinished query.
"""

from collections.abc import Iterable
from xml.parsers import expat

from waysay.landmarks.reading.extract import Extract, Member, Tags, check_remark

_DEEPEST = 32
_OBJECTS = ("node", "way", "relation")


def read_xml(chunks: Iterable[bytes]) -> Extract:
    """Read a document that arrives in pieces."""
    reader = _Reader()
    try:
        for chunk in chunks:
            reader.parser.Parse(chunk)
        reader.parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise ValueError(f"its XML is damaged or cut short ({error})") from error
    except KeyError as error:
        raise ValueError(f"line {reader.parser.CurrentLineNumber} lacks the attribute {error}") from error
    except ValueError as error:
        raise ValueError(f"{error} (line {reader.parser.CurrentLineNumber})") from error
    reader.extract.timestamp = reader.extract.timestamp or reader.newest_edit
    return reader.extract


class _Reader:
    def __init__(self) -> None:
        self.extract = Extract()
        self.newest_edit = ""
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start_root
        self.parser.EndElementHandler = self._end
        self.parser.EntityDeclHandler = self._refuse_entity
        self._depth = 0
        self._attributes: dict[str, str] = {}
        self._tags: Tags = {}
        self._nodes: list[int] = []
        self._members: list[Member] = []

    def _start_root(self, name: str, attributes: dict[str, str]) -> None:
        if name != "osm":
            raise ValueError(f"it is XML of the kind <{name}>, not an OpenStreetMap <osm> file")
        self.extract.generator = attributes.get("generator", "")
        self.extract.timestamp = attributes.get("timestamp", "")
        self._depth = 1
        self.parser.StartElementHandler = self._start

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if name == "nd":
            if "lat" in attributes:
                ref = int(attributes["ref"]) if "ref" in attributes else None
                self._nodes.append(self.extract.add_inline_node(ref, attributes))
            else:
                self._nodes.append(int(attributes.get("ref", 0)))  # <nd/> is a node clipped away
        elif name == "tag":
            self._tags[attributes["k"]] = attributes["v"]
        elif name in _OBJECTS:
            self._attributes, self._tags, self._nodes, self._members = attributes, {}, [], []
        elif name == "member":
            self._members.append(
                Member(attributes["type"], int(attributes["ref"]), attributes.get("role", ""))
            )
            self._nodes = []
        elif self._depth == 2:
            self._header(name, attributes)
        if self._depth > _DEEPEST:
            raise ValueError(f"its XML is nested more than {_DEEPEST} deep")

    def _header(self, name: str, attributes: dict[str, str]) -> None:
        if name == "bounds":
            west, south, east, north = (
                float(attributes[k]) for k in ("minlon", "minlat", "maxlon", "maxlat")
            )
            self.extract.add_box(west, south, east, north)
        elif name == "bound":  # older Osmosis
            south, west, north, east = map(float, attributes["box"].split(","))
            self.extract.add_box(west, south, east, north)
        elif name == "meta":
            self.extract.timestamp = attributes.get("osm_base", "")
        elif name == "remark":
            self.parser.CharacterDataHandler = check_remark
        elif name == "error":
            raise ValueError("the server stopped with an error part of the way through; download it again")

    def _end(self, name: str) -> None:
        self._depth -= 1
        if name in _OBJECTS:
            self._add(name, self._attributes)
        elif name == "member" and self._nodes:
            self.extract.way_nodes.setdefault(self._members[-1].ref, self._nodes)
        elif name == "remark":
            self.parser.CharacterDataHandler = None

    def _add(self, kind: str, attributes: dict[str, str]) -> None:
        if attributes.get("action") == "delete" or attributes.get("visible") == "false":
            return
        id_ = int(attributes["id"])
        self.newest_edit = max(self.newest_edit, attributes.get("timestamp", ""))
        if kind == "node":
            self.extract.add_node(id_, float(attributes["lon"]), float(attributes["lat"]))
            if self._tags:
                self.extract.node_tags[id_] = self._tags
        elif kind == "way":
            self.extract.add_way(id_, self._nodes, self._tags)
        else:
            self.extract.add_relation(id_, self._members, self._tags)

    def _refuse_entity(self, *_declaration: object) -> None:
        raise ValueError("it declares XML entities, which no map needs")
