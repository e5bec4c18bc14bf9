"""What methods say that they will need, gathered over all questions so that each model loads once."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.common.errors import Failure
from harness.common.text import Text
from harness.compute.engine import Engine
from harness.methods.context import Pending, as_text
from harness.methods.protocol import Need, Question, Work
from harness.pictures.picture import Picture
from harness.runner.attempts import Attempt
from translators import Reading


class Results:
    """Of all work but the encoders'."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, dict[Any, Any]] = defaultdict(dict)

    def get(self, work: Work) -> list[Any]:
        known = self._known[work.task.name]
        try:
            return [known[value] for value in work.inputs]
        except KeyError:
            raise Pending([work]) from None

    def fetch(self, works: Iterable[Work]) -> None:
        wanted: dict[str, Work] = {}
        inputs: dict[str, list[Any]] = defaultdict(list)
        for work in works:
            wanted[name := work.task.name] = work
            inputs[name] += (value for value in work.inputs if value not in self._known[name])
        for name, (task, _) in wanted.items():
            if inputs[name]:
                self._known[name] |= {k: task.read(v) for k, v in self._engine.fill(task, inputs[name]).items()}


@dataclass(eq=False)
class MissingInputs(Attempt):
    texts: set[Text] = field(default_factory=set)
    pictures: list[Picture] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)

    def add(self, need: Need | str) -> None:
        if isinstance(need, Work):
            self.works.append(need)
        elif isinstance(need, Picture):
            self.pictures.append(need)
        elif isinstance(need, Text | Reading | str):
            self.texts.add(as_text(need))
        else:
            raise Failure(f"a method needs texts, readings, pictures or work, not a {type(need).__name__}")


@dataclass(eq=False)
class Gathering(MissingInputs):
    """One method's needs for some questions. Their generators advance together, from one piece of work to the next."""

    _waiting: list[tuple[Generator[Need, Any, None], Work | None]] = field(default_factory=list)

    def start(self, needs: Callable[[Question], Any], questions: Sequence[Question]) -> None:
        self._waiting = [(_steps(needs(question)), None) for question in questions]

    def advance(self, results: Results) -> None:
        waiting, self._waiting, self.works = self._waiting, [], []
        for steps, work in waiting:
            try:
                need = steps.send(work and results.get(work))
                while not isinstance(need, Work):
                    self.add(need)
                    need = next(steps)
            except StopIteration:
                continue
            self.works.append(need)
            self._waiting.append((steps, need))


def _steps(needs: Iterable[Need] | None) -> Generator[Need, Any, None]:
    return needs if isinstance(needs, Generator) else (need for need in list(needs or ()))


def gather(gatherings: Sequence[Gathering], results: Results) -> None:
    active = list(gatherings)
    while active := [one for one in active if not one.problem]:
        for one in active:
            with one.trying():
                one.advance(results)
        active = [one for one in active if one.works and not one.problem]
        # By task, so that the languages and methods which share a model follow each other.
        for one in sorted(active, key=lambda one: one.works[0].task.name):
            with one.trying():
                results.fetch(one.works)
