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
from translators.wordnet.senses import Dictionary, Entry, Meaning, SenseFactors


@dataclass(frozen=True)
class FindSenses(Task[Phrase]):
    """Looks phrases up in the dictionary."""

    language: str
    factors: SenseFactors
    own: index.Words | None
    """The user's wordnet. The built-in one is read only if a phrase is not in the store."""

    kind = "readings"
    version = 4
    light = free = True
    cpu_batch = 256

    @classmethod
    def create(cls, language: str, factors: SenseFactors | None = None, own: index.Words | None = None) -> "FindSenses":
        factors = factors or SenseFactors()
        words = digest(own.lines) if own else _file_digest(index.part_of(language))
        identity = {"language": language, "words": words, "synsets": _file_digest(index.SYNSETS)}
        return cls(
            "wordnet",
            identity | {"factors": astuple(factors)} | versions("simplemma", "icu4py"),
            language,
            factors,
            own,
        )

    def load(self, device: str) -> Dictionary:
        return Dictionary(self.own or index.words(self.language), self.language, self.factors)

    def key(self, value: Phrase) -> str:
        return f"{value.language}|{value.target}|{value.text}"

    def compute(self, model: Dictionary, batch: Sequence[Phrase]) -> list[bytes]:
        results = []
        for meanings, clues in map(model.look_up, batch):
            results.append(json.dumps([[(astuple(reading), text) for reading, text in meanings], clues]).encode())
        return results

    def read(self, result: bytes) -> Entry:
        meanings, clues = json.loads(result)
        readings = [
            Reading(text, language, weight, target, origin, tuple(flags), sense)
            for (text, language, weight, target, origin, flags, sense), _ in meanings
        ]
        return Entry([Meaning(reading, text) for reading, (_, text) in zip(readings, meanings, strict=True)], clues)


@cache
def _file_digest(part: str) -> str:
    return file_digest(index.file_of(part))
