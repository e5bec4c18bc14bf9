"""What a method can ask for while it scores one question."""

from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

from harness.common.text import Text
from harness.methods.protocol import Handle, Match, Need, Question, Step, Vectors, Work
from harness.pictures.picture import Picture
from harness.runs.results import Evidence
from translators import ENGLISH, Reading

Value = TypeVar("Value")
AnyText = Text | Reading | str
"""A bare string is English."""


class Pending(BaseException):
    """Ends a call that asked for something new. The runner computes it, with all other questions', and calls again."""

    def __init__(self, needs: Sequence[Need]) -> None:
        self.needs = needs


class Supplies(Protocol):
    """The runner's side. Each method raises `Pending` for what is not there yet."""

    shared: dict[Hashable, Any]

    def texts(self, texts: Sequence[Text], remarks: "Remarks") -> Vectors: ...

    def pictures(self, pictures: Sequence[Handle | Picture], remarks: "Remarks") -> Vectors: ...

    def results(self, work: Work) -> list[Any]: ...

    def file(self, handle: Handle) -> Picture: ...


class Remarks:
    __slots__ = ("counts", "evidence", "first_choice_only", "notes", "odd", "outside")

    def __init__(self) -> None:
        self.counts: dict[str, bool] = {}
        self.notes: list[str] = []
        self.first_choice_only = False
        self.evidence: list[Evidence] = []
        self.odd: list[Text | Picture] = []
        """Inputs that the encoder cut short, or lacks."""
        self.outside: list[str] = []
        """The digests of the pictures that are no candidates, for the signature."""

    def add(self, other: "Remarks") -> None:
        self.counts |= other.counts
        self.notes += other.notes
        self.first_choice_only |= other.first_choice_only
        self.evidence += other.evidence
        self.odd += other.odd
        self.outside += other.outside

    def __bool__(self) -> bool:
        return bool(self.counts or self.notes or self.evidence or self.odd or self.outside or self.first_choice_only)


@dataclass(frozen=True, slots=True)
class Content:
    """A candidate's pixels without its file's name, as an input for a task."""

    _picture: Picture = field(repr=False)

    @property
    def digest(self) -> str:
        return self._picture.digest

    def pixels(self, prepare: Callable[[Any], Any], at_least: int | None = None) -> Any:
        """`prepare` gets an upright RGB Pillow image."""
        return self._picture.pixels(prepare, at_least)


def as_text(text: AnyText) -> Text:
    return (
        text if type(text) is Text else Text(text, ENGLISH) if isinstance(text, str) else Text(text.text, text.language)
    )


def follow(steps: Generator[Work, Any, Value], results: Callable[[Work], list[Any]]) -> Value:
    try:
        work = next(steps)
        while True:
            work = steps.send(results(work))
    except StopIteration as stop:
        return cast(Value, stop.value)


def _read_only(vectors: Vectors) -> Vectors:
    """Other methods get the same array."""
    vectors.flags.writeable = False
    return vectors


class Context:
    def __init__(
        self, question: Question, supplies: Supplies, cells: Mapping[Any, Vectors], memory: dict[Hashable, Any]
    ) -> None:
        self._question, self._supplies, self._cells, self._memory = question, supplies, cells, memory
        self.corrections: Sequence[Step] = ()
        """The steps whose `correct` applies."""
        self.remarks = Remarks()

    def texts(self, texts: Iterable[AnyText]) -> Vectors:
        """A unit vector for each."""
        return self._supplies.texts(list(map(as_text, texts)), self.remarks)

    def pictures(self, pictures: Iterable[Handle | Picture] | None = None) -> Vectors:
        """A unit vector for each; by default, for the question's."""
        if pictures is not None:
            return self._supplies.pictures(list(pictures), self.remarks)
        return self.remember("pictures", lambda: _read_only(self.pictures(self._question.pictures)))

    def cosines(self, texts: Iterable[AnyText]) -> Vectors:
        """A row for each text, and a column for each of the question's pictures."""
        return self.texts(texts) @ self.pictures().T

    def match(self, vectors: Vectors, language: str) -> Match:
        """Like `cosines`, for text vectors, and as the steps of this method correct them."""
        match = Match(language, vectors, vectors @ self.pictures().T)
        for step in self.corrections:
            match = step.correct(self._question, self, match)
        return match

    def results(self, work: Work) -> list[Any]:
        """One for each input, through the store."""
        return self._supplies.results(work)

    def follow(self, steps: Generator[Work, Any, Value]) -> Value:
        """Runs a generator that `needs` can also yield from, so that a look-up is written once."""
        return follow(steps, self.results)

    def content(self, handle: Handle) -> Content:
        return Content(self._supplies.file(handle))

    def cell(self, names: Sequence[str]) -> Vectors:
        """The scores of one of the method's `cells`."""
        return self._cells[tuple(names)]

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Keeps a value for as long as the encoder stays the same. `key` must name all else that decides it."""
        return self._kept(self._supplies.shared, key, compute)

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Like `once`, for this question alone. The rows of a sweep share it."""
        return self._kept(self._memory, key, compute)

    def _kept(self, place: dict[Hashable, Any], key: Hashable, compute: Callable[[], Value]) -> Value:
        """With what was remarked on the way, which holds for everyone who uses the value."""
        if key not in place:
            before, self.remarks = self.remarks, Remarks()
            try:
                place[key] = compute(), self.remarks or None
            finally:
                self.remarks = before
        value, remarks = place[key]
        if remarks:
            self.remarks.add(remarks)
        return cast(Value, value)

    def count(self, what: str, applies: bool) -> None:
        """Gives the line 'WHAT 7 of 12 items' under the table."""
        self.remarks.counts[what] = applies

    def first_choice_only(self) -> None:
        """Says that the order below the best picture means nothing, so the row gets no MRR."""
        self.remarks.first_choice_only = True

    def note(self, text: str) -> None:
        self.remarks.notes.append(text)

    def show(self, text: str, picture: Picture | None = None, *, copy: bool = False) -> None:
        """For the item browser. An item with a copy of a candidate is left out of the untouched ones."""
        self.remarks.evidence.append(Evidence(text, picture.path if picture else None, copy))
