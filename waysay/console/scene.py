"""A plan as the page shows it: the sentence with its phrases marked, their regions, and the route."""

import re
from collections.abc import Mapping

import shapely

from waysay.console import drawing
from waysay.console.board import Json
from waysay.console.checklist import ways_out
from waysay.export import Sheet
from waysay.export.areas import limits, region_in, too_tall
from waysay.landmarks.resolver.selection import describe_place
from waysay.logic import START
from waysay.mission import Plan

#: How far round a route its regions and obstacles are drawn, at the least.
_SURROUNDINGS_M = 400.0
#: What grounding adds to a phrase that stands for one of "every pharmacy", or for a rule's own places.
_SUFFIX = re.compile(r"( #\d+| \(rule\))+$")


def scene_of(plan: Plan, title: str | None = None) -> Json:
    """Return what the page draws. `title` is for a route that is not the command's own, such as a return."""
    route = plan.route
    sheet = Sheet(route, plan.city, plan.task.places, profile=plan.profile, zones=plan.zones)
    line = shapely.multipoints([(waypoint.x, waypoint.y) for waypoint in route.waypoints])
    margin_m = max(_SURROUNDINGS_M, line.envelope.length / 8)
    view = line.envelope.buffer(margin_m, join_style="mitre").envelope
    phrases = [phrase for phrase in route.checked.propositions if phrase != START]
    styles = _styles(sheet, phrases)
    return {
        "sentence": marked(title, {}) if title else marked(plan.command, styles),
        "readback": "" if title else plan.grounding.readback,
        "ltl": str(route.checked),
        "regions": [
            {"path": drawing.areas(region_in(route.regions, phrase, view)), **styles[_as_said(phrase)]}
            for phrase in phrases
        ],
        "too_tall": drawing.areas(too_tall(sheet, view)),
        "limits": drawing.areas(limits(sheet, view)),
        "legs": {name: drawing.on_page([(w.x, w.y) for w in leg]) for name, leg in sheet.legs().items()},
        "stops": [
            {"at": drawing.on_page((w.x, w.y)), "name": describe_place(place), **styles[_as_said(phrase)]}
            for w, place, phrase in sheet.stops()
        ],
        "box": drawing.box_on_page(line),
        "length_m": round(route.length_m),
        "duration_s": round(route.duration_s),
        "height_m": round(max(w.height_m for w in route.waypoints)) if plan.profile.flies else None,
        "laps": route.laps,
        "notes": route.notes,
    }


def marked(sentence: str, styles: Mapping[str, Json]) -> list[Json]:
    """Cut a sentence into pieces of text, each with the style of the phrase that it is, if it is one."""
    sentence = " ".join(sentence.split())
    # Longest first, so that "park" does not take a part of "Park Hotel".
    phrases = sorted(styles, key=len, reverse=True)
    pattern = "|".join(rf"((?<!\w){re.escape(phrase)}(?!\w))" for phrase in phrases)
    pieces: list[Json] = []
    done = 0
    for match in re.finditer(pattern, sentence, re.IGNORECASE) if phrases else ():
        style = styles[phrases[(match.lastindex or 1) - 1]]
        pieces += [{"text": sentence[done : match.start()]}, {"text": match[0], **style}]
        done = match.end()
    return [*pieces, {"text": sentence[done:]}]


def _styles(sheet: Sheet, phrases: list[str]) -> dict[str, Json]:
    """Give each phrase a tone. Places to avoid have tones of their own, which the page makes warm."""
    styles: dict[str, Json] = {}
    avoided = {*sheet.route.avoided, *ways_out(sheet.route).values()}
    for phrase in phrases:
        avoid = phrase in avoided
        tone = sum(style["avoid"] == avoid for style in styles.values())
        styles.setdefault(_as_said(phrase), {"tone": tone, "avoid": avoid})
    return styles


def _as_said(phrase: str) -> str:
    return _SUFFIX.sub("", phrase) or phrase
