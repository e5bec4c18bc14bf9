"""Evaluates a grid by stage: each translator once, then what the methods need, then each encoder once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harness.compute.engine import Engine
from harness.methods.protocol import Setup
from harness.models.encoding.embeddings import Embeddings
from harness.models.encoding.towers import DualEncoder
from harness.models.translation.runner import TranslatorRunner
from harness.names.pipeline import MethodInstance, ScorerChain
from harness.runner.attempts import Attempt
from harness.runner.grid import ResolvedCell
from harness.runner.needs import Gathering, MissingInputs, Results, gather
from harness.runner.questions import LanguageItems, QuestionSet, Translated
from harness.runner.scoring_pass import ScoringPass, VectorSource, sit
from harness.runs.ranking import Scores, ensemble


@dataclass(eq=False)
class CellRun(Attempt):
    """One cell in one language."""

    recipe: ResolvedCell
    items: LanguageItems
    translated: Translated
    inputs: Mapping[tuple[str, ...], "CellRun"]
    sittings: list[ScoringPass] = field(default_factory=list)
    scores: Sequence[Scores] = ()
    """By question, in the order of its pictures."""

    @property
    def duals(self) -> list[DualEncoder | None]:
        return [voice.for_language(self.items.subset.language) for voice, _ in self.recipe.ensemble] or [None]

    def paper(self, dual: DualEncoder | None) -> QuestionSet:
        return self.items.paper(self.translated, bool(dual and dual.as_written))

    def seats(self) -> list[tuple[ScorerChain, DualEncoder | None]]:
        """Each scorer with each encoder. A wrapper comes after the ensemble, and is given its first member."""
        pipeline, duals = self.recipe.pipeline, self.duals
        scorers = [(stage, dual if stage.uses("encoder") else None) for dual in duals for stage in pipeline.scorers]
        return scorers + [(stage, duals[0]) for stage in pipeline.wrappers]

    def depends_on(self, *others: Attempt) -> bool:
        """Takes on their first problem, and says whether it can go on."""
        self.problem = self.problem or next((other.problem for other in others if other.problem), None)
        return not self.problem


class Stages:
    def __init__(self, items: Mapping[str, LanguageItems], engine: Engine) -> None:
        self._items, self._engine, self._results = items, engine, Results(engine)
        self._files = {picture.digest: picture for one in items.values() for picture in one.inventory.values()}
        self.jobs: dict[tuple[ResolvedCell, str], CellRun] = {}
        self._translated: dict[tuple[TranslatorRunner, str], Translated] = {}
        self._desks: dict[DualEncoder | None, VectorSource] = {}

    def translate(self, recipes: Sequence[ResolvedCell]) -> None:
        for recipe in (one for outer in recipes for one in outer.with_inputs()):
            for language, items in self._items.items():
                inputs = {names: self.jobs[one, language] for names, one in recipe.inputs.items()}
                job = CellRun(recipe, items, self._readings(recipe, language), inputs)
                self.jobs.setdefault((recipe, language), job).depends_on(job.translated, *inputs.values())

    def _readings(self, recipe: ResolvedCell, language: str) -> Translated:
        source, phrases = recipe.source, self._items[language].subset.phrases
        if (source, language) not in self._translated:
            self._translated[source, language] = translated = Translated.of(source, phrases, recipe.optional)
            with translated.trying(recipe.optional):
                translated.signature = "" if translated.problem else source.signed(phrases)
        return self._translated[source, language]

    def needs(self) -> dict[DualEncoder | None, dict[CellRun, MissingInputs]]:
        """Starts the methods, and does the work that they need before any vector."""
        self._start_methods()
        gatherings: dict[tuple[object, QuestionSet], Gathering] = {}
        own: dict[tuple[CellRun, DualEncoder | None], list[Gathering]] = defaultdict(list)
        for job in self._live():
            for stage, dual in job.seats():
                for member in (member for member in stage.members if hasattr(member.method, "needs")):
                    if (key := (member.needs_key, job.paper(dual))) not in gatherings:
                        gatherings[key] = Gathering()
                        with gatherings[key].trying():
                            gatherings[key].start(member.method.needs, job.paper(dual).questions)
                    own[job, dual].append(gatherings[key])
        gather(list(gatherings.values()), self._results)

        wanted: dict[DualEncoder | None, dict[CellRun, MissingInputs]] = defaultdict(dict)
        alike: dict[object, MissingInputs] = {}
        for job in self._live():
            for dual in dict.fromkeys(dual for _, dual in job.seats()):
                if job.depends_on(*own[job, dual]):
                    members = job.recipe.pipeline.members
                    same = (job.items, bool(dual), *own[job, dual], *(member.needs_key for member in members))
                    if same not in alike:
                        alike[same] = _wanted(own[job, dual], members, job.items if dual else None)
                    wanted[dual][job] = alike[same]
        return wanted

    def _start_methods(self) -> None:
        setup = Setup(self._engine.cache, self._engine.precision, self._engine.models.snapshot)
        started: dict[MethodInstance, Attempt] = {}
        for job in self._live():
            for member in job.recipe.pipeline.members:
                if member not in started:
                    started[member] = Attempt()
                    with started[member].trying():
                        getattr(member.method, "start", lambda _: None)(setup)
                job.depends_on(started[member])

    def fetch(self, wanted: Mapping[DualEncoder | None, Mapping[CellRun, MissingInputs]]) -> None:
        for dual, by_job in wanted.items():
            self._desks[dual] = desk = VectorSource(
                Embeddings(dual, self._engine) if dual else None, self._results, self._files
            )
            # A failure here is this encoder's alone, and the others share these objects.
            own = {one: MissingInputs(one.texts, one.pictures, problem=one.problem) for one in by_job.values()}
            desk.fetch(list(own.values()))
            for one in (one for one in own.values() if dual and not one.problem):
                with one.trying():
                    desk.space.check(one.pictures if desk.space.odd else ())
            for job, one in by_job.items():
                job.depends_on(own[one])
            # Now, while the encoder is still in memory for a method that asks for more than it announced.
            self._sit([job for job in by_job if not job.recipe.depth], dual)

    def finish(self) -> None:
        for depth in sorted({job.recipe.depth for job in self._live()}):
            jobs = [job for job in self._live() if job.recipe.depth == depth and job.depends_on(*job.inputs.values())]
            for dual in self._desks if depth else ():
                self._sit(jobs, dual)
            for job in (job for job in jobs if job.depends_on(*job.sittings)):
                job.scores = _combined(job)
            for place in range(max((len(job.recipe.pipeline.wrappers) for job in jobs), default=0)):
                self._wrap(
                    [job for job in jobs if not job.problem and len(job.recipe.pipeline.wrappers) > place], place
                )
        self._engine.release()

    def _sit(self, jobs: Sequence[CellRun], dual: DualEncoder | None) -> None:
        sittings: dict[tuple[ScorerChain, QuestionSet], ScoringPass] = {}
        for job in (job for job in jobs if not job.problem):
            cells = {names: one.scores for names, one in job.inputs.items()}
            for stage in (stage for stage in job.recipe.pipeline.scorers if (stage, dual) in job.seats()):
                key = stage, job.paper(dual)
                job.sittings.append(sittings.setdefault(key, ScoringPass(*key, dual, cells)))
        sit(list(sittings.values()), self._desks[dual])

    def _wrap(self, jobs: Sequence[CellRun], place: int) -> None:
        for dual in dict.fromkeys(job.duals[0] for job in jobs):
            own = [job for job in jobs if job.duals[0] == dual]
            for job in own:
                cells = {names: one.scores for names, one in job.inputs.items()}
                job.sittings.append(
                    ScoringPass(job.recipe.pipeline.wrappers[place], job.paper(dual), dual, cells, job.scores)
                )
            sit([job.sittings[-1] for job in own], self._desks[dual])
            for job in (job for job in own if job.depends_on(job.sittings[-1])):
                job.scores = job.sittings[-1].in_order

    def _live(self) -> list[CellRun]:
        return [job for job in self.jobs.values() if not job.problem]


def _wanted(
    gatherings: Sequence[Gathering], members: Sequence[MethodInstance], items: LanguageItems | None
) -> MissingInputs:
    wanted = MissingInputs(
        {t for one in gatherings for t in one.texts}, [p for one in gatherings for p in one.pictures]
    )
    wanted.pictures += items.inventory.values() if items else ()
    languages = {text.language for text in wanted.texts}
    with wanted.trying():
        for method in (member.method for member in members if hasattr(member.method, "needs_in")):
            for need in (need for language in languages for need in method.needs_in(language)):
                wanted.add(need)
    return wanted


def _combined(job: CellRun) -> list[Scores]:
    pipeline = job.recipe.pipeline
    scores = {(sitting.stage, sitting.dual): sitting.in_order for sitting in job.sittings}

    def mixed(members: Sequence[Sequence[Scores]], weights: Sequence[float]) -> list[Scores]:
        return (
            [ensemble(each, weights) for each in zip(*members, strict=True)] if len(members) > 1 else list(members[0])
        )

    by_dual = [
        mixed([scores[stage, dual if stage.uses("encoder") else None] for stage in pipeline.scorers], pipeline.weights)
        for dual in job.duals
    ]
    return mixed(by_dual, [weight for _, weight in job.recipe.ensemble])
