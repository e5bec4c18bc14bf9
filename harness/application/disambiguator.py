"""A cell that stays loaded. It runs the grid's own stages, on one item or many."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.application.forks import Turns
from harness.application.inputs import GivenPicture, Query, by_language
from harness.application.rankings import Ranking, rankings_of
from harness.common.errors import BadInput, Failure
from harness.compute.engine import Engine
from harness.compute.resident import ResidentEngine
from harness.runner.costs import Costs
from harness.runner.grid import Grid
from harness.runner.outcomes import outcome_of
from harness.runner.request import Experiment
from harness.runner.stages import Started, run_cells
from harness.runs.calibration import Calibration
from harness.runs.results import Outcome

GivenCalibration = Calibration | Path | str | None


class Disambiguator:
    """Ranks pictures for phrases with one translator, encoder and method. Threads may share it, and take turns."""

    def __init__(
        self,
        translator: Any = None,
        encoder: Any = None,
        method: Any = None,
        cache: Path | str | None = None,
        *,
        calibration: GivenCalibration = None,
        device: str = "auto",
        precision: str = "fp32",
        trust: bool = False,
    ) -> None:
        """Each of the three is a name or an object, as in `grid`. A model loads when it is first needed."""
        self._engine = ResidentEngine(cache, device, precision)
        experiment = Experiment(translators=translator, encoders=encoder, methods=method, trust=trust)
        self._grid = experiment.grid(self._engine, None, ["native"])
        if len(self._grid) > 1:
            raise BadInput(f"a Disambiguator is one cell, and these names make {len(self._grid)}")
        self._calibration = _loaded(calibration)
        self._started: Started = {}
        self._turns = Turns()

    def rank(
        self, phrase: str, pictures: Iterable[GivenPicture], language: str = "en", target: str | None = None
    ) -> Ranking:
        """`pictures` are paths, bytes or Pillow images, and `target` is the phrase's ambiguous word."""
        return self.rank_many([(phrase, pictures, language, target)])[0]

    def rank_many(self, items: Iterable[Any], language: str = "en") -> list[Ranking]:
        """In shared batches. Each item holds the arguments of `rank`, as a tuple or a dict."""
        queries = [Query.from_entry(entry, language) for entry in items]
        return self._turns.run(lambda: self._rank(queries))

    def _rank(self, queries: Sequence[Query]) -> list[Ranking]:
        found: dict[str, Iterator[Ranking]] = {}
        try:
            for outcome, rankings in _ranked(self._grid, queries, self._engine, self._calibration, self._started):
                if not rankings:
                    raise Failure(f"{outcome.cell} ({outcome.language}): {outcome.status}")
                found[outcome.language] = iter(rankings)
        finally:
            self._forget_this_call()
        return [next(found[query.item.phrase.language]) for query in queries]

    def _forget_this_call(self) -> None:
        for cell in (cell for own in self._grid.values() for cell in own.with_inputs()):
            cell.translator.forget()
        self._started = {member: attempt for member, attempt in self._started.items() if not attempt.problem}


def rank_once(
    experiment: Experiment, query: Query, calibration: GivenCalibration
) -> list[tuple[Outcome, Ranking | None]]:
    """One phrase through any grid, with one model in memory at a time. A cell that failed has no ranking."""
    engine = experiment.engine()
    ranked = _ranked(experiment.grid(engine, None, ["native"]), [query], engine, _loaded(calibration), {})
    return [(outcome, next(iter(rankings), None)) for outcome, rankings in Turns().run(lambda: list(ranked))]


def _ranked(
    grid: Grid, queries: Sequence[Query], engine: Engine, calibration: Calibration | None, started: Started
) -> Iterator[tuple[Outcome, list[Ranking]]]:
    items = by_language(queries)
    runs, costs = run_cells(grid, items, engine, started, explain=True), Costs(engine)
    for name, cell in grid.items():
        for language in items:
            outcome = outcome_of(name, runs[cell, language], engine, costs)
            own = [query for query in queries if query.item.phrase.language == language]
            yield (
                outcome,
                list(rankings_of(runs[cell, language], outcome, own, calibration)) if outcome.rankings else [],
            )


def _loaded(calibration: GivenCalibration) -> Calibration | None:
    return Calibration.load(calibration) if isinstance(calibration, Path | str) else calibration
