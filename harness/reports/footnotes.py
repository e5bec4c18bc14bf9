"""The lines under a table: what did not run, what was flagged, what was tuned."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from harness.common.errors import counted
from harness.runs.leaderboard import Leaderboard, Line
from harness.runs.results import NO_VALUE, Cell
from harness.runs.status import NO_GOLD, OK, Status


def daggered(text: str, touched: object) -> str:
    """With † if some of its items were seen in training or tuning, or looked up."""
    return f"{text}†" if touched else text


@dataclass(frozen=True)
class Footnotes:
    """The remarks on a table, each naming the rows that it concerns."""

    board: Leaderboard
    axes: Sequence[str]
    """Those that tell the rows apart."""

    def label(self, cell: Cell) -> str:
        if cell.translator == NO_VALUE:
            return str(cell)
        return " × ".join(name for axis in self.axes if (name := getattr(cell, axis)) != NO_VALUE)

    @property
    def cautions(self) -> list[str]:
        """What a reader of the figures must know."""
        board = self.board
        causes = {"seen": "trained or tuned on some of these items", "copies": "retrieved a copy of a candidate"}
        touched: dict[str, list[Cell]] = defaultdict(list)
        for cell, (count, cause) in product(board.cells, causes.items()):
            entries = {language: board.entries[Line(cell), language] for language in board.languages}
            if shares := [f"{x} {getattr(e, count)} of {e.n}" for x, e in entries.items() if getattr(e, count)]:
                touched[f"{cause} ({', '.join(shares)})"].append(cell)
        found = [f"† {self._describe(cells)}: {overlap}." for overlap, cells in touched.items()]
        if touched:
            found.append("The untouched items are the others; a test scores both its rows on those alone.")
        if board.left_out:
            found.append(
                f"{counted(board.left_out, 'more row')} ran and {'is' if board.left_out == 1 else 'are'} left out."
            )
        if board.run.about.data.path == "sample":
            found.append("The sample is a demonstration, not a benchmark to cite.")
        return found

    @property
    def problems(self) -> list[str]:
        """What did not run, a line for each cause."""
        causes: dict[Status, dict[Cell, list[str]]] = defaultdict(lambda: defaultdict(list))
        for outcome in self.board.shown:
            if outcome.status != OK:
                causes[outcome.status][outcome.cell].append(outcome.language)
        return [
            f"{self._who(cells)}: {status}" + (", so predictions only" if status == NO_GOLD else "")
            for status, cells in causes.items()
        ]

    @property
    def notes(self) -> list[str]:
        notes: dict[str, dict[Cell, list[str]]] = defaultdict(lambda: defaultdict(list))
        flagged: dict[tuple[str, str], str] = {}
        for outcome in self.board.shown:
            for note in outcome.notes:
                notes[note][outcome.cell].append(outcome.language)
            if outcome.readings and (key := (outcome.cell.translator, outcome.language)) not in flagged:
                items = [found for item in outcome.readings if (found := {f for r in item for f in r.flags})]
                kinds = Counter(flag for found in items for flag in sorted(found))
                details = ", ".join(f"{flag} {count}" for flag, count in kinds.most_common())
                flagged[key] = f"{counted(len(items), 'item')} flagged ({details})" if items else ""
        return [f"{name} ({language}): {text}" for (name, language), text in flagged.items() if text] + [
            f"{self._who(cells)}: {note}" for note, cells in notes.items()
        ]

    def _who(self, cells: Mapping[Cell, list[str]]) -> str:
        by_languages: dict[str, list[Cell]] = defaultdict(list)
        for cell, languages in cells.items():
            by_languages[", ".join(languages)].append(cell)
        return "; ".join(f"{self._describe(group)} ({languages})" for languages, group in by_languages.items())

    def _describe(self, group: Sequence[Cell]) -> str:
        """By as few axes as pick out exactly these cells."""
        if len(group) == len(self.board.cells) > 1:
            return "all rows"
        if 0 < len(others := [cell for cell in self.board.cells if cell not in group]) < len(group) / 2:
            return f"all rows but {self._describe(others)}"
        if any(cell.translator == NO_VALUE for cell in group):
            return ", ".join(map(self.label, group))
        names = {axis: list(dict.fromkeys(getattr(cell, axis) for cell in group)) for axis in self.axes}
        for axes in (axes for count in (1, 2, 3) for axes in combinations(self.axes, count)):
            if {c for c in self.board.cells if all(getattr(c, axis) in names[axis] for axis in axes)} == set(group):
                return " × ".join(", ".join(names[axis]) for axis in axes)
        return ", ".join(map(self.label, group))
