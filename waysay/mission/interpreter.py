"""A session as the interpreter of a flight's commands."""

from dataclasses import replace
from functools import partial

from waysay.errors import Impossible, NotUnderstood, Refusal
from waysay.landmarks import Position
from waysay.logic import START, TRUE, parse
from waysay.mission.grounding import Grounding
from waysay.mission.seeing import Seeing, require_seeing
from waysay.mission.session import Session
from waysay.nl2ltl import Reading
from waysay.vehicle.flying.orders import Order


class SessionInterpreter:
    """Reads commands with a session's model and map.

    The line `ltl`, if given, is read as a formula, and the line `search` must be a search. If no one is
    there to see a line refused, and it may have been a rule, `unattended` refuses every later command.
    """

    def __init__(
        self,
        session: Session,
        *,
        altitude_m: float | None = None,
        finish: str | None = None,
        ltl: str | None = None,
        search: str | None = None,
        seeing: Seeing | None = None,
        unattended: bool = False,
    ):
        self._session, self._altitude_m, self._finish, self._ltl = session, altitude_m, finish, ltl
        self._search, self._seeing, self._unattended = search, seeing, unattended
        self._lost_rule: str | None = None

    def read(self, command: str, position: Position | None) -> Order | None:
        try:
            said = parse(command) if command == self._ltl else command
            grounding = self._session.ground(said, start=position)
            if grounding.reading.is_rule and command != self._search:
                self._session.add_rule(grounding)
                return None
        except Refusal:
            if self._unattended and self.may_be_rule(command):
                self._lost_rule = command
            raise
        if self._lost_rule is not None:
            raise Impossible(
                f"Not carried out, as the refused line “{self._lost_rule}” may have been a rule."
            )
        if sought := grounding.reading.sought:
            seeing = require_seeing(self._seeing, sought[0].phrase)
            return replace(self._order(grounding), quest=partial(seeing.quest, self._session, grounding))
        if command == self._search:
            raise NotUnderstood("The command names nothing to look for. To go somewhere, use `waysay fly`.")
        return self._order(grounding)

    def rules_alone(self) -> Order:
        return self._order(Grounding("", Reading(TRUE), {}))

    def rules(self) -> list[str]:
        return [rule.readback for rule in self._session.rules]

    def withdraw(self, index: int) -> None:
        del self._session.rules[index]

    def may_be_rule(self, command: str) -> bool:
        try:
            return self._session.parser.parse(command).is_rule
        except Refusal:
            return True

    def _order(self, grounding: Grounding) -> Order:
        def describe(phrase: str) -> str:
            found = (one.resolutions.get(phrase) for one in (grounding, *self._session.rules))
            return next((one.description for one in found if one), "the start" if phrase == START else phrase)

        task = partial(self._session.task, grounding, altitude_m=self._altitude_m, finish=self._finish)
        return Order(grounding.readback, task, describe, source=grounding)
