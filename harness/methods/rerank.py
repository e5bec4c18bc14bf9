"""A vision-language model takes a second look at the best few candidates."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from harness.common.errors import BadInput, Failure
from harness.common.vectors import Vectors
from harness.compute.model_files import Model
from harness.compute.servers import Server
from harness.compute.task import versions
from harness.methods.context import Context
from harness.methods.judging import Judge, LocalJudge, ServedJudge
from harness.methods.options import Count, Share
from harness.methods.protocol import Question, Setup, Work, Wrapper, leading
from harness.pictures.picture import DECODING_VERSION
from harness.runs.ranking import z_scores


@dataclass
class Rerank(Wrapper):
    """Has the vision-language model MODEL judge the best candidates of the methods beside it, each alone."""

    model: str
    _: KW_ONLY
    top: Annotated[Count, "candidates that it looks at"] = 5
    share: Annotated[Share, "of its judgement among those; the earlier scores have the rest, and settle ties"] = 1.0
    readings: Annotated[int, Field(ge=0, le=20), "how many of the heaviest it is told"] = 3
    side: Annotated[int, Field(ge=16, le=4096), "of a picture at most, in pixels"] = 512
    url: Annotated[str | None, "of an OpenAI-compatible server that runs MODEL"] = None
    revision: Annotated[str | None, "names what that server runs, if it does not say"] = None

    def __post_init__(self) -> None:
        if self.revision and not self.url:
            raise BadInput("revision= names what an endpoint serves; for a hub model write rerank:ID@REVISION")
        self._server = Server(self.url, self.model, self.revision) if self.url else None
        self.models = [] if self.url else [Model.parse(self.model)]
        self.repeatable = not self.url

    def start(self, setup: Setup) -> None:
        identity: dict[str, object] = {"decoding": DECODING_VERSION}
        if self._server:
            identity |= {"url": self.url, "model": self.model, "served": self._server.served(setup.cache)}
            self._judge: Judge = ServedJudge(self.model, identity, self.side, self._server)
        else:
            snapshot = setup.snapshot(self.models[0])
            identity |= {"revision": snapshot.revision, "precision": setup.precision, **versions("transformers")}
            self._judge = LocalJudge(self.models[0].location, identity, self.side, snapshot.folder, setup.precision)
        self.fingerprint = self._judge.name

    def rescore(self, question: Question, context: Context, scores: Vectors) -> Vectors:
        # All that tie with the last of the best are looked at too, so that no tie favours anyone.
        best = np.flatnonzero(scores >= np.sort(scores)[::-1][: self.top][-1])
        about = self._about(question)
        looks = [(about, context.content(question.pictures[number])) for number in best]
        answers = context.results(Work(self._judge, looks))
        if unread := [answer for answer in answers if isinstance(answer, str)]:
            raise Failure(f"{self.model}'s answer on '{question.phrase}' cannot be read: {unread[0]}")
        mixed = self.share * z_scores(answers) + (1 - self.share) * z_scores(scores[best])
        _, places = np.unique(np.column_stack([mixed, scores[best]]), axis=0, return_inverse=True)
        context.show(f"rerank's judgements, best first: {', '.join(f'{answers[n]:.3g}' for n in np.argsort(-places))}")
        scores[best] = scores[best].min() + (scores.std() or 1) * (1 + places)
        return scores

    def _about(self, question: Question) -> str:
        from langcodes import Language

        text = f'Consider the {Language.get(question.language).display_name()} phrase "{question.phrase}".'
        if question.target:
            text += f' The thing that is meant is "{question.target}"; the rest of the phrase hints at its sense.'
        others = [reading for reading in question.readings if reading.text != question.phrase]
        if meanings := [f'"{reading.text}"' for reading in leading(others, self.readings)]:
            text += f" It may mean {' or '.join(meanings)}."
        return text
