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

    dictionary: Dictionary | None
    """None stands for the built-in one, which is read only if a phrase is not in the store."""
    factors: SenseFactors

    kind = "readings"
    version = 3
    light = free = True
    cpu_batch = 256

    @classmethod
    def create(cls, factors: SenseFactors, own: Dictionary | None = None) -> "FindSenses":
        words = own and digest(own.words.lines)
        identity = {"index": _index_digest(), "words": words, "factors": astuple(factors)}
        return cls("wordnet", identity | versions("simplemma"), own, factors)

    def key(self, value: Phrase) -> str:
        return f"{value.language}|{value.target}|{value.text}"

    def compute(self, model: None, batch: Sequence[Phrase]) -> list[bytes]:
        results = []
        for phrase in batch:
            dictionary = self.dictionary or Dictionary(index.words(phrase.language), phrase.language, self.factors)
            meanings, clues = dictionary.look_up(phrase)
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
def _index_digest() -> str:
    return digest(
        [file_digest(index.file_of(part)) for part in (index.SYNSETS, *(f"words/{x}" for x in index.LANGUAGES))]
    )
