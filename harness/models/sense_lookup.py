"""The `wordnet` dictionary's readings, through the store, so that a repeated run loads no word list."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache

from harness.common.text import digest
from harness.compute.store.digests import file_digest
from harness.compute.task import Task, versions
from translators import Phrase, Reading
from translators.wordnet import index
from translators.wordnet.senses import Dictionary, SenseFactors


@dataclass(frozen=True)
class FindSenses(Task[Phrase]):
    """Looks phrases up in the dictionary."""

    dictionary: Dictionary | None
    """None stands for the built-in one, which is read only if a phrase is not in the store."""
    weights: SenseFactors

    kind = "readings"
    version = 1
    light = free = True
    cpu_batch = 256

    @classmethod
    def create(cls, weights: SenseFactors, own: Dictionary | None = None) -> "FindSenses":
        words = own and digest(own.words.lines)
        identity = {"index": _index_digest(), "words": words, "weights": astuple(weights)}
        return cls("wordnet", identity | versions("simplemma"), own, weights)

    def key(self, value: Phrase) -> str:
        return f"{value.language}|{value.target}|{value.text}"

    def compute(self, model: None, batch: Sequence[Phrase]) -> list[bytes]:
        found = (
            (self.dictionary or Dictionary(index.words(phrase.language), phrase.language, self.weights)).readings(
                phrase
            )
            for phrase in batch
        )
        return [json.dumps(list(map(astuple, readings))).encode() for readings in found]

    def read(self, result: bytes) -> list[Reading]:
        return [
            Reading(text, language, weight, target, origin, tuple(flags), sense)
            for text, language, weight, target, origin, flags, sense in json.loads(result)
        ]


@cache
def _index_digest() -> str:
    return digest(
        [file_digest(index.file_of(part)) for part in (index.SYNSETS, *(f"words/{x}" for x in index.LANGUAGES))]
    )
