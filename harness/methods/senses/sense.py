"""A dictionary's sense, and the words by which it fits a phrase."""

import re
from functools import lru_cache
from typing import NamedTuple

from harness.common.text import Text
from translators.words import words_of

_POSSESSIVE = re.compile(r"(?<=\w)['’ʼ´`]s\b")
_ELIDED = re.compile(r"\b(?:[dl]|d[ae]ll|[an]e?ll|sull|un|qu)['’](?=\w)")
_FUNCTION_WORDS = frozenset(re.findall(r"\w+", "a an and as at by for from in of on or the to with"))


class Sense(NamedTuple):
    """One meaning of a word."""

    gloss: Text
    """What is embedded."""
    related: str
    """Words that mark a phrase as being about it."""
    definition: str = ""
    near_names: str = ""
    """Its synonyms, and those of its parents and parts."""
    examples: str = ""
    names: str = ""
    """Its synonyms, between commas."""
    synset: str | None = None
    """Its WordNet 3.0 id."""


def content_words(text: str) -> list[str]:
    """In lower case, without articles, prepositions and possessives."""
    bare = _ELIDED.sub("", _POSSESSIVE.sub("", text.casefold()))
    return [word for word in words_of(bare) if word not in _FUNCTION_WORDS]


@lru_cache(maxsize=100_000)
def stems(text: str) -> frozenset[str]:
    """Five letters are crude, and serve any language that inflects at the end."""
    return frozenset(filter(None, (word[:5].rstrip("s") for word in content_words(text))))
