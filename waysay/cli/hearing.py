"""Taking a command by voice."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from waysay.cli import output
from waysay.cli.groups import Group
from waysay.errors import BadInput, NotUnderstood

if TYPE_CHECKING:
    from waysay.landmarks import Map, Position

SpeechModel = Annotated[
    str | None, Option("--speech-model", metavar="NAME|DIR", help="Default: openai/whisper-small.en.")
]


@dataclass(frozen=True)
class Voice(Group):
    heading = "Speech"

    audio: Annotated[
        Path | None, Option("--audio", metavar="FILE", help="A spoken command: WAV, FLAC, MP3 or OGG.")
    ] = None
    mic: Annotated[bool, Option("--mic", help="Speak the command, then press Enter.")] = False
    speech_model: SpeechModel = None

    def replaces(self, command: str | None) -> bool:
        """Tell whether the command is to be heard, refusing one that is given in two ways."""
        if (command is not None) + (self.audio is not None) + self.mic > 1:
            raise BadInput("Give just one of a command, --ltl, --audio and --mic.")
        return self.audio is not None or self.mic

    def hear(self, city: "Map", near: "Position | None", *, as_json: bool) -> str:
        """Show and return the words in the file, or else from the microphone. Exits if there are none."""
        from waysay.speech import Listener, record

        try:
            recording = self.audio or record(_until_enter)
            with output.working("Loading Whisper and transcribing"):
                heard = Listener(city, model=self.speech_model).hear(recording, near=near)
        except NotUnderstood as refusal:
            output.report_refusal(refusal.phrase or "", refusal, as_json=as_json)
            raise typer.Exit(refusal.exit_status) from refusal
        output.note(f"Heard: “{heard}”")
        return heard


def _until_enter() -> None:
    output.note("Listening. Press Enter when you have finished.")
    if not sys.stdin.readline():
        raise BadInput("--mic needs a keyboard, to end the recording with Enter.")
