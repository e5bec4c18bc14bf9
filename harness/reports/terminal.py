"""Tables for a terminal. They read at 80 columns and without colour."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.common.console import new_table, plain
from harness.reports import gaps, published, tables
from harness.reports.by_language import by_language
from harness.reports.footnotes import daggered
from harness.reports.wide_table import UNTOUCHED, ScoreCell, TableRow, WideTable
from harness.runs.leaderboard import Leaderboard, Line, metric_name
from harness.runs.results import NO_VALUE, Cell

_NARROWEST_LABEL = 10


@dataclass(frozen=True)
class _Record:
    group: str
    label: str
    cells: Sequence[Text]


def print_leaderboard(console: Console, wide_table: WideTable) -> None:
    """The table that follows a run."""
    board = wide_table.board
    console.print(
        plain(wide_table.title[0].upper() + wide_table.title[1:] if wide_table.published else wide_table.title, "bold")
    )
    rows = [row for row in wide_table.rows + wide_table.published if row.figures]
    if any(row.line for row in rows) and board.has_many_languages:
        _print_by_language(console, by_language(wide_table, board.metrics[0]))
    elif any(row.line for row in rows):
        digits = {k: 5 + any(row.figures[k].value > 99.99 for row in rows if k in row.figures) for k in wide_table.keys}
        texts = {key: [_figure(row.figures.get(key), digits[key]) for row in rows] for key in wide_table.keys}
        widths = {x: sum(1 + max(map(len, texts[x, metric])) for metric in board.metrics) for x in board.columns}
        for columns in _fitting(widths, console.width - max(_NARROWEST_LABEL, len(wide_table.headings[0]))):
            keys = [key for key in wide_table.keys if key[0] in columns]
            headings = [(column if metric == board.metrics[0] else "", metric_name(metric)) for column, metric in keys]
            records = [_record(wide_table, row, [texts[key][n] for key in keys]) for n, row in enumerate(rows)]
            _print_aligned(console, wide_table.headings[0], headings, records, gap=1)
    for text in filter(None, [f"* {wide_table.best}" if wide_table.best else "", wide_table.common, wide_table.tests]):
        console.print(plain(text, "dim"))
    for style, lines in (
        ("yellow", wide_table.footnotes.problems),
        ("", wide_table.footnotes.notes + wide_table.footnotes.cautions),
    ):
        for text in lines:
            console.print(plain(text, style))


def _print_by_language(console: Console, table: tables.TextTable) -> None:
    """In several tables, where one line cannot hold every row."""
    count = max(1, (console.width - 18) // 10)
    for start in range(1, len(table.figures), count):
        headings = [("", table.figures[0]), *(("", f"{one:>6}") for one in table.figures[start : start + count])]
        records = [
            _Record("", name, [Text(f"{size:>5}"), *(Text(_aligned(text)) for text in texts[start - 1 :][:count])])
            for name, size, *texts in table.rows
        ]
        _print_aligned(console, table.names[0], headings, records, gap=1)
    console.print(plain(table.caption))


def _aligned(score: str) -> str:
    """On its decimal point."""
    whole, point, rest = score.partition(".")
    return f"{whole:>3}{point}{rest}"


def _fitting(widths: Mapping[str, int], room: int) -> list[list[str]]:
    """The columns of each table, where one cannot hold them all."""
    groups: list[list[str]] = [[]]
    for column in widths:
        if groups[-1] and sum(widths[one] for one in (*groups[-1], column)) > room:
            groups.append([])
        groups[-1].append(column)
    return groups


def print_report(console: Console, wide_table: WideTable) -> None:
    """The leaderboard with intervals, tests and gaps."""
    board = wide_table.board
    print_leaderboard(console, wide_table)
    if board.has_many_languages and len(board.metrics) > 1:
        _print_by_language(console, by_language(wide_table, board.metrics[1]))
    for column in board.means if board.has_many_languages else board.columns:
        _print_intervals(console, wide_table, column)
    console.print(plain("95% Wilson intervals; a target word's items count as one cluster.", "dim"))
    if wide_table.reference:
        print_table(
            console,
            replace(tables.gains(wide_table), caption=f"Gains over {wide_table.reference}; † on untouched items."),
        )
    for table in _matrices(board, console.width):
        console.print()
        console.print(table)
    if found := gaps.gaps(board):
        records = [
            _Record(gap.language, wide_table.label(gap.cell), [Text(figure.rjust(5)) for figure in gap.figures])
            for gap in found
        ]
        _print_aligned(console, "Against native", [("", name.rjust(5)) for name in gaps.HEADINGS], records)
        console.print(plain(gaps.EXPLANATION, "dim"))


def _figure(figure: ScoreCell | None, digits: int = 6) -> Text:
    if figure is None:
        return Text("–".rjust(digits), "dim")
    return Text(
        f"{figure.value:{digits}.2f}{figure.deviation}{'*' if figure.best else ''}{figure.symbols}",
        "bold" if figure.best else "",
    )


def _record(wide_table: WideTable, row: TableRow, cells: Sequence[Text]) -> _Record:
    if row.line is None:
        return _Record(published.HEADING, row.names[0], cells)
    cell = row.line.cell
    names = [name for axis in wide_table.axes if (name := getattr(cell, axis)) != NO_VALUE]
    first, *others = [str(cell)] if cell.translator == NO_VALUE else names or [NO_VALUE]
    return _Record(" × ".join(others), f" {UNTOUCHED}" if row.line.untouched else first, cells)


def _print_intervals(console: Console, wide_table: WideTable, column: str) -> None:
    board, records = wide_table.board, []
    for row in wide_table.rows:
        if row.line is None or not board.entries[row.line, column].scores:
            continue
        if not row.line.untouched or board.entries[Line(row.line.cell), column].touched:
            figures = [row.figures.get((column, metric)) for metric in board.metrics]
            texts = [daggered(f"{one.value:6.2f} {one.interval}", one.touched) if one else "     –" for one in figures]
            records.append(_record(wide_table, row, list(map(Text, texts))))
    if records:
        _print_aligned(console, column, [("", f"{metric_name(metric):>6} [95%]") for metric in board.metrics], records)


def print_table(console: Console, table: tables.TextTable) -> None:
    """The last of its names is a line's label, and the others head its group."""
    count = len(table.names)
    widths = [
        max(len(heading), *(len(row[n]) for row in table.rows), 0) for n, heading in enumerate(table.figures, count)
    ]
    records = [
        _Record(
            ", ".join(row[: count - 1]),
            row[count - 1],
            [plain(x.rjust(w)) for x, w in zip(row[count:], widths, strict=True)],
        )
        for row in table.rows
    ]
    if records:
        headings = [("", heading.rjust(width)) for heading, width in zip(table.figures, widths, strict=True)]
        _print_aligned(console, table.names[-1], headings, records, gap=1)
        console.print(plain(table.caption, "dim"))


def _print_aligned(
    console: Console, corner: str, headings: Sequence[tuple[str, str]], records: Sequence[_Record], gap: int = 2
) -> None:
    """rich's Table folds long names into a narrow column. Here such a name gets a line of its own."""
    widths = [
        max(*map(len, heading), *(len(record.cells[number]) for record in records))
        for number, heading in enumerate(headings)
    ]
    labels = [plain(f"  {record.label}" if record.group else record.label) for record in records]
    longest = max(len(corner), *(label.cell_len for label in labels))
    label_width = min(longest, max(console.width - sum(widths) - gap * len(widths), len(corner)))
    gap += label_width + sum(widths) + (gap + 1) * len(widths) <= console.width

    def print_line(label: Text, cells: Sequence[Text]) -> None:
        if label.cell_len > label_width:
            console.print(label, overflow="fold")
            label = Text()
        padded = (
            part
            for cell, width in zip(cells, widths, strict=True)
            for part in (" " * gap, cell, " " * (width - len(cell)))
        )
        line = Text.assemble(label, " " * (label_width - label.cell_len), *padded)
        line.rstrip()
        console.print(line, soft_wrap=True)

    rule = Text("─" * (label_width + sum(widths) + gap * len(widths)), "dim")
    console.print()
    if any(upper for upper, _ in headings):
        print_line(Text(), [Text(upper, "bold") for upper, _ in headings])
    print_line(Text(corner, "bold"), [Text(lower, "bold") for _, lower in headings])
    console.print(rule)
    for group, members in groupby(zip(records, labels, strict=True), lambda pair: pair[0].group):
        if group:
            console.print(plain(group, "cyan"), overflow="fold")
        for record, label in members:
            print_line(label, record.cells)
    console.print(rule)


def _matrices(board: Leaderboard, width: int) -> Iterator[Table]:
    cells = [cell for cell in board.cells if cell.translator != NO_VALUE]
    translators, encoders, methods = ([*dict.fromkeys(cell.names[axis] for cell in cells)] for axis in range(3))
    if len(translators) * len(encoders) < 2 or "hit1" not in board.metrics or board.has_many_languages:
        return
    per_table = max(1, (width - 24) // 14)
    for language in board.languages:
        best = board.best(language, "hit1")
        for method in methods:
            for start in range(0, len(encoders), per_table):
                shown = encoders[start : start + per_table]
                table = new_table()
                table.add_column(plain(f"{language} HIT@1, {method}"), overflow="fold")
                for encoder in shown:
                    table.add_column(plain(encoder), overflow="fold", min_width=7)
                for translator in translators:
                    lines = [Line(Cell(translator, encoder, method)) for encoder in shown]
                    figures = [_matrix_figure(board, line, language, line in best) for line in lines]
                    table.add_row(plain(translator), *figures)
                yield table


def _matrix_figure(board: Leaderboard, line: Line, language: str, best: bool) -> Text:
    entry = board.entries.get((line, language))
    if entry is None or not entry.scores:
        return _figure(None)
    return _figure(ScoreCell(entry.scores["hit1"].value, best=best, touched=entry.touched))
