"""The leaderboard as a booktabs table for pdflatex."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from harness.common.errors import BadInput
from harness.reports import published
from harness.reports.by_language import by_language
from harness.reports.tables import TextTable
from harness.reports.wide_table import ScoreCell, WideTable
from harness.runs.leaderboard import metric_name

_MOST_LINES = 48
_SPELLINGS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "↑": r"$\scriptstyle\uparrow$",
    "↓": r"$\scriptstyle\downarrow$",
    "≈": r"$\scriptstyle\approx$",
    "…": r"\ldots{}",
    "†": r"$^\dagger$",
    "×": r"$\times$",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "±": r"$\pm$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "→": r"$\rightarrow$",
    "°": r"$^\circ$",
    "§": r"\S{}",
    "‘": "{`}",
    "’": "{'}",
    "“": "{``}",
    "”": "{''}",
}
# What pdflatex can set in any font encoding. Other characters would stop it, so they are shown by number.
_PRINTABLE = re.compile("[ -~¡¿À-ÏÑ-Ýß-ïñ-ýÿĀ-ăĆ-ďĒ-ėĚ-ģĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-ž]")


def _escape(text: str) -> str:
    text = re.sub("[\u00a0\u2009\u202f]", " ", unicodedata.normalize("NFC", text))
    spelt = (
        _SPELLINGS.get(c) or (c if _PRINTABLE.match(c) else f"(U+{ord(c):04X})") for c in text.replace("--", "-\0-")
    )
    return "".join(spelt).replace("(U+0000)", "{}")


def _figure(figure: ScoreCell | None) -> str:
    if figure is None:
        return "--"
    value = rf"\textbf{{{figure.value:.2f}}}" if figure.best else f"{figure.value:.2f}"
    return value + _escape(figure.deviation) + (rf"\rlap{{{_escape(figure.symbols)}}}" if figure.symbols else "")


def _line(cells: Sequence[str], space: str = "") -> str:
    return " & ".join(cells) + rf" \\{space}"


def latex(wide_table: WideTable, caption: str | None = None, label: str | None = None) -> str:
    """The leaderboard, with intervals and a caption that states the method."""
    if wide_table.board.has_many_languages:
        table = by_language(wide_table, wide_table.board.metrics[0])
        notes = f"{table.caption} On {wide_table.title}. {wide_table.legend}"
        return plain_table(_side_by_side(replace(table, caption=notes)), caption, label or "tab:vwsd")
    board, width = wide_table.board, len(wide_table.board.metrics)
    names, total = len(wide_table.axes), len(wide_table.axes) + len(wide_table.keys)
    rules = (rf"\cmidrule(lr){{{first}-{first + width - 1}}}" for first in range(names + 1, total, width))
    body = [
        _line([""] * names + [rf"\multicolumn{{{width}}}{{c}}{{{column}}}" for column in board.columns]),
        " ".join(rules),
        _line([*wide_table.headings, *(metric_name(metric) for _, metric in wide_table.keys)]),
        r"\midrule",
    ]
    for row in wide_table.rows:
        figures = [row.figures.get(key) for key in wide_table.keys]
        # The braces keep a leading [ or * from being read as part of the line break before it.
        body.append(_line([*(f"{{{_escape(name)}}}" for name in row.names), *map(_figure, figures)], "[-2pt]"))
        intervals = [rf"{{\scriptsize {figure.interval}}}" if figure else "" for figure in figures]
        body.append(_line([""] * names + intervals, "[2pt]"))
    if wide_table.published:
        body += [r"\midrule", _line([rf"\multicolumn{{{total}}}{{l}}{{\emph{{{published.HEADING}}}}}"])]
    for row in wide_table.published:
        name = rf"\multicolumn{{{names}}}{{l}}{{{_escape(row.names[0])}}}"
        body.append(_line([name, *(_figure(row.figures.get(key)) for key in wide_table.keys)]))
    has_dashes = any(len(row.figures) < len(wide_table.keys) for row in wide_table.rows)
    notes = f"{wide_table.caption} A dash: no score." if has_dashes else wide_table.caption
    return _float("l" * names + "c" * len(wide_table.keys), body, caption, notes, label or "tab:vwsd")


def _side_by_side(table: TextTable) -> TextTable:
    """Folded into blocks that fit on a page."""
    blocks = -(-len(table.rows) // _MOST_LINES)
    height, header = -(-len(table.rows) // blocks), [*table.names, *table.figures]
    rows = [list(chain(*table.rows[start::height])) for start in range(height)]
    return replace(table, figures=(header * blocks)[len(table.names) :], rows=rows)


def plain_table(table: TextTable, caption: str | None, label: str) -> str:
    """Any table of texts."""
    body = [_line([f"{{{_escape(cell)}}}" for cell in row]) for row in ([*table.names, *table.figures], *table.rows)]
    columns = "l" * len(table.names) + "r" * len(table.figures)
    return _float(columns, [body[0], r"\midrule", *body[1:]], caption, table.caption, label)


def _float(columns: str, body: Sequence[str], caption: str | None, notes: str, label: str) -> str:
    """The user's caption goes first. Ours follows, since the marks mean nothing without it."""
    if not re.fullmatch(r"[\w:./+-]+", label, re.ASCII):
        raise BadInput(f"a label holds letters, digits and : . / + - _ alone, and '{label}' does not")
    caption = f"{' '.join(caption.split())} {notes}" if caption else notes
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx, a table wider than the page is scaled to fit.",
        r"\begin{table*}[t]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        r"\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{_escape(caption)}}}",
        rf"\label{{{label}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
