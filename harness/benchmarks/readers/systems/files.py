"""A system's output in a file, a folder or a zip."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.benchmarks.readers import tabular
from harness.benchmarks.readers.archives import check_parquet, open_zip
from harness.benchmarks.readers.systems.claims import Claim, Vocabulary, as_number
from harness.benchmarks.readers.systems.objects import claims_in_object
from harness.benchmarks.readers.systems.tables import SystemTable, claims_in_table, column_called
from harness.benchmarks.readers.tabular import Row
from harness.common.errors import BadInput, explained

SUFFIXES = (*tabular.SUFFIXES, ".trec", ".run", ".json", ".jsonl", ".ndjson", ".npy", ".parquet")
_OFFICIAL_NAME = re.compile(r"(predictions?|scores?)\.[a-z]{2,3}([_-]\w+)?\.\w+", re.IGNORECASE)
_OTHER_NAME = re.compile(r"(?!\.).*(pred|submission|rank|score|\.trec$).*", re.IGNORECASE)
_TREC_COLUMNS = ("item", "", "picture", "rank", "score", "")


def claims_in_path(path: Path, vocabulary: Vocabulary) -> list[Claim]:
    """Those of a file, or of the files in a folder or a zip."""
    contents = _contents(path)
    if not contents:
        raise BadInput(f"{path} holds no file such as prediction.en.txt")
    claims: list[Claim] = []
    file_of: dict[str, str] = {}
    for name, content in contents.items():
        found = _claims_in_file(name, content, vocabulary)
        for language in {claim.language for claim in found}:
            if file_of.setdefault(language, name) != name:
                raise BadInput(f"{file_of[language]} and {name} are both predictions for '{language}'")
        claims += found
    return claims


def _contents(path: Path) -> dict[str, bytes]:
    if not path.exists():
        raise BadInput(f"{path} does not exist")
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        names = _among(map(str, sorted(path.iterdir()))) if path.is_dir() else [str(path)]
        return {name: tabular.read_bytes(Path(name)) for name in names}
    if path.suffix.lower() != ".zip" and not path.read_bytes().startswith(b"PK"):
        raise BadInput(f"{path} is of no known kind; these are: {', '.join(SUFFIXES)}, .zip")
    with open_zip(path) as (archive, members):
        names = _among(member.filename for member in members)
        tabular.check_size(str(path), sum(archive.getinfo(name).file_size for name in names))
        contents = {f"{path}/{name}": archive.read(name) for name in names}
    tabular.check_shape(str(path), b"".join(contents.values()).decode("latin-1"))
    return contents


def _among(files: Iterable[str]) -> list[str]:
    """The files with official names or, without any, with another usual one."""
    readable = [file for file in files if Path(file).suffix.lower() in SUFFIXES]
    official = [file for file in readable if _OFFICIAL_NAME.fullmatch(Path(file).name)]
    return official or [file for file in readable if _OTHER_NAME.fullmatch(Path(file).name)]


def _claims_in_file(name: str, content: bytes, vocabulary: Vocabulary) -> list[Claim]:
    suffix = Path(name).suffix.lower()
    if suffix == ".npy":
        with explained(BadInput, f"{name} is no array of numbers or texts"):
            array = np.load(io.BytesIO(content))
        tabular.check_cells(name, max(array.size, *array.shape, 0))
        return claims_in_object(array, name, vocabulary)
    if suffix == ".parquet":
        import pandas as pd

        with explained(BadInput, f"{name} cannot be read"):
            check_parquet(name, io.BytesIO(content), len(content))
            frame = pd.read_parquet(io.BytesIO(content))
        return claims_in_object(frame, name, vocabulary)
    text = tabular.decode(name, content)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return claims_in_object(_json(name, text), name, vocabulary)
    return claims_in_table(_table(name, tabular.parse_rows(name, text), vocabulary), vocabulary)


def _json(name: str, text: str) -> Any:
    """One value, or a value a line."""
    tabular.check_shape(name, text)
    with explained(BadInput, f"{name} is no JSON"):
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]


def _table(name: str, rows: Sequence[Row], vocabulary: Vocabulary) -> SystemTable:
    if _is_parted_by_spaces(rows[-1], vocabulary):
        rows = [replace(row, cells=re.split(r"[\s,;]+", " ".join(row.cells).lstrip("# "))) for row in rows]
    if _is_trec(rows[-1].cells):
        if odd := [row for row in rows if not _is_trec(row.cells)]:
            raise odd[0].error("expected the six cells of a TREC run: query, Q0, picture, rank, score and name")
        return SystemTable(name, _TREC_COLUMNS, [row.cells for row in rows], list(map(str, rows)))
    headings, body = tabular.split_headings(list(rows), lambda row: _is_heading(row, rows, vocabulary))
    # A single cell is a title.
    header = next((row.cells for row in reversed(headings) if len(row.cells) > 1), [])
    header = [cell.removeprefix("# ") for cell in header]  # NumPy writes its header as a comment.
    cells = [list(map(tabular.unguarded, row.cells)) for row in body]
    return SystemTable(name, header, cells, list(map(str, body)))


def _is_trec(cells: Sequence[str]) -> bool:
    return len(cells) == len(_TREC_COLUMNS) and cells[1].upper() == "Q0"


def _is_parted_by_spaces(row: Row, vocabulary: Vocabulary) -> bool:
    if len(row.cells) > 1 or row.cells[0] in vocabulary.pictures:
        return False
    words = row.cells[0].split()
    return _is_trec(words) or all(word in vocabulary.pictures or as_number(word) is not None for word in words)


def _is_heading(row: Row, rows: Sequence[Row], vocabulary: Vocabulary) -> bool:
    cells = [cell for cell in row.cells if cell]
    last_names_pictures = any(cell in vocabulary.pictures for cell in rows[-1].cells)
    if _numbers_the_columns(row, rows, vocabulary):
        return True
    if any(cell in vocabulary.pictures or tabular.is_picture_name(cell) for cell in cells):
        # Above scores, pictures' names head the columns. Above rankings, they are one.
        return not last_names_pictures and any(as_number(cell) is not None for cell in rows[-1].cells)
    return all(as_number(cell) is None for cell in cells) or (len(cells) > 1 and column_called(cells[0]) is not None)


def _numbers_the_columns(row: Row, rows: Sequence[Row], vocabulary: Vocabulary) -> bool:
    """pandas heads a frame's columns 0, 1, 2 and so on, which could also be an item's scores."""
    numbers = sorted(int(cell) for cell in row.cells if cell.isdecimal() and len(cell) < 5)
    counts_up = len(numbers) > 1 and numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
    if not counts_up or row is not next(one for one in rows if len(one.cells) > 1):
        return False
    if len(numbers) < len(row.cells):
        return not row.cells[0] or column_called(row.cells[0]) is not None
    below = [one for one in rows if one.line > row.line]
    return vocabulary.is_item_count(len(below)) or not all(cell.isdecimal() for cell in rows[-1].cells)
