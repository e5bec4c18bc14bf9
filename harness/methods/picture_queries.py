"""Pictures as queries: what `retrieve` and `imagine` share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from harness.methods.context import Context
from harness.methods.protocol import Needs, Query, Question, Step
from harness.pictures.picture import Picture
from harness.runs.ranking import z_scores


class PictureQuery(NamedTuple):
    """The pictures for one reading or sense, each with its caption."""

    weight: float
    pictures: Mapping[Picture, str]


class PictureQueryStep(Step, ABC):
    """A step that adds each candidate's similarity to some other pictures."""

    share: float
    stage = 30

    @abstractmethod
    def picture_queries(self, question: Question, context: Context) -> list[PictureQuery]:
        """Only those that have pictures."""

    @abstractmethod
    def remark(self, question: Question, context: Context, pictures: Mapping[Picture, str]) -> None: ...

    def needs(self, question: Question, context: Context) -> Needs:
        for query in self.picture_queries(question, context):
            yield from query.pictures

    def refine(self, question: Question, context: Context, queries: list[Query]) -> list[Query]:
        found = self.picture_queries(question, context)
        self.remark(
            question,
            context,
            {picture: text for query in found for picture, text in query.pictures.items()},
        )
        if not found:
            context.idle(self)
            return queries
        nearest = np.array([context.products(context.pictures(query.pictures)).max(axis=0) for query in found])
        weights = np.array([query.weight for query in found])
        weights /= max(1, weights.sum())
        # Pictures lie much nearer to each other than to texts, so their cosines are brought to the texts' scale.
        pooled = sum(query.weight * query.scores for query in queries)
        evidence = (float(np.std(pooled)) or 1) * weights @ z_scores(nearest)
        kept = 1 - self.share * weights.sum()
        return [query._replace(scores=kept * query.scores + self.share * evidence) for query in queries]
