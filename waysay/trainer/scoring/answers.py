"""Getting an answer to each labelled command: from the pipeline, or from a file of another system's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from waysay.errors import BadInput, Impossible, Refusal
from waysay.landmarks import Map, Place, load_map
from waysay.logic import START, Formula, parse, parse_prefix, prop
from waysay.mission import Session
from waysay.nl2ltl import Parser, Reading, Sought
from waysay.trainer.corpora.cases import Case, map_key, name_key, read_search, read_settings
from waysay.trainer.corpora.tables import read_table


@dataclass(frozen=True)
class Answer:
    """A formula and the places at which its propositions are true, or a refusal at some stage."""

    status: str = "ok"
    formula: Formula | None = None
    places: Mapping[str, Sequence[Place]] = field(default_factory=dict)
    #: None if the system does not report them.
    settings: Mapping[str, Any] | None = None
    stage: str = "parse"
    message: str = ""
    sought: Sequence[Sought] = ()


def named(formula: Formula | None, sought: tuple[Sought, ...] = ()) -> Answer:
    """Return the answer whose propositions are themselves the names of places."""
    if formula is None:
        return Answer("not_understood", message="No readable answer.")
    phrases = Reading(formula, sought=sought).phrases
    return Answer("ok", formula, {p: [Place(p, p, {})] for p in phrases if p != START}, sought=sought)


class Maps:
    """Finds the map that a case names, in some folders."""

    def __init__(self, folders: Sequence[Path]):
        self._folders = folders
        self._loaded: dict[str, Map] = {}

    def get(self, name: str) -> Map:
        if name not in self._loaded:
            files = (name, f"{name}.json", f"{name}.osm.pbf", f"{map_key(name)}.json")
            path = next((f / file for f in self._folders for file in files if (f / file).is_file()), None)
            if path is None:
                raise BadInput(f"Cannot find the map {name}. Name the folder that holds it with --maps.")
            self._loaded[name] = load_map(path)
        return self._loaded[name]


class Pipeline:
    """Answers as Waysay does. `rescoring` lets the map choose among parses; `planning` also plans."""

    def __init__(
        self, maps: Maps, *, model: Path | None, encoder: str | None, rescoring: bool, planning: bool
    ):
        self._maps, self._encoder, self._rescoring, self._planning = maps, encoder, rescoring, planning
        self._parser = Parser(model)
        self._sessions: dict[str, Session] = {}

    def __call__(self, case: Case) -> Answer:
        session = self._session(case.map) if case.map else None
        answer = Answer(stage="resolve" if case.judge == "place" else "parse")
        try:
            if session and case.judge == "place":
                if case.status != "ok":
                    session.resolver.resolve(case.command)
                top = [match.place for match in session.resolver.rank(case.command, 1)]
                return replace(answer, formula=prop(case.command), places={case.command: top})
            gazetteer = session.resolver if session and self._rescoring else None
            reading = self._parser.parse(case.command, gazetteer)
            answer = replace(named(reading.formula, reading.sought), settings=reading.settings)
            if session:
                answer = replace(answer, stage="resolve")
                grounding = session.ground(reading)
                said = grounding.reading
                answer = Answer(
                    "ok", said.formula, grounding.places, said.settings, "plan", sought=said.sought
                )
                if self._planning and not said.sought and session.city.has_coordinates:
                    session.plan(grounding)
        except Refusal as refusal:
            stage = "plan" if isinstance(refusal, Impossible) else answer.stage
            return replace(answer, status=refusal.status, stage=stage, message=str(refusal))
        return answer

    def _session(self, name: str) -> Session:
        if name not in self._sessions:
            self._sessions[name] = Session(self._maps.get(name), encoder=self._encoder)
        return self._sessions[name]


class AnswerFile:
    """Answers from a file with the columns `command`, perhaps `map`, and `ltl` (infix) or `answer` (prefix).

    What `waysay ground --json` prints is such a file.
    """

    def __init__(self, path: Path, maps: Maps):
        self._maps = maps
        rows = [row for _, row in read_table(path, ["command"])]
        if not any("command" in row and row.keys() & {"ltl", "answer", "status"} for row in rows):
            raise BadInput(f"{path} needs the columns command, and ltl or answer.")
        self._rows = {(map_key(row.get("map", "")), name_key(row.get("command", ""))): row for row in rows}

    def __call__(self, case: Case) -> Answer:
        command = name_key(case.command)
        row = self._rows.get((map_key(case.map), command)) or self._rows.get(("", command))
        if row is None:
            return Answer("unanswered", message="The file has no answer to this command.")
        if (status := row.get("status", "").lower() or "ok") != "ok":
            stage = {"not_found": "resolve", "impossible": "plan"}.get(status, "parse")
            return Answer(status, stage=stage, message=row.get("message", ""))
        try:
            formula = parse(row["ltl"]) if "ltl" in row else parse_prefix(row.get("answer", ""))
            answer = named(formula, read_search(row))
            listed = json.loads(row.get("places") or "{}")
            places = {phrase: [self._place(case, entry) for entry in listed[phrase]] for phrase in listed}
            settings = read_settings(row)
        except (BadInput, ValueError, KeyError, TypeError):
            return named(None)
        return replace(answer, places={**answer.places, **places}, settings=settings)

    def _place(self, case: Case, entry: Mapping[str, str]) -> Place:
        found = self._maps.get(case.map).places.get(entry["id"]) if case.map else None
        return found or Place(entry["id"], entry["name"], {})
