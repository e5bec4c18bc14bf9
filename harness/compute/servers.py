"""A model behind an endpoint: its address, its key and what stands in for its revision."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from harness.common.errors import BadInput
from harness.common.files import write_text
from harness.common.text import digest
from translators.endpoint import Endpoint

KEY_VARIABLE = "VWSD_API_KEY"
Asked = TypeVar("Asked")


@dataclass(frozen=True)
class Server:
    """A model at an OpenAI-compatible address."""

    url: str
    model: str
    revision: str | None = None

    def __post_init__(self) -> None:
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


def side_by_side(ask: Callable[[Asked], bytes], batch: Sequence[Asked]) -> list[bytes]:
    """Sends a batch's requests at the same time."""
    with ThreadPoolExecutor(len(batch)) as pool:
        return list(pool.map(ask, batch))
