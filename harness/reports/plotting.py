"""The style of every figure: a paper's column width, and colours that colour-blind readers tell apart."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from harness.common.console import printable
from harness.common.files import staged_file
from harness.common.text import digest

COLUMN_INCHES = 3.3
OKABE_ITO = ("#0072B2", "#E69F00", "#009E73", "#000000", "#CC79A7", "#D55E00", "#56B4E9")
_STYLE: Any = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "text.parse_math": False,
    "text.usetex": False,
}


@contextmanager
def figure(height_inches: float, *paths: Path) -> Iterator[Figure]:
    """Yields a figure to draw on, and saves it to each path."""
    with matplotlib.rc_context(_STYLE):
        drawing = Figure(figsize=(COLUMN_INCHES, height_inches), layout="constrained")
        yield drawing
        for path in paths:
            with staged_file(path) as partial:
                drawing.savefig(partial, dpi=300)


def language_style(column: str) -> dict[str, Any]:
    """The same in every figure, whichever other languages are in it."""
    fixed = ("en", "it", "fa", "avg")
    number = fixed.index(column) if column in fixed else 4 + int(digest(column, 8), 16) % 21
    colour = OKABE_ITO[number if number < 4 else 4 + number % 3]
    return {"color": colour, "marker": "os^Dv<>PX*h"[number if number < 4 else 4 + number % 7]}


def wrapped(text: str, width: int = 22) -> str:
    """A label broken into short lines."""
    spaced = text.replace("+", " + ") if len(text) > width else text
    return textwrap.fill(printable(spaced), width, max_lines=3, placeholder="…")
