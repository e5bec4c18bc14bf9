"""What a run's tests can tell, in words: the lines under the table that `grid` prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.reports.wide_table import WideTable
from harness.runs.leaderboard import Comparison, Leaderboard
from harness.runs.metrics import least_decimals, metric_name
from harness.runs.power import GAIN_TO_SHOW
from harness.runs.results import Cell, Outcome
from harness.runs.stats import Estimate
from harness.runs.status import OK


@dataclass(frozen=True)
class _RowTest:
    """A row's test in one language or mean, with the outcomes of both its sides."""

    cell: Cell
    column: str
    comparison: Comparison
    outcomes: Sequence[Outcome]
    compared_outcomes: Sequence[Outcome]

    @property
    def is_of_the_reference(self) -> bool:
        return self.outcomes[0].is_reference

    @property
    def is_of_translating(self) -> bool:
        """Whether it compares translations with the phrases as they are. English phrases are not translated."""
        return self.compared_outcomes[0].native and not all(outcome.passes_through for outcome in self.outcomes)

    @property
    def rows_differ(self) -> bool:
        pairs = zip(self.outcomes, self.compared_outcomes, strict=True)
        return any(ours.seeds or theirs.seeds or ours.gold_ranks != theirs.gold_ranks for ours, theirs in pairs)

    @property
    def is_undecided(self) -> bool:
        """A loss against a tuned row has no arrow either, but more items would not change that."""
        lost_to_a_tuned_row = self.comparison.against_tuned and self.comparison.gain.value < 0
        return self.comparison.verdict == 0 and self.rows_differ and not lost_to_a_tuned_row


def findings(wide_table: WideTable) -> list[str]:
    """Returns what a perfect translator gains, what the arrows mean, and what the items leave open."""
    board = wide_table.board
    metric = "hit1" if "hit1" in board.metrics else board.metrics[0]
    tests = _broadest_tests(board, metric)
    lines = [_about_the_reference(wide_table, tests, metric)]
    if any(score.verdict for score in wide_table.all_scores):
        lines.append(f"↑ better, ↓ worse than {wide_table.compared_with}, beyond chance (p < 0.05).")
    elif tests and not any(test.rows_differ for test in tests):
        lines.append(f"Every tested row gives each gold the same rank as {wide_table.compared_with}.")
    if undecided := [test for test in tests if test.is_undecided]:
        # The largest difference without an arrow is the likeliest to be misread. Nobody can deploy the reference.
        largest = max(undecided, key=lambda test: (not test.is_of_the_reference, abs(test.comparison.gain.value)))
        lines.append(_about_an_undecided_test(wide_table, largest, metric))
    return [line for line in lines if line]


def _broadest_tests(board: Leaderboard, metric: str) -> list[_RowTest]:
    """Returns each row's test in the mean of the languages or, if it has no mean, its test in each language."""
    tests = []
    for cell in board.cells:
        by_column = {}
        for column in board.columns:
            if comparison := board.entries[board.tested_line(cell, column), column].comparisons.get(metric):
                by_column[column] = comparison
        means = [column for column in by_column if column in board.means]
        for column in means[:1] or by_column:
            comparison = by_column[column]
            compared_outcomes = board.outcomes_in(comparison.reference, column)
            tests.append(_RowTest(cell, column, comparison, board.outcomes_in(cell, column), compared_outcomes))
    return tests


def _about_the_reference(wide_table: WideTable, tests: Sequence[_RowTest], metric: str) -> str:
    """Returns its largest gain over the untranslated phrases; nothing where it did not run."""
    gains = [test for test in tests if test.is_of_the_reference and test.is_of_translating]
    if not gains:
        scored = [outcome for outcome in wide_table.board.shown if outcome.is_reference and outcome.status == OK]
        if not scored:
            return ""
        return f"{scored[0].cell.translator} is a perfect translator: the benchmark's own English for each phrase."

    largest = max(gains, key=lambda test: test.comparison.gain.value)
    gain = largest.comparison.gain
    value, low, high = (_points(number, metric) for number in (gain.value, gain.low, gain.high))
    subject = f"{largest.cell.translator}, a perfect translator,"
    if len(gains) > 1:
        return f"{subject} gains up to {value} points ({low} to {high})."
    # A row can beat the reference, by chance or through its method. That is then no ceiling.
    is_beaten = any(test.comparison.gain.value > gain.value for test in tests)
    return f"{subject} gains {value} points ({low} to {high}){'' if is_beaten else ': the ceiling'}."


def _about_an_undecided_test(wide_table: WideTable, test: _RowTest, metric: str) -> str:
    comparison = test.comparison
    score = metric_name(metric) if len(wide_table.board.columns) == 1 else f"{test.column} {metric_name(metric)}"
    # Without this, an interval on one side of 0 would seem to contradict the test.
    excludes_zero = comparison.gain.low > 0 or comparison.gain.high < 0
    caveat = ", but the test is stricter than that interval" if excludes_zero else ""
    sentence = (
        f"The test cannot tell {wide_table.label(test.cell)} from {wide_table.label(comparison.reference)}: "
        f"its {score} may be {_interval_in_words(comparison.gain, metric)}{caveat}."
    )
    if comparison.items_needed is None:
        return sentence
    if comparison.items_needed <= comparison.n:
        return f"{sentence} These items are enough to show a gain of {GAIN_TO_SHOW:g}."
    return f"{sentence} About {comparison.items_needed:,} items would show a gain of {GAIN_TO_SHOW:g}."


def _interval_in_words(gain: Estimate, metric: str) -> str:
    """The interval is not corrected for several tests, so it can lie on one side of zero without an arrow."""
    low = _points(abs(gain.low), metric)
    high = _points(abs(gain.high), metric)
    if gain.high <= 0:
        return f"{high} to {low} points worse"
    if gain.low >= 0:
        return f"{low} to {high} points better"
    return f"{low} points worse to {high} better"


def _points(value: float, metric: str) -> str:
    decimals = least_decimals(metric)
    return f"{round(value, decimals) + 0.0:.{decimals}f}"
