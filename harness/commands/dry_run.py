"""A dry run: what a grid would download and compute. It loads no model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.benchmarks import semeval
from harness.benchmarks.loading import OFFICIAL
from harness.common.errors import Failure
from harness.compute.engine import Engine
from harness.compute.hub import Repository
from harness.compute.model_files import Model, ModelFiles, Snapshot
from harness.compute.task import Input, Task
from harness.runner.attempts import Attempt
from harness.runner.grid import models_of
from harness.runner.request import Experiment
from harness.runner.running import prepare
from harness.runner.stages import Stages
from harness.runs.results import Cell
from harness.runs.status import Status

_WAITS = "it waits for"


@dataclass
class WorkCount:
    stored: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class DryRun:
    cells: dict[Cell, list[str]]
    """Each with what stands in its way, by language."""
    downloads: list[str]
    work: dict[tuple[str, str], WorkCount]
    """By model and kind of result."""
    items: dict[str, int]
    partial: bool
    """Whether more work will follow from work that is not done."""


class _FilesOnDisk(ModelFiles):
    def snapshot(self, model: Model) -> Snapshot:
        if self.absent([model]):
            raise Failure(f"{_WAITS} {model.location}")
        if model.local:
            return super().snapshot(model)
        folder = Repository(model.location, self._pinned(model).revision, model.layout).cached()
        assert folder is not None
        return Snapshot(folder, folder.name, model.location)


class _Counting(Engine):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment.cache, experiment.device, experiment.precision)
        self.models = _FilesOnDisk(self.cache)
        self.models.pins = experiment.pins
        self.work: dict[tuple[str, str], WorkCount] = defaultdict(WorkCount)

    def fill(self, task: Task[Input], inputs: Iterable[Input]) -> dict[Input, bytes]:
        inputs = list(inputs)
        if not task.free and self.count(task, inputs):
            raise Failure(f"{_WAITS} {task.model}")
        return super().fill(task, inputs)

    def count(self, task: Task[Input], inputs: Iterable[Input]) -> int:
        keys, shards = set(map(task.key, inputs)), task.shards(self.cache)
        stored = set(shards.get(keys) if shards else ())
        if keys:
            self.work[task.model, task.kind].stored |= stored
            self.work[task.model, task.kind].missing |= keys - stored
        return len(keys - stored)


def forecast(experiment: Experiment) -> DryRun:
    engine = _Counting(experiment)
    if experiment.data in OFFICIAL:
        package = semeval.package_for(experiment.data, experiment.split or "test", pictures=True)
        if not semeval.on_disk(package, engine.cache):
            grid = experiment.grid(engine, None)
            models = engine.models.absent(models_of(grid, package.items))
            archives = [f"SemEval-2023 {archive.name} ({archive.size})" for archive in package.archives]
            return DryRun({cell: [] for cell in grid}, archives + models, {}, dict(package.items), True)

    _, grid, items = prepare(experiment, engine)
    stages = Stages(items, engine)
    stages.translate(list(grid.values()))
    for dual, by_job in stages.needs().items():
        if dual is None:
            continue
        texts = {text for wanted in set(by_job.values()) for text in wanted.texts}
        pictures = {picture for wanted in set(by_job.values()) for picture in wanted.pictures}
        with (attempt := Attempt()).trying():
            engine.count(dual.pictures.pictures(engine, dual.as_written), pictures)
            engine.count(dual.texts.texts(engine), texts)
        if attempt.problem and dual.models:
            engine.work[dual.models[-1].location, "pictures"].missing |= {picture.digest for picture in pictures}
            engine.work[dual.models[0].location, "texts"].missing |= {text.text for text in texts}

    jobs = stages.jobs
    problems: dict[Cell, dict[str, Status | None]] = {
        c: {x: jobs[r, x].problem for x in items} for c, r in grid.items()
    }
    return DryRun(
        {
            c: [f"{x}: {s.cause if _WAITS in s.cause else s}" for x, s in own.items() if s]
            for c, own in problems.items()
        },
        engine.models.absent(models_of(grid, items)),
        dict(engine.work),
        {language: len(own.subset.items) for language, own in items.items()},
        any((job.problem and _WAITS in job.problem.cause) or job.recipe.pipeline.models for job in jobs.values()),
    )
