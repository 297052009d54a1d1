"""The .osm.pbf format, through pyosmium.

libosmium rewrites the file as OPL, its one-line-an-object text, and that is what is read here. Calling
Python back for every node and tag takes three times as long, and libosmium's own assembly of areas
drops those that the edge cuts. See https://osmcode.org/opl-file-format/.
"""

import tempfile
from pathlib import Path

import osmium

from waysay.errors import BadInput
from waysay.landmarks.reading import MOST_NODES, too_large
from waysay.landmarks.reading.extract import RELATION_TYPES, Extract, Member, Tags

_MEMBER_TYPES = {"n": "node", "w": "way", "r": "relation"}


def read_pbf(path: Path) -> Extract:
    """Read a file's objects as they are."""
    extract = Extract()
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder) / "map.opl"
        with osmium.io.Reader(osmium.io.File(str(path.absolute()), "pbf")) as reader:
            header = reader.header()
            if header.has_multiple_object_versions:
                raise ValueError("it is a history file; take one moment of it with `osmium time-filter`")
            try:
                rewrite(reader, text, "opl,add_metadata=timestamp", osmium.io.Header())
            except OSError as error:
                raise BadInput(
                    f"Cannot write a temporary copy of the map in {text.parents[1]}: {error}."
                ) from error
        _check_size(text)
        newest_edit = _read_opl(text, extract)
    if (box := header.box()).valid():
        extract.add_box(box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat)
    extract.generator = header.get("generator")
    extract.timestamp = header.get("osmosis_replication_timestamp") or newest_edit
    return extract


def rewrite(reader: osmium.io.Reader, path: Path, form: str, header: osmium.io.Header) -> None:
    """Copy every object to a file. osmium's SimpleWriter would abort the process if the disk filled."""
    try:
        writer = osmium.io.Writer(osmium.io.File(str(path), form), header)
        osmium.MergeInputReader().apply_to_reader(reader, writer, True)  # with nothing to merge or drop
        writer.close()
    except RuntimeError as error:
        if str(error).startswith(("Write failed", "Close failed", "Open failed")):
            raise OSError(str(error).rpartition(": ")[2]) from error
        raise


def _check_size(path: Path) -> None:
    """Count the nodes first, which is far quicker than reading up to the limit."""
    with path.open("rb") as file:
        if sum(chunk.count(b"\nn") for chunk in iter(lambda: file.read(1 << 20), b"")) > MOST_NODES:
            raise too_large(f"{MOST_NODES:,} nodes")


def _read_opl(path: Path, extract: Extract) -> str:
    """Add the objects, whose fields each start with a letter, and return the time of the newest edit."""
    newest_edit = ""
    with path.open(encoding="utf-8", newline="\n") as lines:
        for line in lines:
            label, _visible, edited, tags, *rest = line[:-1].split(" ")
            if edited > newest_edit:
                newest_edit = edited
            id_ = int(label[1:])
            if label[0] == "n":
                extract.add_node(id_, float(rest[0][1:] or "nan"), float(rest[1][1:] or "nan"))
                if tags != "T":
                    extract.node_tags[id_] = _tags(tags[1:])
            elif label[0] == "w":
                refs = list(map(int, rest[0][2:].split(",n"))) if rest[0] != "N" else []
                extract.add_way(id_, refs, _tags(tags[1:]))
            elif (relation_tags := _tags(tags[1:])).get("type") in RELATION_TYPES:
                extract.add_relation(id_, _members(rest[0][1:]), relation_tags)
    return newest_edit[1:]


def _tags(text: str) -> Tags:
    pairs = [pair.split("=") for pair in text.split(",") if pair]
    if "%" not in text:
        return dict(pairs)
    return {_unescape(key): _unescape(value) for key, value in pairs}


def _members(text: str) -> list[Member]:
    listed = (member.split("@") for member in text.split(",") if member)
    return [Member(_MEMBER_TYPES[label[0]], int(label[1:]), _unescape(role)) for label, role in listed]


def _unescape(text: str) -> str:
    """Decode each %hex% code point."""
    if "%" not in text:
        return text
    pieces = text.split("%")
    pieces[1::2] = [chr(int(code, 16)) for code in pieces[1::2]]
    return "".join(pieces)
