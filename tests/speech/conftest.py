import shutil
import subprocess

import pytest

from waysay.speech.audio import read_audio


@pytest.fixture(scope="session")
def speak():
    """Return the samples of espeak-ng saying something."""
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")

    def speak(text):
        command = ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", text]
        return read_audio(subprocess.run(command, check=True, capture_output=True).stdout)

    return speak
