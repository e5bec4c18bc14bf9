"""A model behind an endpoint: its address, its key and what stands in for its revision."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from harness.common import trust
from harness.common.errors import BadInput
from harness.common.files import write_text
from harness.common.text import digest
from translators.endpoint import Endpoint

KEY_VARIABLE = "VWSD_API_KEY"
CONCURRENCY, MOST_CONCURRENCY = 4, 512
Asked = TypeVar("Asked")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Server:
    """A model at an OpenAI-compatible address."""

    url: str
    model: str
    revision: str | None = None
    concurrency: int = CONCURRENCY

    def __post_init__(self) -> None:
        trust.check_server(self.url)
        parts = urlsplit(self.url)
        if "@" in parts.netloc or parts.query:
            raise BadInput(f"url= goes into the run folder, so it takes no password or query; set {KEY_VARIABLE}")
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise BadInput(f"url= takes an address such as http://localhost:8000/v1, not '{self.url}'")

    def connect(self) -> Endpoint:
        return Endpoint(self.url, self.model, os.environ.get(KEY_VARIABLE))

    def served(self, cache: Path) -> str:
        """A server that is down has not changed its model, so its last answer holds."""
        if self.revision:
            return self.revision
        last = cache / "receipts" / f"{digest([self.url, self.model])}.json"
        try:
            served = digest(self.connect().served(), 12)
        except (ConnectionError, TimeoutError):
            if not last.is_file():
                raise
            return str(json.loads(last.read_bytes()))
        with suppress(OSError):
            write_text(last, json.dumps(served))
        return served


def as_they_arrive(
    ask: Callable[[Asked], Answer], questions: Iterable[Asked], concurrency: int
) -> Iterator[dict[Asked, Answer]]:
    """Keeps that many requests in flight. After an error it sends no more, and still hands over their answers."""
    waiting, errors = iter(questions), list[BaseException]()
    pool = ThreadPoolExecutor(concurrency)
    try:
        in_flight = {pool.submit(ask, question): question for question in islice(waiting, concurrency)}
        while in_flight:
            done = {future: in_flight.pop(future) for future in wait(in_flight, return_when=FIRST_COMPLETED).done}
            errors += filter(None, (future.exception() for future in done))
            if answers := {question: future.result() for future, question in done.items() if not future.exception()}:
                yield answers
            if not errors:
                in_flight |= {pool.submit(ask, question): question for question in islice(waiting, len(done))}
    finally:
        pool.shutdown(wait=False)
    if errors:
        raise errors[0]
