"""Judging commands that may be spoken."""

from collections.abc import Callable
from dataclasses import replace

from waysay.errors import NotUnderstood
from waysay.landmarks import Map
from waysay.speech import Listener
from waysay.trainer.corpora import Case
from waysay.trainer.scoring.answers import Answer, Maps
from waysay.trainer.scoring.judging import Verdict, judge


class Judge:
    """Answers and judges a case: from its recording, if it has one and the system `hears`."""

    def __init__(
        self, answer: Callable[[Case], Answer], maps: Maps, *, hears: bool, speech_model: str | None
    ):
        self._answer, self._maps, self._hears, self._speech_model = answer, maps, hears, speech_model

    def __call__(self, case: Case) -> Verdict:
        return (
            judge_spoken(case, self._hear, self._typed) if case.audio and self._hears else self._typed(case)
        )

    def _typed(self, case: Case) -> Verdict:
        return judge(case, self._answer(case), self._city(case))

    def _hear(self, case: Case) -> str:
        assert case.audio is not None
        return Listener(self._city(case), model=self._speech_model).hear(case.audio)

    def _city(self, case: Case) -> Map | None:
        return self._maps.get(case.map) if case.map else None


def judge_spoken(case: Case, hear: Callable[[Case], str], judge_text: Callable[[Case], Verdict]) -> Verdict:
    """Judge what is heard. A miss is the fault of speech if the same command, typed, comes out right.

    A case with no typed command can blame speech only for a recording that was refused.
    """
    try:
        heard = hear(case)
    except NotUnderstood as refusal:
        answer = Answer(refusal.status, stage="speech", message=str(refusal))
        outcome = ("right", "") if case.formula is None else ("refused", "speech")
        return Verdict(case, answer, *outcome, heard=refusal.phrase or "")
    verdict = replace(judge_text(replace(case, command=heard)), case=case, heard=heard)
    if verdict.outcome == "right" or case.command in ("", heard):
        return verdict
    return replace(verdict, stage=judge_text(case).stage or "speech")
