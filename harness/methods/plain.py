"""The weighted readings' cosines, as any steps change them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Literal

import numpy as np

from harness.methods.context import Context
from harness.methods.options import Temperature
from harness.methods.protocol import Method, Needs, Query, Question, Vectors
from harness.models.tuning import seen_in_tuning
from translators import Reading


def soft_maximum(scores: Vectors, weights: Vectors, temperature: float) -> Vectors:
    """Of each column: a picture leans on the rows that suit it. The weights sum to 1."""
    top = scores.max(axis=0)
    return np.asarray(top + temperature * np.log((weights @ np.exp((scores - top) / temperature)).clip(1e-300)))


@dataclass(kw_only=True)
class Plain:
    """The readings' cosines, pooled."""

    pool: Annotated[Literal["mean", "max", "lse"], "mean, max or lse (a soft maximum); any method takes it"] = "mean"
    temperature: Annotated[Temperature, "of lse"] = 0.04

    def __post_init__(self) -> None:
        self.steps: Sequence[Method] = ()

    @property
    def seen(self) -> frozenset[str]:
        return seen_in_tuning() if self.pool == "lse" else frozenset()

    def needs(self, question: Question) -> Needs:
        yield from question.readings

    def score(self, question: Question, context: Context) -> Vectors:
        if self.steps:
            queries = self._queries(question, context)
            scores, weights = np.array([q.scores for q in queries]), np.array([q.weight for q in queries])
        else:
            scores, weights = context.remember("plain", lambda: _cosines(question.readings, context))
        if len(scores) == 1:
            return np.asarray(scores[0])
        if self.pool == "max":
            return np.asarray(scores.max(axis=0))
        return weights @ scores if self.pool == "mean" else soft_maximum(scores, weights, self.temperature)

    def _queries(self, question: Question, context: Context) -> list[Query]:
        context.corrections = tuple(step for step in self.steps if hasattr(step, "correct"))
        queries = queries_of(question.readings, context.texts(question.readings), context)
        for step in self.steps:
            if hasattr(step, "refine"):
                queries = step.refine(question, context, queries)
        return queries


def _cosines(readings: Sequence[Reading], context: Context) -> tuple[Vectors, Vectors]:
    return context.cosines(readings), np.array([reading.weight for reading in readings])


def queries_of(readings: Sequence[Reading], vectors: Vectors, context: Context) -> list[Query]:
    """Given the vector that stands for each reading."""
    queries: list[Query] = []
    for language, group in groupby(readings, lambda reading: reading.language):
        own = list(group)
        match = context.match(vectors[len(queries) : len(queries) + len(own)], language)
        queries += [Query(r, r.weight, match.vectors[n], match.scores[n]) for n, r in enumerate(own)]
    return queries
