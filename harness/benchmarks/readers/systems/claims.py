"""What a system's file says of one item, before that is checked against the benchmark."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from harness.benchmarks.benchmark import LanguageSet
from harness.common.errors import BadInput
from harness.common.text import language_code, languages_in

_ITEM_NUMBER = re.compile(r"(?:q[_-]?)?(\d{1,9})(?:\.0)?", re.IGNORECASE)
_OFFICIAL_NAME = re.compile(r"(?:predictions?|scores?)\.([a-z]{2,3}(?:[_-]\w+)?)\.\w+", re.IGNORECASE)


@dataclass
class Claim:
    """Without a number or a phrase, a claim is about the item that stands at its place in the file."""

    place: str
    language: str
    number: int | None = None
    phrase: str | None = None
    target: str | None = None
    cells: list[Any] = field(default_factory=list)
    """Pictures' names, best first; or a number for each candidate, in the benchmark's order."""
    scores: dict[str, float] = field(default_factory=dict)
    """By picture; higher is better."""
    ranks: dict[str, float] = field(default_factory=dict)
    numbers_are: str | None = None
    """`score`, `distance` or `rank`, where the file says so."""


@dataclass(frozen=True)
class Vocabulary:
    """What the benchmark tells a reader about the words in a system's file."""

    sets: Mapping[str, LanguageSet]

    @cached_property
    def pictures(self) -> set[str]:
        return {name for subset in self.sets.values() for item in subset.whole for name in item.candidates}

    @cached_property
    def picture_stems(self) -> set[str]:
        return {PurePosixPath(name).stem for name in self.pictures}

    def is_item_count(self, count: int) -> bool:
        return any(count in (len(subset.items), len(subset.whole)) for subset in self.sets.values())

    def language_of(self, name: str) -> str:
        """For a file or an object that does not state one inside."""
        file = PurePosixPath(name.replace("\\", "/"))
        if official := _OFFICIAL_NAME.fullmatch(file.name):
            with suppress(BadInput):
                return language_code(official[1])
        found = languages_in(file.stem, self.sets) or list(self.sets)
        if len(found) > 1:
            raise BadInput(
                f"{name} does not say its language, and could be for {' or '.join(found)}; "
                f"name it as in prediction.{found[0]}.txt, add a column or key for it, or give -l"
            )
        return found[0]


def is_blank(cell: Any) -> bool:
    """Whether a cell is empty, as text, JSON or pandas has it."""
    return cell is None or (isinstance(cell, str) and not cell) or (isinstance(cell, float) and math.isnan(cell))


def as_number(cell: Any) -> float | None:
    """None for a text that is no number."""
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-") if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError):
        return None


def checked_number(place: str, cell: Any) -> float:
    """An infinity is a score: it rules a picture out, or in."""
    number = as_number(cell)
    if number is None or math.isnan(number):
        raise BadInput(f"{place}: the score '{cell}' is no number; write -inf to rule a picture out")
    return number


def item_number(cell: Any) -> int | None:
    """From `7`, or from a query's id such as `q7`."""
    match = _ITEM_NUMBER.fullmatch(str(cell))
    return int(match[1]) if match else None
