"""What every open page shows. It is all kept here, so a page can come and go at any time."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

Json = dict[str, Any]

_MOST_MESSAGES = 100
_POLL_S = 0.02


class Board:
    """Named parts of JSON, which any thread may replace, and the one question that may be open."""

    def __init__(self) -> None:
        self._parts: Json = {"question": None, "messages": []}
        self._watchers: list[Callable[[], object]] = []
        self._messages: deque[Json] = deque(maxlen=_MOST_MESSAGES)
        self._numbers = itertools.count(1)
        self._answer: int | None = None
        self._answered = threading.Event()
        self._lock = threading.RLock()

    @property
    def parts(self) -> Json:
        return self._parts

    def post(self, **parts: Any) -> None:
        """Replace some parts, all at once."""
        with self._lock:
            self._parts = self._parts | parts
            for watcher in self._watchers:
                watcher()

    def say(self, text: str) -> None:
        """Add a line to the log."""
        with self._lock:
            self._messages.append({"time": f"{datetime.now():%H:%M:%S}", "text": text})
            self.post(messages=list(self._messages))

    @contextmanager
    def watched(self, watcher: Callable[[], object]) -> Iterator[None]:
        """Call `watcher`, which must not block, after each change."""
        with self._lock:
            self._watchers.append(watcher)
        try:
            yield
        finally:
            with self._lock:
                self._watchers.remove(watcher)

    def ask(self, question: Json, overtaken: Callable[[], bool]) -> int | None:
        """Wait for the index of one of a question's `options`. None if it is declined or overtaken."""
        if overtaken():
            return None
        with self._lock:
            self._answered.clear()
            self.post(question=question | {"id": next(self._numbers)})
        try:
            while not overtaken():
                if self._answered.wait(_POLL_S):
                    return None if overtaken() else self._answer
            return None
        finally:
            self.post(question=None)

    def answer(self, question_id: int, choice: int | None) -> None:
        """Answer a question by its id, so that a page which is behind cannot confirm a route it never saw."""
        with self._lock:
            question = self._parts["question"]
            if not question or question["id"] != question_id:
                return
            if choice is None or choice in range(len(question["options"])):
                self._answer = choice
                self.post(question=None)
                self._answered.set()
