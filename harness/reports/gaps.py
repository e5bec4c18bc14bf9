"""What each row fixed and broke against the row that it is compared with."""

from dataclasses import dataclass

from harness.reports.footnotes import daggered
from harness.reports.translation_quality import TranslationQuality
from harness.reports.wide_table import WideTable
from harness.runs.results import Cell, Outcome
from harness.runs.status import OK

HEADINGS = ("fixed", "broken", "flagged", "chrF")


@dataclass(frozen=True)
class Gap:
    """What one row changed in one language."""

    cell: Cell
    label: str
    language: str
    fixed: int | None
    broken: int | None
    flagged: int
    chrf: float | None

    @property
    def figures(self) -> list[str]:
        counts = ["–" if count is None else str(count) for count in (self.fixed, self.broken, self.flagged)]
        return [*counts, "–" if self.chrf is None else f"{self.chrf:.1f}"]


def _compared_with(wide_table: WideTable) -> str:
    return wide_table.reference or wide_table.board.against or "native"


def title(wide_table: WideTable) -> str:
    """The heading of the rows' names."""
    return f"Against {_compared_with(wide_table).partition(' (the other')[0]}"


def explanation(wide_table: WideTable) -> str:
    """The table's caption."""
    return (
        f"Fixed and broken: items whose first choice became right or wrong against {_compared_with(wide_table)}. "
        "chrF: the heaviest English reading against the benchmark's reference translations."
    )


def gaps(wide_table: WideTable) -> list[Gap]:
    """Returns one for each language of each row that translates, or is compared with another."""
    board, found = wide_table.board, []
    chrf: dict[tuple[str, str], float | None] = {}
    for outcome in sorted(board.shown, key=lambda outcome: board.languages.index(outcome.language)):
        cell, language = outcome.cell, outcome.language
        other = board.outcomes.get((board.references[cell], language)) if cell in board.references else None
        other = other if other and other.status == OK and not other.seeds else None
        if outcome.status != OK or outcome.seeds or not (_translates(outcome) or _differs(outcome, other)):
            continue
        fixed = broken = None
        if other:
            pairs = list(zip(outcome.ranks, other.ranks, strict=True))
            fixed, broken = (sum(new == 1 != old for new, old in pairs), sum(old == 1 != new for new, old in pairs))
        if (key := (outcome.system.translator, language)) not in chrf:
            chrf[key] = TranslationQuality(outcome, board.run.data[language]).chrf()[0]
        flagged = sum(any(reading.flags for reading in item) for item in outcome.readings)
        label = daggered(wide_table.label(cell), any(outcome.touched))
        found.append(Gap(cell, label, language, fixed, broken, flagged, chrf[key]))
    return found


def _translates(outcome: Outcome) -> bool:
    return bool(outcome.readings) and not outcome.native and not outcome.passes_through


def _differs(outcome: Outcome, other: Outcome | None) -> bool:
    """Two translators that both keep the English phrases, with the same encoder and method, are one row there."""
    if other is None:
        return False
    return not (outcome.passes_through and other.passes_through and outcome.cell.names[1:] == other.cell.names[1:])
