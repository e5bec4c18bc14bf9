"""Why a translator differs from keeping the phrase native."""

from dataclasses import dataclass

from harness.reports.translation_quality import TranslationQuality
from harness.runs.leaderboard import Leaderboard
from harness.runs.results import Cell
from harness.runs.status import OK


@dataclass(frozen=True)
class Gap:
    """What one translator changed in one language."""

    cell: Cell
    language: str
    fixed: int | None
    broken: int | None
    flagged: int
    chrf: float | None

    @property
    def figures(self) -> list[str]:
        counts = ["–" if count is None else str(count) for count in (self.fixed, self.broken, self.flagged)]
        return [*counts, "–" if self.chrf is None else f"{self.chrf:.1f}"]


HEADINGS = ("fixed", "broken", "flagged", "chrF")
EXPLANATION = (
    "Fixed and broken: items whose first choice became right or wrong against native. "
    "chrF: the heaviest English reading against the benchmark's reference translations."
)


def gaps(board: Leaderboard) -> list[Gap]:
    """For each row that translates."""
    found = []
    chrf: dict[tuple[str, str], float | None] = {}
    for language in board.languages:
        for cell in board.cells:
            outcome = board.outcomes.get((cell, language))
            if outcome is None or outcome.status != OK or outcome.native or outcome.seeds or not outcome.readings:
                continue
            if outcome.passes_through:
                continue
            fixed = broken = None
            native = board.outcomes.get((board.natives[cell], language)) if cell in board.natives else None
            if native and native.status == OK:
                pairs = list(zip(outcome.ranks, native.ranks, strict=True))
                fixed, broken = (sum(new == 1 != old for new, old in pairs), sum(old == 1 != new for new, old in pairs))
            if (outcome.system.translator, language) not in chrf:
                quality = TranslationQuality(outcome, board.run.data[language])
                chrf[outcome.system.translator, language] = quality.chrf()[0]
            flagged = sum(any(reading.flags for reading in item) for item in outcome.readings)
            found.append(Gap(cell, language, fixed, broken, flagged, chrf[outcome.system.translator, language]))
    return found
