"""Running a task's model in this process."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from harness.common.console import say
from harness.compute import devices
from harness.compute.task import Input, Task

# A killed run loses at most this much work, and the batch in hand.
_SAVE_EVERY_SECONDS = 5


class ModelSlot:
    """Holds one model at a time."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._loaded: tuple[Task[Any], Any] | None = None
        self._batch_limit = 0

    def load(self, task: Task[Input]) -> Any:
        if self._loaded is None or self._loaded[0] != task:
            self.release()
            device = devices.resolve(self._device) if task.portable else "cpu"
            task.prepare()
            self._loaded = (task, task.load(device))
            self._batch_limit = task.cpu_batch if device == "cpu" else task.gpu_batch
        return self._loaded[1]

    def release(self) -> None:
        if self._loaded:
            self._loaded = None
            devices.release_memory()

    def run(
        self,
        task: Task[Input],
        inputs: Sequence[Input],
        save: Callable[[dict[str, bytes]], None],
        advance: Callable[[int], None],
    ) -> dict[str, bytes]:
        model = self.load(task)
        results: dict[str, bytes] = {}
        unsaved: dict[str, bytes] = {}
        saved_at = time.monotonic()
        try:
            for values, batch in task.batches(model, inputs, self._batch_limit):
                done = dict(zip(map(task.key, values), self._compute(task, model, batch), strict=True))
                results |= done
                unsaved |= {key: result for key, result in done.items() if task.is_final(result)}
                advance(len(values))
                if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                    save(unsaved)
                    unsaved, saved_at = {}, time.monotonic()
        finally:
            save(unsaved)
        return results

    def _compute(self, task: Task[Input], model: Any, batch: list[Any]) -> list[bytes]:
        results: list[bytes] = []
        while rest := batch[len(results) : len(results) + self._batch_limit]:
            try:
                results += task.compute(model, rest)
                continue
            except (RuntimeError, MemoryError) as error:
                if len(rest) == 1 or not devices.is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback still holds the batch's tensors.
            self._batch_limit = len(rest) // 2
            devices.release_memory()
            say(f"Out of memory; going on with batches of {self._batch_limit}.", "yellow")
        return results
