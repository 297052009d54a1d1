"""A radio that drops, repeats and delays packets."""

import heapq
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from waysay.vehicle.mavlink.link import Message


@dataclass
class Radio:
    """The faults of a link, which apply to each packet in each direction."""

    loss: float = 0
    repeats: float = 0
    #: Each packet is delayed by up to this, so some overtake others.
    delay_s: float = 0
    seed: int = 0
    #: While this is set, nothing passes.
    cut: bool = False
    #: The link is cut at the first packet of which this is true.
    cut_when: Callable[[Message], bool] | None = None
    _on_the_way: list[tuple[float, int, Callable[[Message], None], Message]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._random = random.Random(self.seed)
        self._count = 0

    def carry(self, message: Message, deliver: Callable[[Message], None]) -> None:
        if self.cut_when and self.cut_when(message):
            self.cut, self.cut_when = True, None
        if self.cut or self._random.random() < self.loss:
            return
        for _ in range(1 + (self._random.random() < self.repeats)):
            self._count += 1
            due_at = time.monotonic() + self._random.random() * self.delay_s
            heapq.heappush(self._on_the_way, (due_at, self._count, deliver, message))

    def tick(self) -> None:
        """Deliver the packets whose time has come."""
        while self._on_the_way and self._on_the_way[0][0] <= time.monotonic():
            *_, deliver, message = heapq.heappop(self._on_the_way)
            deliver(message)

    @property
    def idle(self) -> bool:
        return not self._on_the_way
