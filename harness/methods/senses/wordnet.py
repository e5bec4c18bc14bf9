"""WordNet's definitions as senses. Look-ups go through the store, so a repeated run does not load the index."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness.common.text import Text
from harness.compute.task import Task
from harness.methods.senses.sense import Sense
from translators import ENGLISH
from translators.wordnet import english, index

_MOST_SYNONYMS = 4


@dataclass(frozen=True)
class LookUp(Task[str]):
    """The senses of an English word, or the one sense that a synset's id names."""

    kind = "senses"
    version = 2
    light = free = True
    cpu_batch = 256

    def compute(self, model: None, batch: Sequence[str]) -> list[bytes]:
        return [json.dumps(list(map(_describe, _synsets(word)))).encode() for word in batch]

    def read(self, result: bytes) -> list[Sense]:
        return [Sense(Text(gloss, ENGLISH), *rest) for gloss, *rest in json.loads(result)]


WORDNET = LookUp("WordNet", {"wordnet": "3.0"})


def _synsets(word: str) -> list[str]:
    if word[:8].isdecimal() and index.has_synset(word):
        return [word]
    # Pictures show things, so other parts of speech count only where there is no noun.
    return english.synsets(word, "n") or english.synsets(word)


def _names(synsets: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for synset in synsets for name in english.definition(synset).names))


def _describe(synset: str) -> list[str]:
    """The fields of a Sense."""
    own = english.definition(synset)
    synonyms = ", ".join(own.names[:_MOST_SYNONYMS])
    kind = f" ({_names(own.parents)[0]})" if own.parents else ""
    related = " ".join([*sorted(_names([synset, *english.ancestors(synset), *own.wholes])), own.text])
    near = ", ".join(_names([synset, *own.parents, *own.parts]))
    return [f"{synonyms}{kind}: {own.text}", related, own.text, near, own.examples, synonyms, synset]
