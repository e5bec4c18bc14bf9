"""Asking a chat model, as work for the store."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from encoders.quiet import quieten_transformers
from harness.compute.servers import Server, side_by_side
from harness.compute.task import Task
from translators.endpoint import Endpoint
from translators.local_chat import LocalChat
from translators.replies import Reply


@dataclass(frozen=True)
class Ask(Task[str]):
    """One reply to each question."""

    max_tokens: int

    kind = "answers"
    version = 1

    def key(self, value: str) -> str:
        return f"{self.max_tokens}|{value}"

    def compute(self, model: Any, batch: Sequence[str]) -> list[bytes]:
        return side_by_side(lambda text: json.dumps(model.ask(json.loads(text), self.max_tokens)).encode(), batch)

    def read(self, result: bytes) -> Reply:
        return Reply(*json.loads(result))

    def is_final(self, result: bytes) -> bool:
        return self.read(result).problem is None


@dataclass(frozen=True)
class AskLocal(Ask):
    """From a model that transformers runs here."""

    folder: Path
    precision: str

    cpu_batch = gpu_batch = 1

    def load(self, device: str) -> LocalChat:
        from transformers import AutoModelForCausalLM

        from encoders.loading import load_tokenizer, load_whole
        from encoders.runtime import DTYPES

        quieten_transformers()
        model = load_whole(AutoModelForCausalLM, self.folder, dtype=DTYPES[self.precision])
        return LocalChat(model.to(device), load_tokenizer(self.folder))


@dataclass(frozen=True)
class AskEndpoint(Ask):
    """From a server."""

    server: Server

    light = True
    cpu_batch = 4

    def load(self, device: str) -> Endpoint:
        return self.server.connect()
