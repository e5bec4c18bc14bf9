"""Asking a chat model, as work for the store."""

import base64
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from encoders.quiet import quieten_transformers
from harness.compute.servers import Server, as_they_arrive
from harness.compute.task import SERVER, Call, Task
from translators import ENGLISH
from translators.endpoint import Endpoint
from translators.local_chat import LocalChat
from translators.replies import Reply


class ShownPicture(Protocol):
    """A picture without its name."""

    @property
    def digest(self) -> str: ...

    def pixels(self, prepare: Callable[[Any], Any]) -> Any: ...


@dataclass(frozen=True)
class Turn:
    """One request: what the user says, in texts and pictures."""

    parts: tuple[str | ShownPicture, ...]
    max_tokens: int
    side: int = 0
    """The longest side of a picture at most, in pixels."""
    source_language: str | None = None
    """For TranslateGemma, whose template takes the languages as fields."""

    @property
    def pictures(self) -> list[ShownPicture]:
        return [part for part in self.parts if not isinstance(part, str)]

    @property
    def languages(self) -> dict[str, str]:
        return {"source_lang_code": self.source_language, "target_lang_code": ENGLISH} if self.source_language else {}

    def content(self, as_part: Callable[[Any], dict[str, Any]]) -> str | list[dict[str, Any]]:
        """As chat templates and servers take it. `as_part` gets each picture as a Pillow image."""
        if not self.pictures and not self.source_language:
            return "".join(map(str, self.parts))
        return [
            {"type": "text", **self.languages, "text": part}
            if isinstance(part, str)
            else as_part(part.pixels(self._shrunk))
            for part in self.parts
        ]

    def _shrunk(self, image: Any) -> Any:
        image.thumbnail((self.side, self.side))
        image.info.clear()
        return image


@dataclass(frozen=True)
class Ask(Task[Turn]):
    """One reply to each turn."""

    kind = "calls"
    version = 2
    cpu_batch = gpu_batch = 1

    def key(self, value: Turn) -> str:
        parts = [part if isinstance(part, str) else [part.digest] for part in value.parts]
        return json.dumps([parts, value.max_tokens, value.side, value.source_language])

    def read(self, result: bytes) -> Reply:
        return Reply(*json.loads(result))

    def is_final(self, result: bytes) -> bool:
        return self.read(result).problem is None

    def call(self, result: bytes) -> Call:
        reply = self.read(result)
        return Call(reply.tokens_in, reply.tokens_out)


def _packed(reply: Reply) -> bytes:
    return json.dumps(reply).encode()


@dataclass(frozen=True)
class AskTextModel(Ask):
    """A model without eyes that transformers runs here."""

    folder: Path
    precision: str

    def load(self, device: str) -> LocalChat:
        from transformers import AutoModelForCausalLM

        from encoders.loading import load_tokenizer, load_whole
        from encoders.runtime import DTYPES

        quieten_transformers()
        model = load_whole(AutoModelForCausalLM, self.folder, dtype=DTYPES[self.precision])
        return LocalChat(model.to(device), load_tokenizer(self.folder))

    def compute(self, model: LocalChat, batch: Sequence[Turn]) -> list[bytes]:
        return [_packed(model.ask(turn.content(_local_picture), turn.max_tokens)) for turn in batch]


@dataclass(frozen=True)
class AskVisionModel(Ask):
    """A vision-language model that transformers runs here."""

    folder: Path
    precision: str

    def load(self, device: str) -> Any:
        from encoders.protocol import Weights
        from encoders.vlm import VisionLanguageModel

        quieten_transformers()
        return VisionLanguageModel(Weights(self.folder, device, self.precision))

    def compute(self, model: Any, batch: Sequence[Turn]) -> list[bytes]:
        return [_packed(self._reply(model, model.inputs(turn.content(_local_picture)), turn)) for turn in batch]

    def _reply(self, model: Any, inputs: Any, turn: Turn) -> Reply:
        return LocalChat(model.model, model.tokenizer).reply_to(inputs, turn.max_tokens)


@dataclass(frozen=True)
class AskYesOrNo(AskVisionModel):
    """The reply is the log odds of yes against no, or empty if the model was about to say neither."""

    kind = "yes-or-no calls"

    def _reply(self, model: Any, inputs: Any, turn: Turn) -> Reply:
        odds = model.log_odds(inputs)
        return Reply("" if odds is None else repr(odds), "stop", inputs["input_ids"].shape[1], 1)


@dataclass(frozen=True)
class AskServer(Ask):
    """A model behind an OpenAI-compatible address."""

    server: Server

    light = True
    survives_fork = False
    # Each reply is paid for.
    save_every_seconds = 0

    def load(self, device: str) -> Endpoint:
        return self.server.connect()

    def batches(self, model: Endpoint, inputs: Sequence[Turn], size: int) -> Iterator[tuple[list[Turn], list[Any]]]:
        """The requests are sent from here, so that a slow one holds up no other."""

        def ask(turn: Turn) -> Reply:
            return model.ask(turn.content(_sent_picture), turn.max_tokens, turn.languages)

        for replies in as_they_arrive(ask, inputs, self.server.concurrency):
            yield list(replies), list(replies.values())

    def compute(self, model: Endpoint, batch: Sequence[Reply]) -> list[bytes]:
        return list(map(_packed, batch))

    def hardware(self, device: str) -> str:
        return SERVER


def _local_picture(image: Any) -> dict[str, Any]:
    return {"type": "image", "image": image}


def _sent_picture(image: Any) -> dict[str, Any]:
    image.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    address = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": address}}
