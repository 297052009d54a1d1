"""A site's map, from Overpass."""

import hashlib
import re
import shutil
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import osmium
import requests

from waysay._files import replacing
from waysay.errors import BadInput
from waysay.landmarks.download.services import (
    TIMEOUT_S,
    USER_AGENT,
    Report,
    downloads_folder,
    osmnx_for,
    url_of,
)
from waysay.landmarks.download.site import Site
from waysay.landmarks.map import Map
from waysay.landmarks.reading import DOWNLOAD_AERODROMES_M, DOWNLOAD_GENERATOR
from waysay.landmarks.reading.extract import Box, Extract, Tags
from waysay.landmarks.reading.overpass import read_overpass
from waysay.landmarks.reading.pbf import rewrite

FRESH_FOR_S = 24 * 3600
# What stands just outside the site still needs its clearance, and a prison its distance.
_OBSTACLE_MARGIN_M = 50.0
_RESTRICTED_MARGIN_M = 1_000.0


def download_map(site: Site, path: Path, *, refresh: bool = False, report: Report = print) -> None:
    """Write a site's map as .osm.pbf, from the cache if the same site was downloaded in the last day."""
    query = _query(site)
    digest = hashlib.sha256(f"{url_of('overpass')} {query}".encode()).hexdigest()[:32]
    kept = downloads_folder("overpass") / f"{digest}.osm.pbf"
    if refresh or not _is_fresh(kept):
        report(f"Downloading {site.area_km2:.1f} km² from OpenStreetMap")
        extract = _ask(query, report)
        report(f"Saving {len(extract.node_ids):,} nodes and {len(extract.way_nodes):,} ways")
        with replacing(kept) as draft:
            _write(extract, site.box(), draft)
            Map(draft)  # nothing is kept that cannot be read back
    with replacing(path) as draft:
        shutil.copyfile(kept, draft)


def is_download(path: Path) -> bool:
    """Tell whether `download_map` wrote a file."""
    try:
        return osmium.FileProcessor(path).header.get("generator") == DOWNLOAD_GENERATOR
    except RuntimeError:
        return False


def _is_fresh(kept: Path) -> bool:
    with suppress(OSError, BadInput):
        return time.time() - kept.stat().st_mtime < FRESH_FOR_S and Map(kept).has_coordinates
    return False


def _query(site: Site) -> str:
    """https://wiki.openstreetmap.org/wiki/Overpass_API/Overpass_QL"""
    near, nearby, far = (
        "({1},{0},{3},{2})".format(*site.box(margin_m))
        for margin_m in (_OBSTACLE_MARGIN_M, _RESTRICTED_MARGIN_M, DOWNLOAD_AERODROMES_M)
    )
    kinds = '[type~"^(multipolygon|site|building)$"][!boundary]'
    reserves = '[boundary~"^(national_park|protected_area)$"]'
    # A box finds only the outlines that cross it; `is_in` adds a park or a base that holds the site.
    return f"""[out:json][timeout:{TIMEOUT_S}];
is_in({site.centre})->.holding;
(
  node{near}; way{near}; rel{kinds}{near}; rel{reserves}{near};
  way(pivot.holding); rel(pivot.holding){kinds}; rel(pivot.holding){reserves};
  nwr[amenity=prison]{nearby}; nwr[landuse=military]{nearby}; nwr[military]{nearby};
  nwr[aeroway~"^(aerodrome|airstrip|heliport|helipad|runway)$"]{far}; nwr[military=airfield]{far};
);
(._; >;);
out body qt;"""


def _ask(query: str, report: Report) -> Extract:
    with osmnx_for("overpass", report) as osmnx:
        # With no connection, osmnx would wait a minute before it failed.
        requests.get(f"{url_of('overpass')}/status", headers={"User-Agent": USER_AGENT}, timeout=20)
        try:
            # Its public functions return tables without node ids, and drop the areas that are cut.
            extract = read_overpass(osmnx._overpass._overpass_request(OrderedDict(data=query)))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise BadInput(f"{url_of('overpass')} gave no usable map: {str(error)[:200]}.") from error
    if not (extract.node_tags or extract.way_tags):
        raise BadInput("OpenStreetMap has nothing there. Check that the latitude comes before the longitude.")
    return extract


def _write(extract: Extract, box: Box, path: Path) -> None:
    header = osmium.io.Header()
    header.add_box(osmium.osm.Box(*box))
    header.set("generator", DOWNLOAD_GENERATOR)
    header.set("osmosis_replication_timestamp", extract.timestamp)
    text = "".join(_opl(extract)).encode()
    with osmium.io.Reader(osmium.io.FileBuffer(text, "opl")) as reader:
        rewrite(reader, path, "pbf,add_metadata=false", header)


def _opl(extract: Extract) -> Iterator[str]:
    """Yield a line for each object: https://osmcode.org/opl-file-format/"""
    for id_, lon, lat in sorted(set(zip(extract.node_ids, extract.lons, extract.lats, strict=True))):
        yield f"n{id_} T{_tags(extract.node_tags.get(id_))} x{lon:.7f} y{lat:.7f}\n"
    for id_, nodes in sorted(extract.way_nodes.items()):
        yield f"w{id_} T{_tags(extract.way_tags.get(id_))} N{','.join(f'n{ref}' for ref in nodes)}\n"
    for id_, (members, tags) in sorted(extract.relations.items()):
        listed = ",".join(f"{member.type[0]}{member.ref}@{_escape(member.role)}" for member in members)
        yield f"r{id_} T{_tags(tags)} M{listed}\n"


def _tags(tags: Tags | None) -> str:
    return ",".join(f"{_escape(key)}={_escape(value)}" for key, value in tags.items()) if tags else ""


def _escape(text: str) -> str:
    return re.sub(r"[\x01- ,=@%]", lambda found: f"%{ord(found[0]):x}%", text.replace("\0", ""))
