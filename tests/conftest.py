import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout. Tests that ask for it skip where it is absent."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared/data")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep the tests, and the processes that they start, away from the user's cache and taught places."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAYSAY_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("WAYSAY_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def run(tmp_path):
    """Run `waysay` as a process, in the test's own folder."""

    def waysay(*arguments, stdin=""):
        command = [sys.executable, "-m", "waysay", *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=tmp_path, timeout=300)

    return waysay
