"""Writing files so that a failure never leaves half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from waysay.errors import BadInput


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and move it over `path` if the block succeeds.

    A link stays a link, and a file keeps its permissions. A `durable` file also survives a power cut.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise OSError("it is a folder" if target.is_dir() else "it is not an ordinary file")
        yield draft
        if durable:
            _flush(draft)
        with suppress(OSError):  # There may be no old file, and a memory card has no permissions.
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write files that belong together, text as UTF-8. They move in, in order, once all are ready."""
    with ExitStack() as drafts:
        for path, content in reversed(list(contents.items())):
            # A file's name or an argument can hold bytes that are not text.
            data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
            draft = drafts.enter_context(replacing(path, durable=False))
            draft.write_bytes(data)
            _flush(draft)  # now, so that nothing slow is left to do between one move and the next


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file)


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    write_files({path: text})


def make_folder(folder: Path) -> None:
    """Make a folder and its parents, unless it is there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot make the folder {folder}: {error.strerror}.") from error


def check_writable(path: Path) -> None:
    """Refuse a path that is plainly no place for a file, before any work is spent on its contents."""
    if path.is_dir():
        raise BadInput(f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise BadInput(f"Cannot write {path}: there is no folder {path.parent}.")
