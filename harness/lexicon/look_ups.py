"""The lexicon's look-ups as work for the store, so that a repeated run loads no word list."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache
from itertools import starmap
from typing import Any, Self

from harness.core.phrases import Phrase
from harness.core.text import digest
from harness.engine.store.digests import file_digest
from harness.engine.task import Task, versions
from harness.lexicon import english, index
from harness.lexicon.context import EnglishWord
from harness.lexicon.dictionary import Dictionary, Entry, Hint, Meaning, SenseFactors
from harness.lexicon.sense import Sense


@dataclass(frozen=True)
class _PhraseLookUp(Task[Phrase]):
    """Looks phrases of one language up in the dictionary."""

    language: str
    factors: SenseFactors
    user_words: index.Words | None
    """The user's wordnet. The built-in one is read only if a phrase is not in the store."""

    version = 10
    light = free = True
    cpu_batch = 256

    @classmethod
    def create(cls, language: str, factors: SenseFactors | None = None, user_words: index.Words | None = None) -> Self:
        """Returns the task for one of `index.LANGUAGES`, or for the language of the user's words."""
        factors = factors or SenseFactors()
        identity = {
            "language": language,
            "words": digest(user_words.lines) if user_words else _file_digest(index.part_of(language)),
            "synsets": _file_digest(index.SYNSETS),
            "names": _file_digest(index.NAMES),
            "frequent words": _file_digest(index.FREQUENT_WORDS),
            **versions("simplemma", "icu4py", "jaconv"),
            "factors": astuple(factors),
        }
        return cls("wordnet", identity, language, factors, user_words)

    def load(self, device: str) -> Dictionary:
        return Dictionary(self.user_words or index.words(self.language), self.language, self.factors)

    def key(self, value: Phrase) -> str:
        return f"{value.language}|{value.target}|{value.text}"


@dataclass(frozen=True)
class FindMeanings(_PhraseLookUp):
    """Gives the meanings of each phrase's target word."""

    kind = "readings"

    def compute(self, model: Dictionary, batch: Sequence[Phrase]) -> list[bytes]:
        return [json.dumps(model.look_up(phrase.text, phrase.target)).encode() for phrase in batch]

    def read(self, result: bytes) -> Entry:
        meanings, clues, is_sentence = json.loads(result)
        return Entry([_meaning(*fields) for fields in meanings], clues, is_sentence)


@dataclass(frozen=True)
class FindHints(_PhraseLookUp):
    """Gives the dictionary's entries for the words of a phrase, to show to a chat model."""

    kind = "hints"

    def compute(self, model: Dictionary, batch: Sequence[Phrase]) -> list[bytes]:
        return [json.dumps(model.hints(phrase.text, phrase.target)).encode() for phrase in batch]

    def read(self, result: bytes) -> list[Hint]:
        return [Hint(*fields) for fields in json.loads(result)]


@dataclass(frozen=True)
class FindEnglishSenses(Task[str]):
    """Gives the senses of an English word, or the one sense that a synset's id names."""

    kind = "senses"
    version = 3
    light = free = True
    cpu_batch = 256

    def compute(self, model: None, batch: Sequence[str]) -> list[bytes]:
        return [json.dumps(english.senses(word)).encode() for word in batch]

    def read(self, result: bytes) -> list[Sense]:
        return list(map(_sense, json.loads(result)))


WORDNET = FindEnglishSenses("WordNet", {"wordnet": "3.0"})


def _meaning(sense: list[Any], name: str, weight: float, context: list[list[Any]]) -> Meaning:
    """Returns the record for the fields that JSON has turned into lists."""
    choices = [list(starmap(EnglishWord, translations)) for translations in context]
    return Meaning(_sense(sense), name, weight, choices)


def _sense(fields: list[Any]) -> Sense:
    sense = Sense(*fields)
    return sense._replace(names=tuple(sense.names))


@cache
def _file_digest(part: str) -> str:
    return file_digest(index.file_of(part))
