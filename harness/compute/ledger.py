"""What each result of a run cost when it was computed, be that now or long ago."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from harness.compute.store.shards import Stored
from harness.compute.task import Call, Task, Work


class Cost(BaseModel, frozen=True):
    """What some work takes with an empty store. None is not known."""

    seconds: float | None = None
    """The time of model work, without loading the models."""
    hardware: list[str] = []
    weights_bytes: int | None = None
    calls: int = 0
    """To chat models."""
    tokens_in: int | None = 0
    tokens_out: int | None = 0


class _Entry(NamedTuple):
    seconds: float
    hardware: str
    call: Call | None


_ELSEWHERE = _Entry(math.nan, "", None)
"""Such as a vector that the user brought."""


class Ledger:
    """By task and key."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[str, _Entry]] = defaultdict(dict)

    def record(self, task: Task[Any], results: Mapping[str, Stored]) -> None:
        if not task.free:
            self._entries[task.name] |= {
                key: _Entry(stored.seconds, stored.hardware, task.call(stored.value)) for key, stored in results.items()
            }

    def cost(self, works: Iterable[Work]) -> Cost:
        """An input counts once, however often it is asked for."""
        keys: dict[str, set[str]] = defaultdict(set)
        for task, inputs in works:
            if not task.free:
                keys[task.name].update(map(task.key, inputs))
        entries = [self._entries[name].get(key, _ELSEWHERE) for name, own in keys.items() for key in own]
        seconds = math.fsum(entry.seconds for entry in entries)
        calls = [entry.call for entry in entries if entry.call]
        return Cost(
            seconds=None if math.isnan(seconds) else round(seconds, 4),
            hardware=sorted({entry.hardware for entry in entries} - {""}),
            calls=len(calls),
            tokens_in=total(call.tokens_in for call in calls),
            tokens_out=total(call.tokens_out for call in calls),
        )


def total(counts: Iterable[int | None]) -> int | None:
    """Not known, if any of them is not."""
    counts = list(counts)
    return None if None in counts else sum(count or 0 for count in counts)
