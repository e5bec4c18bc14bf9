"""The leaderboard in long form: leaderboard.csv, and the API's frames."""

from collections.abc import Sequence

from harness.benchmarks.readers.tabular import format_rows
from harness.compute.ledger import total
from harness.runs.leaderboard import AVERAGE, METRICS, Entry, Leaderboard, Line
from harness.runs.results import AXES, Outcome

Record = dict[str, object]
SCORES = ("hit1", "mrr", "hit1_low", "hit1_high", "mrr_low", "mrr_high")
_TESTS = ["hit1_gain", "hit1_p", "mrr_gain", "mrr_p"]
_TESTS += ["hit1_gain_low", "hit1_gain_high", "hit1_p_raw", "mrr_gain_low", "mrr_gain_high", "mrr_p_raw"]


def records(board: Leaderboard, *, tests: bool = False) -> list[Record]:
    """A row per cell and language. The `untouched_` columns exist only where some cell has touched items."""
    any_touched = any(line.untouched for line in board.lines)
    any_replies = any(any(outcome.replies) for outcome in board.shown)
    rows = []
    for cell in board.cells:
        for column in (*board.languages, *(board.means if board.has_many_languages else [AVERAGE])):
            entry = board.entries[Line(cell), column]
            untouched = board.entries[Line(cell, untouched=True), column] if entry.touched else entry
            row: Record = {**dict(zip(AXES, cell.names, strict=True)), "language": column, "n": entry.n}
            row |= _scores(entry) | {"status": str(entry.status), "signature": entry.signature}
            if any_touched:
                row |= {f"untouched_{name}": value for name, value in ({"n": untouched.n} | _scores(untouched)).items()}
            if any_replies:
                row |= _chat_counts(board.outcomes_in(cell, column))
            rows.append(row | _tests(untouched) if tests else row)
    dropped = tuple(f"{start}{m}" for m in METRICS if m not in board.metrics for start in ("", "untouched_"))
    return [{name: value for name, value in row.items() if not name.startswith(dropped)} for row in rows]


def as_csv(rows: Sequence[Record]) -> str:
    """With the first record's columns."""
    header = list(rows[0])
    values = ([row.get(name) for name in header] for row in rows)
    return format_rows([header, *([round(v, 6) + 0.0 if isinstance(v, float) else v for v in row] for row in values)])


def _scores(entry: Entry) -> Record:
    record: Record = dict.fromkeys(SCORES)
    for metric, score in entry.scores.items():
        record |= {metric: score.value, f"{metric}_low": score.low, f"{metric}_high": score.high}
    return record


def _chat_counts(outcomes: Sequence[Outcome]) -> Record:
    """Summed over the languages of a mean."""
    counts: Record = {
        "replies": sum(len(own) for outcome in outcomes for own in outcome.replies),
        "unreadable": sum(outcome.unreadable for outcome in outcomes),
        "tied": sum(sum(outcome.tied) for outcome in outcomes),
    }
    counts |= {
        name: total(getattr(one.cost, name) for one in outcomes) for name in ("calls", "tokens_in", "tokens_out")
    }
    return counts if all(outcome.rankings for outcome in outcomes) else dict.fromkeys(counts)


def _tests(entry: Entry) -> Record:
    record: Record = dict.fromkeys(["against", *_TESTS])
    for metric, test in entry.comparisons.items():
        gain = test.gain
        parts = {"gain": gain.value, "gain_low": gain.low, "gain_high": gain.high, "p": test.p, "p_raw": test.raw_p}
        record |= {"against": str(test.reference)} | {f"{metric}_{part}": value for part, value in parts.items()}
    return record
