"""Keeping one sense of a reading, as some published systems do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from encoders.quiet import quieten_transformers
from harness.common.text import Text
from harness.common.vectors import Vectors
from harness.compute.model_files import Model
from harness.compute.task import Task, versions
from harness.methods.context import Context
from harness.methods.protocol import Question, Setup, Work
from harness.methods.senses.finding import Candidate
from harness.methods.senses.sense import content_words, stems
from translators import Reading

Found = list[tuple[Candidate, ...]]


class KeepAll:
    """The default, which leaves the choice to the pictures."""

    models: Sequence[Model] = ()

    def start(self, setup: Setup) -> str:
        """Returns its part of the fingerprint."""
        return type(self).__name__

    def choose(self, question: Question, context: Context, found: Found) -> Found:
        return found


class ByOverlap(KeepAll):
    """OPI's way: of the senses that hold every context word, the one with the fewest words lends its near names."""

    def choose(self, question: Question, context: Context, found: Found) -> Found:
        return [self._one(reading, senses) for reading, senses in zip(question.readings, found, strict=True)]

    def _one(self, reading: Reading, senses: Sequence[Candidate]) -> tuple[Candidate, ...]:
        fitting = []
        for one in senses:
            phrase = one.named or reading
            clues = stems(phrase.text) - stems(phrase.target or one.sense.names)
            words = f"{one.sense.definition} {one.sense.near_names} {one.sense.examples}"
            if clues and clues <= stems(words):
                text = Text(f"{phrase.text}, {one.sense.near_names or one.sense.definition}", one.sense.gloss.language)
                fitting.append(
                    (
                        len(set(content_words(words))),
                        Candidate(one.sense._replace(gloss=text), True, None, one.from_user),
                    )
                )
        return (min(fitting, key=lambda pair: pair[0])[1],) if fitting else ()


@dataclass(frozen=True)
class _EmbedSentences(Task[str]):
    folder: Path

    kind = "sentences"
    version = 1

    def load(self, device: str) -> Any:
        from encoders.sbert import load_sentence_encoder

        quieten_transformers()
        return load_sentence_encoder(self.folder, device)

    def compute(self, model: Any, batch: Sequence[str]) -> list[bytes]:
        vectors = model.encode(list(batch), normalize_embeddings=True, show_progress_bar=False)
        return [row.astype("<f4").tobytes() for row in vectors]

    def read(self, result: bytes) -> Vectors:
        return np.frombuffer(result, "<f4").astype(np.float64)


class BySentenceEncoder(KeepAll):
    """SRC-Beijing's way: the definition that is nearest to the reading."""

    def __init__(self, location: str) -> None:
        self.models = [Model.parse(location)]

    def start(self, setup: Setup) -> str:
        snapshot = setup.snapshot(self.models[0])
        identity = {"revision": snapshot.revision, **versions("sentence-transformers", "transformers")}
        self._task = _EmbedSentences(self.models[0].location, identity, snapshot.folder)
        return snapshot.signature

    def choose(self, question: Question, context: Context, found: Found) -> Found:
        pairs = list(zip(question.readings, found, strict=True))
        texts = [
            text for r, senses in pairs if len(senses) > 1 for text in (r.text, *(c.sense.definition for c in senses))
        ]
        vector = dict(zip(texts, context.results(Work(self._task, texts)), strict=True))
        return [
            (max(senses, key=lambda one: vector[one.sense.definition] @ vector[reading.text]),)
            if len(senses) > 1
            else senses
            for reading, senses in pairs
        ]


def chooser_for(name: str | None) -> KeepAll:
    """From the option chooser=."""
    return KeepAll() if name is None else ByOverlap() if name == "overlap" else BySentenceEncoder(name)
