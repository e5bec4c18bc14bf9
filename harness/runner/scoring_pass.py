"""Calling methods question by question, and fetching in batches what they ask for."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harness.common.errors import Failure
from harness.common.text import Text
from harness.methods.context import Context, Pending, Remarks
from harness.methods.protocol import Handle, Vectors, Work
from harness.models.encoding.embeddings import Embeddings
from harness.models.encoding.towers import DualEncoder
from harness.names.pipeline import ScorerChain
from harness.pictures.picture import Picture
from harness.runner.attempts import Attempt
from harness.runner.needs import MissingInputs, Results
from harness.runner.questions import QuestionSet
from harness.runs.ranking import Scores, as_stored

_MOST_ROUNDS = 100
_ROUNDING_NOISE = 1e-13


class VectorSource:
    """What a context draws on: one encoder's vectors, and the results of other work."""

    def __init__(self, space: Embeddings | None, results: Results, files: Mapping[str, Picture]) -> None:
        self.shared: dict[Hashable, Any] = {}
        self._space, self._results, self._files = space, results, files

    @property
    def space(self) -> Embeddings:
        if self._space is None:
            raise Failure("this method asks for vectors, and says that it uses no encoder")
        return self._space

    def texts(self, texts: Sequence[Text], remarks: Remarks) -> Vectors:
        known = self.space.texts
        try:
            rows = [known[text] for text in texts]
        except KeyError:
            raise Pending([text for text in texts if text not in known]) from None
        if self.space.odd:
            remarks.odd += self.space.check(texts)
        return np.array(rows, np.float64)

    def pictures(self, pictures: Sequence[Handle | Picture], remarks: Remarks) -> Vectors:
        files, known = [one if isinstance(one, Picture) else self._files[one] for one in pictures], self.space.pictures
        try:
            rows = [known[picture.digest] for picture in files]
        except KeyError:
            raise Pending([picture for picture in files if picture.digest not in known]) from None
        if self.space.odd:
            remarks.odd += self.space.check(files)
        remarks.outside += [one.digest for one in pictures if isinstance(one, Picture)]
        return np.array(rows, np.float64)

    def results(self, work: Work) -> list[Any]:
        return self._results.get(work)

    def file(self, handle: Handle) -> Picture:
        return self._files[handle]

    def fetch(self, wanted: Sequence[MissingInputs]) -> None:
        """All at once, so that each tower loads once. If that fails, one by one, to see whom it concerns."""
        together = Attempt()
        with together.trying():
            self._fetch(wanted)
        for one in wanted if together.problem else ():
            with one.trying():
                self._fetch([one])

    def _fetch(self, wanted: Sequence[MissingInputs]) -> None:
        self._results.fetch(work for one in wanted for work in one.works)
        if any(one.texts or one.pictures for one in wanted):
            pictures = [picture for one in wanted for picture in one.pictures]
            self.space.fetch({text for one in wanted for text in one.texts}, pictures)


@dataclass(eq=False)
class ScoringPass(Attempt):
    """One scorer or wrapper before one paper."""

    stage: ScorerChain
    paper: QuestionSet
    dual: DualEncoder | None
    cells: Mapping[tuple[str, ...], Sequence[Scores]] = field(default_factory=dict)
    finished: Sequence[Scores] | None = None
    """For a wrapper, the scores that it takes."""
    scores: dict[int, Scores] = field(default_factory=dict)
    remarks: dict[int, Remarks] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def in_order(self) -> list[Scores]:
        return [self.scores[number] for number in range(len(self.scores))]

    def answer(self, number: int, desk: VectorSource, memory: dict[Hashable, Any]) -> None:
        question, method = self.paper.questions[number], self.stage.method
        cells = {names: scores[number].astype(np.float64) for names, scores in self.cells.items()} if self.cells else {}
        context = Context(question, desk, cells, memory)
        if self.finished is None:
            given = method.score(question, context)
        else:
            given = method.rescore(question, context, self.finished[number].astype(np.float64))
        scores = np.array(given, np.float32)
        if scores.shape != (len(question.pictures),):
            raise Failure(
                f"the method returned shape {scores.shape} for {len(question.pictures)} pictures, not a score each"
            )
        if len(set(scores.tolist())) < len(scores) and np.isfinite(scores).all():
            # A saturated sigmoid's values, for one, differ only beyond float32.
            scores = as_stored(given, _ROUNDING_NOISE)
        self.scores[number] = scores
        if context.remarks:
            self.remarks[number] = context.remarks

    def close(self, desk: VectorSource) -> None:
        if not np.isfinite(np.concatenate(list(self.scores.values()))).all():
            number = min(number for number, scores in self.scores.items() if not np.isfinite(scores).all())
            raise Failure(f"the method gave '{self.paper.questions[number].phrase}' a score that is NaN or infinite")
        counts: dict[str, int] = defaultdict(int)
        for remarks in self.remarks.values():
            for what, applies in remarks.counts.items():
                counts[what] += bool(applies)
        self.notes = [f"{what} {count} of {len(self.scores)} items" for what, count in counts.items()]
        self.notes += dict.fromkeys(note for remarks in self.remarks.values() for note in remarks.notes)
        if odd := {one for remarks in self.remarks.values() for one in remarks.odd}:
            self.notes += desk.space.remarks(odd)


def sit(sittings: Sequence[ScoringPass], desk: VectorSource) -> None:
    """A call that asks for something new is repeated, once that has been fetched for all."""
    for _ in range(_MOST_ROUNDS):
        wanted = _round([one for one in sittings if not one.problem], desk)
        if not wanted:
            break
        desk.fetch(list(wanted.values()))
        for sitting, one in wanted.items():
            sitting.problem = sitting.problem or one.problem
    for sitting in (one for one in sittings if not one.problem):
        with sitting.trying():
            if len(sitting.scores) < len(sitting.paper.questions):
                raise Failure(
                    f"the method still asked for something new after {_MOST_ROUNDS} calls; list it in needs()"
                )
            sitting.close(desk)


def _round(sittings: Sequence[ScoringPass], desk: VectorSource) -> dict[ScoringPass, MissingInputs]:
    by_paper: dict[QuestionSet, list[ScoringPass]] = defaultdict(list)
    for sitting in sittings:
        by_paper[sitting.paper].append(sitting)
    wanted: dict[ScoringPass, MissingInputs] = defaultdict(MissingInputs)
    for paper, group in by_paper.items():
        # Question by question, so that a sweep's rows share what they remember of each, and memory stays small.
        for number in range(len(paper.questions)):
            memory: dict[Hashable, Any] = {}
            for sitting in group:
                if number in sitting.scores or sitting.problem:
                    continue
                try:
                    sitting.answer(number, desk, memory)
                except Pending as pending:
                    for need in pending.needs:
                        wanted[sitting].add(need)
                except Exception as error:
                    sitting.fail(error)
    return wanted
