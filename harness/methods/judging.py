"""A vision-language model's judgement of one picture, as work for the store."""

import base64
import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from encoders.quiet import quieten_transformers
from harness.compute.servers import Server, side_by_side
from harness.compute.task import Task
from harness.methods.context import Content
from translators.endpoint import Endpoint

Look = tuple[str, Content]
_RATING = re.compile(
    r"\W*(?:(?:rating|score|answer)\W*)?(\d{1,3}(?:\.\d+)?)\s*(?:/ ?100|%|out of 100)?\W*", re.IGNORECASE
)


@dataclass(frozen=True)
class Judge(Task[Look]):
    """A result is a number, or the reason why the answer cannot be read."""

    side: int

    kind = "judgements"
    version = 1

    def key(self, value: Look) -> str:
        return f"{self.side}|{value[1].digest}|{value[0]}"

    def read(self, result: bytes) -> float | str:
        value: float | str = json.loads(result)
        return value

    def is_final(self, result: bytes) -> bool:
        return not isinstance(self.read(result), str)

    def image(self, content: Content) -> Any:
        def shrunk(image: Any) -> Any:
            image.thumbnail((self.side, self.side))
            image.info.clear()
            return image

        return content.pixels(shrunk)


@dataclass(frozen=True)
class LocalJudge(Judge):
    """Gives the log odds that a local model answers yes."""

    folder: Path
    precision: str

    cpu_batch = gpu_batch = 1

    def load(self, device: str) -> Any:
        from encoders.protocol import Weights
        from encoders.vlm import YesOrNo

        quieten_transformers()
        return YesOrNo(Weights(self.folder, device, self.precision))

    def compute(self, model: Any, batch: Sequence[Look]) -> list[bytes]:
        odds = (
            model.log_odds(f"{text} Does this picture show it? Answer yes or no.", self.image(c)) for text, c in batch
        )
        return [json.dumps("the model says neither yes nor no" if one is None else one).encode() for one in odds]


@dataclass(frozen=True)
class ServedJudge(Judge):
    """Not every server gives probabilities, so it is asked for a rating."""

    server: Server

    light = True
    cpu_batch = 4

    def load(self, device: str) -> Endpoint:
        return self.server.connect()

    def compute(self, model: Endpoint, batch: Sequence[Look]) -> list[bytes]:
        return side_by_side(lambda look: json.dumps(self._rating(model, *look)).encode(), batch)

    def _rating(self, model: Endpoint, text: str, content: Content) -> float | str:
        self.image(content).save(picture := io.BytesIO(), "JPEG", quality=90)
        address = f"data:image/jpeg;base64,{base64.b64encode(picture.getvalue()).decode()}"
        question = f"{text} How well does this picture show it? Answer with one number from 0 to 100, and nothing else."
        reply = model.ask(
            [{"type": "image_url", "image_url": {"url": address}}, {"type": "text", "text": question}], 32
        )
        match = _RATING.fullmatch(reply.answer.partition("\n")[0])
        if reply.problem or not match or float(match[1]) > 100 or reply.answer.startswith("-"):
            return reply.problem or f"'{reply.answer[:60]}' is no number from 0 to 100"
        return float(match[1])
