"""One cell's answer for one phrase."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.application.inputs import Query
from harness.methods.context import Leaning
from harness.methods.plain import ENCODER_TEMPERATURE, Plain
from harness.runner.cell_run import CellRun
from harness.runs.calibration import Calibration, probabilities
from harness.runs.results import Outcome
from translators import Reading

_SHARE_OF_THE_SPREAD = 0.3


@dataclass(frozen=True)
class RankedPicture:
    """One of the pictures that were given."""

    index: int
    """Its place among them, from 0."""
    name: str
    """Its path as it was given, or a name from its digest."""
    score: float
    probability: float


@dataclass(frozen=True)
class Ranking:
    """The pictures, best first, and what the best one leaned on."""

    pictures: tuple[RankedPicture, ...]
    calibrated: bool
    """If False, the probabilities put items in order of certainty, and their values mean little."""
    reading: Reading | None
    sense: str | None
    """A WordNet 3.0 id."""
    definition: str | None

    @property
    def best(self) -> RankedPicture:
        return self.pictures[0]


def rankings_of(
    run: CellRun, outcome: Outcome, queries: Sequence[Query], calibration: Calibration | None
) -> Iterator[Ranking]:
    """`queries` are those of the run's language."""
    fitted = calibration.temperature if calibration and calibration.covers(outcome) else None
    are_cosines = len(run.passes) == 1 and isinstance(run.passes[0].chain.method, Plain)
    for number, query in enumerate(queries):
        names, order = query.item.candidates, outcome.rankings[number]
        scores = outcome.scores[number][[names.index(picture.name) for picture in query.pictures]]
        guess = ENCODER_TEMPERATURE if are_cosines else _SHARE_OF_THE_SPREAD * float(scores.std()) or 1
        chances = probabilities(scores, fitted or guess)
        pictures = [
            RankedPicture(n, picture.name, float(scores[n]), float(chances[n]))
            for n, picture in enumerate(query.pictures)
        ]
        pictures.sort(key=lambda picture: order.index(picture.name))
        winner = run.items.places[number][names.index(order[0])]
        leanings = [
            leaning
            for scoring in run.passes
            if number in scoring.remarks
            for leaning in scoring.remarks[number].leanings
        ]
        yield Ranking(tuple(pictures), bool(fitted), *_leaned_on(leanings, int(winner)))


def _leaned_on(leanings: Sequence[Leaning], winner: int) -> tuple[Reading | None, str | None, str | None]:
    """The sense is one that a method weighed itself, or else that of the best reading that names one."""
    ranked = sorted(leanings, key=lambda one: -one.support[winner])
    readings = [leaning.reading for leaning in ranked if leaning.reading]
    if weighed := next((leaning for leaning in ranked if leaning.definition), None):
        # A reading of another sense would contradict it.
        fitting = (reading for reading in readings if reading == weighed.reading or not reading.definition)
        return next(fitting, None), weighed.sense, weighed.definition
    reading = next(iter(readings), None)
    defined = next((reading for reading in readings if reading.sense or reading.definition), None)
    return (reading, defined.sense, defined.definition) if defined else (reading, None, None)
