"""A grid of many languages: a line for each language, and a figure of the gains."""

from collections.abc import Callable, Sequence
from pathlib import Path

from harness.reports.tables import TextTable
from harness.reports.wide_table import UNTOUCHED, ScoreCell, TableRow, WideTable, all_marks
from harness.runs.metrics import with_unit
from harness.runs.results import Cell

_MOST_PANELS = 6


def by_language(
    wide_table: WideTable,
    metric: str,
    marks: Callable[[ScoreCell], str] = all_marks,
    rows: Sequence[TableRow] = (),
    decimals: int = 2,
) -> TextTable:
    """The rows are the columns here. They go by number, and the caption names them."""
    board, rows = wide_table.board, [row for row in rows or wide_table.rows if row.line and row.figures]
    names = [
        f"({number}) {wide_table.label(row.line.cell)}" + (f", {UNTOUCHED}" if row.line.untouched else "")
        for number, row in enumerate(rows, 1)
        if row.line
    ]
    counts = ["items", "untouched"] if any(row.line and row.line.untouched for row in rows) else ["items"]
    lines = []
    for column in board.columns:
        cells = (row.figures.get((column, metric)) for row in rows)
        texts = [f"{cell.text(decimals)}{cell.deviation}{marks(cell)}" if cell else "–" for cell in cells]
        sizes = [board.size_of(column, untouched=count == "untouched") for count in counts]
        lines.append([column, *(f"{size:,}" for size in sizes), *texts])
    headings = [*counts, *(f"({number})" for number in range(1, len(rows) + 1))]
    return TextTable(["Language"], headings, lines, f"{with_unit(metric)} of {'; '.join(names)}.")


def write_gain_figure(wide_table: WideTable, paths: list[Path]) -> None:
    """Each language's gain against its reference's score, on the items that the test covers. A panel for each row."""
    from harness.reports.plotting import OKABE_ITO, figure, wrapped

    board, metric = wide_table.board, wide_table.board.metrics[0]
    panels: dict[Cell, list[tuple[str, float, float]]] = {}
    for line in board.lines:
        entries = {language: board.entries[line, language] for language in board.languages}
        for language, entry in entries.items():
            if test := entry.comparisons.get(metric):
                panels.setdefault(line.cell, []).append((language, test.reference_score, test.gain.value))
    shown = list(panels.items())[:_MOST_PANELS]
    with figure(0.2 + 2.6 * len(shown), *paths) as drawing:
        for axes, (cell, points) in zip(drawing.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True):
            axes.axhline(0, color="grey", linewidth=0.6)
            axes.plot([x for _, x, _ in points], [y for _, _, y in points], ".", color=OKABE_ITO[0], markersize=3)
            for language, score, gain in points:
                axes.annotate(language, (score, gain), (1.5, 1), textcoords="offset points", fontsize=5)
            is_touched = any(board.tested_line(cell, language).untouched for language in board.languages)
            title = wide_table.label(cell) + (f", {UNTOUCHED}" if is_touched else "")
            axes.set(title=wrapped(title, 50), ylabel="Gain (points)")
            axes.set_xlabel(wrapped(f"{with_unit(metric)} of {wide_table.reference}", 50))
