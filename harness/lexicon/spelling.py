"""Finding a text however it was typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Generic, TypeVar

Value = TypeVar("Value")

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`\u2032", "'"))
_ARABIC_LETTERS = str.maketrans("يىكةەہ", "ییکههه")
# Only where a mark is an accent or a vowel sign that writers leave out. In Indic scripts it is part of the word.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]")
_ACCENT_AS_APOSTROPHE = re.compile(r"(?<=[aeiou])'(?!\w)")
_NO_ASCII_LETTER = re.compile("[^a-z0-9]+")
_GAPS = re.compile(r"[\s\u200c\u200d]+")


def fold(text: str) -> str:
    """Returns one form for case, accents, vowel marks, apostrophes, digit scripts, Arabic letters and half-spaces."""
    if not text.isascii():
        text = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text.translate(_APOSTROPHES)))
        text = re.sub(r"\d", lambda digit: str(unicodedata.digit(digit[0])), text.translate(_ARABIC_LETTERS))
    return _GAPS.sub(" ", _ACCENT_AS_APOSTROPHE.sub("", text.casefold().replace("`", "'"))).strip()


def letters(text: str) -> str:
    """Returns the folded text without spaces and punctuation."""
    if text.isascii():
        # This is quicker, and a table may have a heading for each of many thousand pictures.
        return _NO_ASCII_LETTER.sub("", text.lower())
    return "".join(character for character in fold(text) if unicodedata.category(character)[0] in "LMN")


def _accented(text: str) -> str:
    """Returns the folded text, but keeps an accent apart from a bare letter: papà and papa' are not papa."""
    marked = re.sub("[\u0300\u0301]", "'", unicodedata.normalize("NFD", text.translate(_APOSTROPHES)))
    return fold(marked.replace("'", "^"))


class Ambiguous(LookupError):
    """Several different entries fit a spelling."""


class Spellings(Generic[Value]):
    """A look-up that takes the nearest spelling: the same, else with the same accents, else folded."""

    def __init__(self, entries: Mapping[str, Value]) -> None:
        self.entries = entries

    def get(self, text: str) -> Value | None:
        """Returns the value of the nearest spelling. It raises `Ambiguous` where several that differ are as near."""
        if text in self.entries:
            return self.entries[text]
        alike = self._folded.get(fold(text).replace(" ", ""), [])
        for form in (_accented, fold):
            alike = [spelling for spelling in alike if form(spelling) == form(text)] or alike
        if any(self.entries[spelling] != self.entries[alike[0]] for spelling in alike):
            raise Ambiguous(f"'{text}' could be '{alike[0]}' or '{alike[-1]}'; add it as it is spelt here")
        return self.entries[alike[0]] if alike else None

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for spelling in self.entries:
            found[fold(spelling).replace(" ", "")].append(spelling)
        return found
