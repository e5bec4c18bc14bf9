"""The leaderboard in long and in wide form."""

from harness.benchmarks.readers.tabular import format_rows
from harness.reports.published import SOURCE, published
from harness.reports.wide_table import UNTOUCHED
from harness.runs.leaderboard import AVERAGE, Leaderboard
from harness.runs.records import as_csv, records
from harness.runs.results import AXES, NO_VALUE


def long_csv(board: Leaderboard) -> str:
    """A line for each row and language, with the tests."""
    rows = records(board, tests=True)
    for name, scores in published(board.run).items():
        for column in dict.fromkeys(column for column, _ in scores):
            names = dict(zip(AXES, (NO_VALUE, name, NO_VALUE), strict=True))
            figures = {metric: scores.get((column, metric)) for metric in board.metrics}
            rows.append({**names, "language": column, **figures, "status": "published", "signature": SOURCE})
    return as_csv(rows)


def wide_csv(board: Leaderboard) -> str:
    """A line for each row, as papers have it."""
    keys = [(column, metric) for column in board.columns for metric in board.metrics]
    rows: list[list[object]] = [[*AXES, *(f"{column}_{metric}" for column, metric in keys), "note"]]
    for line in board.lines:
        scores = [board.entries[line, column].scores.get(metric) for column, metric in keys]
        entries = [board.entries[line, language] for language in board.languages]
        remarks = ["tuned on some of these items"] if any(entry.seen for entry in entries) else []
        remarks += ["retrieved a copy of a candidate for some items"] if any(entry.copies for entry in entries) else []
        outcomes = board.outcomes_in(line.cell, AVERAGE)
        counts = {"unreadable replies": sum(o.unreadable for o in outcomes), "tied": sum(sum(o.tied) for o in outcomes)}
        remarks += [f"{what}: {count}" for what, count in counts.items() if count]
        remarks += ["model-written items"] if board.run.about.data.is_model_written else []
        note = UNTOUCHED if line.untouched else "; ".join(remarks)
        rows.append([*line.cell.names, *(score and round(score.value, 2) for score in scores), note])
    for name, figures in published(board.run).items():
        rows.append([NO_VALUE, name, NO_VALUE, *(figures.get(key) for key in keys), "published"])
    return format_rows(rows)
