"""The `wordnet` dictionary's readings, through the store, so that a repeated run loads no word list."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

from harness.benchmarks.readers import tabular
from harness.common.errors import BadInput
from harness.common.text import digest, language_code, normalise
from harness.compute.store.digests import file_digest
from harness.compute.task import Task, versions
from translators import Phrase, Reading
from translators.wordnet import index, tab
from translators.wordnet.senses import Dictionary, SenseFactors

_MOST_UNKNOWN_SYNSETS = 0.1


@dataclass(frozen=True)
class FindSenses(Task[Phrase]):
    dictionary: Dictionary | None
    """None stands for the built-in one, which is read only if a phrase is not in the store."""
    weights: SenseFactors

    kind = "readings"
    light = free = True
    cpu_batch = 256

    @classmethod
    def create(cls, weights: SenseFactors, own: Dictionary | None = None) -> "FindSenses":
        words = own and digest(own.words.lines)
        identity = {"index": _index_digest(), "words": words, "weights": astuple(weights), "recipe": 1}
        return cls("wordnet", identity | versions("simplemma"), own, weights)

    def key(self, value: Phrase) -> str:
        return f"{value.language}|{value.target}|{value.text}"

    def load(self, device: str) -> None:
        return None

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
    return file_digest(index.FILE)


def read_wordnets(location: Path) -> dict[str, index.Words]:
    """By language, from a `.tab` file or from all those in and below a folder."""
    files = [location] if location.is_file() else [f for f in sorted(location.rglob("*.tab")) if f.name[0] != "."]
    if not files:
        raise BadInput(f"{location} holds no wordnet file such as wn-data-spa.tab")
    wordnets = defaultdict(list)
    for file in files:
        text = tabular.read_text(file)
        tabular.check_shape(str(file), text)
        try:
            language = language_code(tab.language_of(text) or file.stem.rpartition("-")[2])
        except BadInput:
            raise BadInput(f"{file} does not say its language; name it as in wn-data-spa.tab") from None
        wordnets[language].append(list(_known_lemmas(file, text, language)))
    return {language: index.Words.of(found) for language, found in wordnets.items()}


def _known_lemmas(file: Path, text: str, language: str) -> Iterator[tuple[str, str]]:
    try:
        pairs = list(tab.lemmas(str(file), text))
    except ValueError as error:
        raise BadInput(str(error)) from None
    if not pairs:
        raise BadInput(f"{file} holds no words: no row is of the kind 'lemma'")
    unknown = [synset for _, synset in pairs if not index.has_synset(synset)]
    if len(unknown) > _MOST_UNKNOWN_SYNSETS * len(pairs):
        raise BadInput(
            f"{file} is not keyed to WordNet 3.0, which lacks {len(unknown):,} of its synsets: {unknown[0]}, …"
        )
    return ((normalise(word, language), synset) for word, synset in pairs if index.has_synset(synset))
