"""The cells of a grid, each with the objects that its names stand for."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from harness.common.errors import BadInput
from harness.compute.model_files import Model
from harness.models.translation.runner import TranslatorRunner
from harness.names.encoders import Encoders, Ensemble
from harness.names.grammar import Aliases, check_row_count
from harness.names.methods import Methods
from harness.names.pipeline import Pipeline
from harness.names.registry import Values, named
from harness.names.translators import Translators
from harness.names.trust import refuse_risks, without_risks
from harness.runs.results import NO_VALUE, Cell

_DEEPEST = 8


@dataclass(frozen=True, eq=False)
class ResolvedCell:
    source: TranslatorRunner
    ensemble: Ensemble
    """Empty for a method that uses no encoder."""
    pipeline: Pipeline
    inputs: Mapping[tuple[str, ...], "ResolvedCell"] = field(default_factory=dict)
    """The cells that its method brings."""
    optional: bool = False

    def with_inputs(self) -> Iterator["ResolvedCell"]:
        for one in self.inputs.values():
            yield from one.with_inputs()
        yield self

    @property
    def depth(self) -> int:
        return max((one.depth + 1 for one in self.inputs.values()), default=0)

    def models(self, language: str) -> list[Model]:
        encoders = [model for voice, _ in self.ensemble for model in voice.for_language(language).models]
        return [*self.source.models(language), *encoders, *self.pipeline.models]


Grid = Mapping[Cell, ResolvedCell]


def models_of(grid: Grid, languages: Collection[str]) -> list[Model]:
    recipes = (one for recipe in grid.values() for one in recipe.with_inputs())
    return [model for recipe in recipes for language in languages for model in recipe.models(language)]


@dataclass(frozen=True)
class Axes:
    translators: Translators
    encoders: Encoders
    methods: Methods
    trust: bool = False
    """Whether the cells that a checkpoint brings may run code or reach a server."""

    def grid(self, translators: Values, encoders: Values, methods: Values, optional: Collection[str] = ()) -> Grid:
        check_row_count(math.prod(len(named(values)) for values in (translators, encoders, methods)))
        sources, ensembles = self.translators.rows(translators), self.encoders.rows(encoders)
        pipelines = self.methods.rows(methods)
        inputs = {name: self._inputs(pipeline, 0) for name, pipeline in pipelines.items()}
        grid: dict[Cell, ResolvedCell] = {}
        for (encoder, ensemble), (method, pipeline), (translator, source) in product(
            ensembles.items(), pipelines.items(), sources.items()
        ):
            cell = Cell(translator, encoder, method)
            recipe = ResolvedCell(source, ensemble, pipeline, inputs[method], translator in optional)
            if not pipeline.uses("encoder"):
                cell, recipe = replace(cell, encoder=NO_VALUE), replace(recipe, ensemble=())
            if not pipeline.uses("readings"):
                cell = replace(cell, translator=NO_VALUE)
                recipe = replace(recipe, source=self.translators.build("native"), optional=False)
            grid.setdefault(cell, recipe)
        return grid

    def _inputs(self, pipeline: Pipeline, depth: int) -> dict[tuple[str, ...], ResolvedCell]:
        found = {}
        for stage in (stage for stage in pipeline.stages if stage.cells):
            if depth == _DEEPEST:
                raise BadInput(f"the cells of {stage.members[0].name} lead back to itself")
            aliases = getattr(stage.method, "names", {})
            if (checkpoint := getattr(stage.method, "checkpoint", None)) and not self.trust:
                refuse_risks((name for names in stage.cells for name in names), checkpoint)
                aliases = without_risks(aliases, checkpoint)
            axes = self._knowing(aliases)
            for names in stage.cells:
                translator, encoder, method = names
                inner = axes.methods.build(method)
                source = axes.translators.build("native" if translator == NO_VALUE else translator)
                ensemble = () if encoder == NO_VALUE else axes.encoders.build(encoder)
                found[tuple(names)] = ResolvedCell(source, ensemble, inner, axes._inputs(inner, depth + 1))
        return found

    def _knowing(self, aliases: Aliases) -> "Axes":
        return Axes(
            self.translators.knowing(aliases), self.encoders.knowing(aliases), self.methods.knowing(aliases), self.trust
        )
