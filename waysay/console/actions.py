"""What a page may ask for."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from waysay.console.desk import Desk
from waysay.errors import BadInput

_MOST_CORNERS = 200
_Metres = Annotated[float, Field(gt=-1e6, lt=1e6)]
_Point = tuple[_Metres, _Metres]


class _Say(BaseModel):
    do: Literal["say"]
    text: str
    seen: int | None = None


class _Lost(BaseModel):
    """A recording that the page could not send, and why."""

    do: Literal["lost"]
    text: str


class _Answer(BaseModel):
    do: Literal["answer"]
    question: int
    choice: int | None


class _Start(BaseModel):
    do: Literal["start"]
    at: _Point


class _Teach(BaseModel):
    do: Literal["teach"]
    name: str
    corners: list[_Point] = Field(min_length=1, max_length=_MOST_CORNERS)


class _Remove(BaseModel):
    do: Literal["forget", "withdraw"]
    name: str


_Action = _Say | _Lost | _Answer | _Start | _Teach | _Remove
_READER: TypeAdapter[_Action] = TypeAdapter(Annotated[_Action, Field(discriminator="do")])


def act(desk: Desk, message: str | bytes) -> None:
    """Do what a page's JSON message asks. Nothing here waits for the planner."""
    try:
        action = _READER.validate_json(message)
    except ValidationError as error:
        raise BadInput(f"The console cannot use what the page sent: {error.errors()[0]['msg']}.") from error
    match action:
        case _Say():
            desk.say(action.text, seen=action.seen)
        case _Lost():
            desk.turn_down(BadInput(action.text))
        case _Answer():
            desk.board.answer(action.question, action.choice)
        case _Start():
            desk.set_start(action.at)
        case _Teach():
            desk.teach(action.name, action.corners)
        case _Remove(do="forget"):
            desk.forget(action.name)
        case _Remove():
            desk.withdraw(action.name)
