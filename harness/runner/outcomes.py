"""From a finished job to a row's rankings, signature and marks."""

import hashlib
from collections.abc import Mapping

from harness.common.text import digest
from harness.compute.engine import Engine
from harness.names.grammar import weighted_sum
from harness.pictures.trained import were_trained_on
from harness.runner.grid import Grid, models_of
from harness.runner.questions import LanguageItems
from harness.runner.stages import CellRun, Stages
from harness.runs.ranking import rank_candidates
from harness.runs.results import NO_VALUE, Cell, Evidence, Outcome, SignatureParts
from harness.runs.status import NO_GOLD, OK


def evaluate(grid: Grid, items: Mapping[str, LanguageItems], engine: Engine) -> list[Outcome]:
    engine.models.announce(models_of(grid, items))
    stages = Stages(items, engine)
    stages.translate(list(grid.values()))
    stages.fetch(stages.needs())
    stages.finish()
    return [_outcome(cell, stages.jobs[recipe, x], engine) for cell, recipe in grid.items() for x in items]


def _outcome(cell: Cell, job: CellRun, engine: Engine) -> Outcome:
    subset, native = job.items.subset, job.recipe.source.is_native and cell.translator != NO_VALUE
    if job.problem:
        return Outcome(cell, subset.language, job.problem, native=native)
    scores = [row[places] for row, places in zip(job.scores, job.items.places, strict=True)]
    notes = [*job.translated.notes, *(note for sitting in job.sittings for note in sitting.notes)]
    rankings = list(map(rank_candidates, subset.items, scores))
    if _has_first_choices_only(job):
        rankings = [ranking[:1] for ranking in rankings]
    return Outcome(
        cell,
        subset.language,
        OK if subset.has_gold else NO_GOLD,
        subset.items,
        rankings=rankings,
        scores=scores,
        readings=job.translated.readings if cell.translator != NO_VALUE else (),
        seen=_seen(job, engine),
        evidence=_evidence(job),
        system=_system(job, engine),
        notes=list(dict.fromkeys(notes)),
        native=native,
    )


def _has_first_choices_only(job: CellRun) -> bool:
    """Mixed with a method that ranks them all, a first choice is one vote in a whole ranking."""
    return all(any(one.first_choice_only for one in sitting.remarks.values()) for sitting in job.sittings)


def _seen(job: CellRun, engine: Engine) -> list[bool]:
    recipe = job.recipe
    each = [
        job.items.seen(job.translated, marks) for marks in (recipe.pipeline.seen, *(d.seen for d in job.duals if d))
    ]
    # A translator was tuned on what goes into it, whatever comes out.
    each += [
        job.items.seen(None, recipe.source.seen(job.items.subset.language)),
        *(_seen(one, engine) for one in job.inputs.values()),
    ]
    trained = [*job.duals, *(member.method for member in recipe.pipeline.members)]
    if job.items.subset.has_gold:
        golds = [job.items.inventory[item.gold or ""] for item in job.items.subset.items]
        each += [
            were_trained_on(golds, file, engine) for one in trained if (file := getattr(one, "seen_pictures", None))
        ]
    return list(map(any, zip(*each, strict=True)))


def _evidence(job: CellRun) -> list[list[Evidence]]:
    found: dict[int, dict[Evidence, None]] = {}
    shown = [pair for one in job.inputs.values() for pair in enumerate(_evidence(one))]
    shown += [(number, r.evidence) for sitting in job.sittings for number, r in sitting.remarks.items() if r.evidence]
    for number, evidence in shown:
        found.setdefault(number, {}).update(dict.fromkeys(evidence))
    return [list(found.get(number, ())) for number in range(len(job.scores))] if found else []


def _system(job: CellRun, engine: Engine) -> SignatureParts:
    pipeline, duals = job.recipe.pipeline, [dual for dual in job.duals if dual]
    encoders = [dual.signature(engine) + f",as-written#{job.items.written_digest}" * dual.as_written for dual in duals]
    inputs: list[object] = [vars(_system(one, engine)) for one in job.inputs.values()]
    inputs += sorted(
        {one for sitting in job.sittings for remarks in sitting.remarks.values() for one in remarks.outside}
    )
    repeatable = all(dual.versioned for dual in duals) and all(member.repeatable for member in pipeline.members)
    return SignatureParts(
        job.translated.signature if pipeline.uses("readings") else "",
        # A wrapper is given the first encoder.
        weighted_sum(encoders, [weight for _, weight in job.recipe.ensemble], ordered=bool(pipeline.wrappers)),
        pipeline.signature + (f"#{digest(inputs, 12)}" if inputs else ""),
        "" if repeatable else hashlib.sha256(b"".join(row.tobytes() for row in job.scores)).hexdigest()[:12],
    )
