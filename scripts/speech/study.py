"""Replay a user study: synthetic voices give commands, and the built-in vehicle flies them.

    python scripts/speech/study.py scripts/speech/study.jsonl --maps MAPS --work FOLDER

MAPS holds the maps and an index.tsv of their starts. FOLDER keeps the recordings, the transcripts and the
track of each distinct route. Delete its `heard` or `flown` folder after changing speech or flying.
"""

import argparse
import csv
import hashlib
import json
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from flying import fly, obeys
from rich.console import Console
from rich.progress import track
from voices import casting, recording

from waysay._files import write_text
from waysay.errors import NotUnderstood, Refusal
from waysay.landmarks import Position, load_map
from waysay.mission import Plan, Session
from waysay.speech import Listener
from waysay.speech.whisper import DEFAULT_MODEL
from waysay.trainer.corpora import Case, read_corpus
from waysay.trainer.scoring.answers import Answer, named
from waysay.trainer.scoring.hearing import judge_spoken
from waysay.trainer.scoring.judging import Verdict, judge
from waysay.trainer.scoring.report import as_lines, summarise


def open_site(maps: Path, name: str) -> tuple[Session, Position]:
    """Return a session on a map, and the start that the index gives for it."""
    with (maps / "index.tsv").open(encoding="utf-8") as index:
        row = next(row for row in csv.DictReader(index, delimiter="\t") if row["file"] == f"{name}.osm.pbf")
    return Session(load_map(maps / row["file"])), Position.parse(row["start"])


class Study:
    def __init__(self, sites: dict[str, tuple[Session, Position]], work: Path, speech_model: str):
        self._sites, self._work, self._speech_model = sites, work, speech_model
        self._plans: dict[tuple[str, str], Plan] = {}
        self.hearing_s: list[float] = []

    def hear(self, case: Case) -> str:
        session, start = self._sites[case.map]

        def transcribe() -> dict[str, Any]:
            listener = Listener(session.city, model=self._speech_model)
            listener.load()
            began = time.process_time()
            try:
                result = {"text": listener.hear(case.audio, near=start)}
            except NotUnderstood as refusal:
                result = {"text": refusal.phrase, "refusal": str(refusal)}
            return result | {"cpu_s": time.process_time() - began}

        heard = self._kept("heard", [case.audio.name, case.map, self._speech_model], transcribe)
        self.hearing_s.append(heard["cpu_s"])
        if "refusal" in heard:
            raise NotUnderstood(heard["refusal"], phrase=heard["text"])
        return heard["text"]

    def judge_text(self, case: Case) -> Verdict:
        session, start = self._sites[case.map]
        answer = Answer()
        try:
            reading = session.parser.parse(case.command, session.resolver)
            answer = replace(named(reading.formula), stage="resolve")
            grounding = session.ground(reading, start=start)
            answer = Answer("ok", grounding.formula, grounding.places, grounding.reading.settings, "plan")
            self._plans[case.map, case.command] = session.plan(grounding, start=start)
        except Refusal as refusal:
            answer = replace(answer, status=refusal.status, message=str(refusal))
        return judge(case, answer, session.city)

    def judge_flight(self, verdict: Verdict) -> Verdict:
        """Fly a command that was understood. One that was not is a miss wherever the vehicle goes."""
        if verdict.outcome != "right":
            return verdict
        case, words = verdict.case, verdict.heard or verdict.case.command
        session, start = self._sites[case.map]
        route = self._plans[case.map, words].route
        key = [case.map, repr(route.waypoints), route.laps, route.loop_from]
        flight = self._kept("flown", key, partial(fly, session, start, words))
        if flight["completed"] and obeys(flight["track"], case, session, start):
            return verdict
        answer = replace(verdict.answer, message=flight["error"] or "The track does not do what was said.")
        outcome = "wrong" if flight["completed"] else "refused"
        return replace(verdict, answer=answer, outcome=outcome, stage="flight")

    def _kept(self, kind: str, key: object, make: Callable[[], Any]) -> Any:
        path = self._work / kind / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]}.json"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, json.dumps(make()))
        return json.loads(path.read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commands", type=Path)
    parser.add_argument("--maps", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--speech-model", default=DEFAULT_MODEL)
    parser.add_argument("--typed", action="store_true", help="skip speech, for comparison")
    parser.add_argument("--no-flight", action="store_true", help="stop at the route")
    parser.add_argument("--every", type=int, default=1, help="take every Nth command; odd, to get all voices")
    options = parser.parse_args()

    cases = read_corpus(options.commands)
    sites = {name: open_site(options.maps, name) for name in {case.map for case in cases}}
    study, verdicts = Study(sites, options.work, options.speech_model), []
    for number, case in track(list(enumerate(cases))[:: options.every], console=Console(stderr=True)):
        if options.typed:
            verdict = study.judge_text(case)
        else:
            voice, noise = casting(number)
            audio = recording(case.command, voice, noise, options.work / "audio")
            case = replace(
                case, audio=audio, pattern=f"voice {voice}+{'quiet' if noise == 'quiet' else 'noise'}"
            )
            verdict = judge_spoken(case, study.hear, study.judge_text)
        verdicts.append(verdict if options.no_flight else study.judge_flight(verdict))

    summary = summarise(options.commands.name, verdicts)
    for miss in summary["misses"]:
        fields = ("outcome", "stage", "command", "heard", "answer", "detail")
        print(" | ".join(miss.get(field, "") for field in fields))
    print("", *(line.replace("pattern:", "        ") for line in as_lines(summary)), sep="\n")
    for outcome in ("refused", "wrong"):
        print(f"{outcome}, by stage:", dict(Counter(v.stage for v in verdicts if v.outcome == outcome)))
    print("refusals that were a question:", sum(v.answer.status == "ambiguous" for v in verdicts))
    if study.hearing_s:
        print(f"CPU time to hear a command: median {statistics.median(study.hearing_s):.2f} s")


if __name__ == "__main__":
    main()
