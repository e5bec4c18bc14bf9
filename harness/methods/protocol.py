"""What a method is given, and what it may define. The built-in ones have nothing more."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NewType, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.common.text import Text
from harness.compute.model_files import Model, Snapshot
from harness.compute.task import Task
from harness.pictures.picture import Picture
from translators import ENGLISH, Phrase, Reading

if TYPE_CHECKING:
    from harness.methods.context import Context

Vectors = NDArray[np.float64]
Handle = NewType("Handle", str)
"""The digest of a picture's bytes."""


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)).clip(1e-12))


class Question(NamedTuple):
    """All that a method may know of an item: no gold, no file name and no other item."""

    phrase: str
    language: str
    target: str | None
    readings: tuple[Reading, ...]
    pictures: tuple[Handle, ...]
    """Each distinct candidate once, sorted, so that their order in the benchmark cannot count."""

    @property
    def source(self) -> Phrase:
        return Phrase(self.phrase, self.language, self.target)


def leading(readings: Sequence[Reading], count: int) -> list[Reading]:
    """The heaviest distinct ones; the English ones alone, if there are any."""
    english = [reading for reading in readings if reading.language == ENGLISH]
    found: dict[str, Reading] = {}
    for reading in sorted(english or readings, key=lambda reading: -reading.weight):
        found.setdefault(reading.text, reading)
    return list(found.values())[:count]


class Work(NamedTuple):
    """Inputs for some model or look-up other than the encoder."""

    task: Task[Any]
    inputs: Sequence[Any]


Need = Text | Reading | Picture | Work
Needs = Generator[Need, Any, None]
"""Yielding a `Work` returns its results."""


class Match(NamedTuple):
    """Texts of one language against a question's pictures, a row each."""

    language: str
    vectors: Vectors
    scores: Vectors


class Query(NamedTuple):
    """One reading on its way to the pool."""

    reading: Reading
    weight: float
    vector: Vectors
    scores: Vectors


@dataclass(frozen=True)
class Setup:
    cache: Path
    precision: str
    snapshot: Callable[[Model], Snapshot]
    """Finds a model's files, and downloads them if need be."""


class Scorer(Protocol):
    def score(self, question: Question, context: "Context") -> ArrayLike:
        """A score for each of `question.pictures`; higher is better."""


class Step(Protocol):
    """Changes the plain method from within. One of the two is enough."""

    def refine(self, question: Question, context: "Context", queries: list[Query]) -> list[Query]: ...

    def correct(self, question: Question, context: "Context", match: Match) -> Match:
        """Applies to all that goes through `context.match`, for any step."""


class Wrapper(Protocol):
    def rescore(self, question: Question, context: "Context", scores: Vectors) -> ArrayLike:
        """Takes the finished scores of the methods beside it, after any ensemble of encoders."""


Method = Any
"""A Scorer, a Step or a Wrapper. Its constructor's keywords are its options. It may also have:

needs(question)  what it will ask the context for, so that each model loads once
needs_in(lang)   texts that it needs once for each language of the texts beside it
start(setup)     called once before any question
models           the models that it will download
fingerprint      what decides its scores besides its options; read after `start`
seen             marks of the phrases that it was tuned on
stage            steps run in this order; the default is 50
cells            names of translator, encoder and method, for `context.cell`; they replace -t and -e
uses_encoder     False if it brings its own model, and so gives one row for all of -e; so too uses_readings and -t
repeatable       False if the same inputs may give other scores; their digest then joins the signature
"""
