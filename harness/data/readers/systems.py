"""An outside system's rankings or scores, from files, dicts or DataFrames."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.common.errors import BadInput, explained
from harness.common.text import language_code, languages_in, normalise, visible
from harness.data.benchmark import Item, LanguageSet
from harness.data.readers import predictions, tabular
from harness.data.readers.predictions import Ranking
from harness.data.readers.tabular import Row
from translators.spelling import letters

Answer = Ranking | list[float]
"""For one item: names, best first; or a score for each candidate, in the benchmark's order."""
Sets = Mapping[str, LanguageSet]

_COLUMNS = {
    "picture": ["candidate", "image", "file name"],
    "score": ["logit", "probability", "similarity"],
    "item": ["line", "number"],
    "phrase": ["query"],
    "language": ["lang"],
}
_LARGEST = 3e38


def read_system(source: Any, name: str, sets: Sets) -> dict[str, list[Answer]]:
    """For the chosen items of each language that it has."""
    if isinstance(source, Path):
        return _from_path(source, sets)
    if hasattr(source, "columns"):
        return _from_frame(source, name, sets)
    if not isinstance(source, Mapping):
        source = {_only_language(name, sets): source}
    rows = {language_code(str(x)): (x, entries) for x, entries in source.items()}
    predictions.check_languages(name, rows, sets)
    return {x: _from_lists(f"{name}, {key}", entries, sets[x]) for x, (key, entries) in rows.items() if x in sets}


def _from_path(path: Path, sets: Sets) -> dict[str, list[Answer]]:
    if path.suffix == ".json":
        with explained(BadInput, f"{path} is no JSON"):
            content = json.loads(tabular.read_text(path))
        return read_system(content, str(path), sets)
    if path.suffix == ".parquet" and path.is_file():
        import pandas as pd

        with explained(BadInput, f"{path} cannot be read"):
            frame = pd.read_parquet(path)
        return _from_frame(frame, str(path), sets)
    if path.is_file() and path.suffix.lower() in tabular.SUFFIXES:
        top = tabular.read_rows(path)[:6]
        if any({"picture", "score"} <= set(tabular.column_names(row, _COLUMNS)) for row in top):
            return _from_table(
                ((str(row), cells) for row, cells in tabular.read_columns(path, _COLUMNS)), path.stem, sets
            )
    return {x: _from_rows(rows, sets[x]) for x, rows in predictions.read_submission(path, sets).items()}


def _from_rows(rows: list[Row], subset: LanguageSet) -> list[Answer]:
    names = {name for item in subset.whole for name in item.candidates}
    if set(rows[-1].cells) <= names or not _is_number(rows[-1].cells[0]):
        return list(predictions.checked_rankings(rows, subset))
    rows = tabular.split_headings(rows, lambda row: not any(map(_is_number, row.cells)))[1]
    items = _items_for(rows[0].file, len(rows), subset)
    found = {item.place: _scores(str(row), row.cells, item) for row, item in zip(rows, items, strict=True)}
    return [found[item.place] for item in subset.items]


def _from_lists(name: str, entries: Any, subset: LanguageSet) -> list[Answer]:
    with explained(BadInput, f"{name}: expected an entry for each item"):
        entries = [
            entry if isinstance(entry, Mapping) else [entry] if isinstance(entry, str) else list(entry)
            for entry in entries
        ]
    rows = []
    for number, (entry, item) in enumerate(zip(entries, _items_for(name, len(entries), subset), strict=True), 1):
        cells = list(
            map(str, _in_order(f"{name}, item {number}", entry, item) if isinstance(entry, Mapping) else entry)
        )
        rows.append(Row(name, number, cells or [""], cells))
    return _from_rows(rows, subset)


def _from_frame(frame: Any, name: str, sets: Sets) -> dict[str, list[Answer]]:
    known = {letters(word): column for column, words in _COLUMNS.items() for word in (column, *words)}
    columns = {known[letters(str(heading))]: heading for heading in frame.columns if letters(str(heading)) in known}
    if not {"picture", "score"} <= columns.keys():
        raise BadInput(
            f"{name} needs the columns picture, score, and item or phrase; it has {', '.join(map(str, frame.columns))}"
        )
    records = zip(*(map(str, frame[heading]) for heading in columns.values()), strict=True)
    rows = ((f"{name}, row {n}", dict(zip(columns, record, strict=True))) for n, record in enumerate(records, 1))
    return _from_table(rows, name, sets)


def _from_table(rows: Iterable[tuple[str, Mapping[str, str]]], name: str, sets: Sets) -> dict[str, list[Answer]]:
    """A row for each item and candidate. An item goes by its number in the benchmark, from 1, or by its phrase."""
    found: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    by_number = False
    for place, cells in rows:
        language = language_code(cells.get("language") or _only_language(name, sets))
        by_number = bool(cells.get("item"))
        key = cells["item"].removesuffix(".0") if by_number else normalise(cells.get("phrase", ""), language)
        if key in ("", "0"):
            raise BadInput(f"{place}: expected the item's number, counted from 1, or its phrase")
        picture, score = visible(cells.get("picture", "")), cells.get("score", "")
        if found[language][key].setdefault(picture, score) != score:
            raise BadInput(f"{place}: a second score for '{picture}' in '{key}'; give one system, and number its items")
    predictions.check_languages(name, found, sets)
    answers: dict[str, list[Answer]] = {}
    for language in (language for language in found if language in sets):
        numbers = {item.place: str(number) for number, item in enumerate(sets[language].whole, 1)}
        answers[language] = []
        for item in sets[language].items:
            key = numbers[item.place] if by_number else item.phrase.text
            place = f"{name}, {language} item {numbers[item.place]}"
            answers[language].append(_scores(place, _in_order(place, found[language][key], item), item))
    return answers


def _only_language(name: str, sets: Sets) -> str:
    if len(found := languages_in(name, sets) or list(sets)) > 1:
        raise BadInput(f"{name} does not say its language; add a column or key for it, or give -l")
    return found[0]


def _items_for(name: str, count: int, subset: LanguageSet) -> Sequence[Item]:
    for items in (subset.items, subset.whole):
        if len(items) == count:
            return items
    raise BadInput(f"{name} has {count:,} items, and the data has {len(subset.whole):,}")


def _in_order(place: str, by_name: Mapping[Any, Any], item: Item) -> list[Any]:
    if missing := [name for name in item.candidates if name not in by_name]:
        raise BadInput(f"{place}: no score for the candidate '{missing[0]}'")
    return [by_name[name] for name in item.candidates]


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\u2212", "-"))


def _is_number(cell: str) -> bool:
    try:
        _number(cell)
    except ValueError:
        return False
    return True


def _scores(place: str, cells: Sequence[str], item: Item) -> list[float]:
    if len(cells) != len(item.candidates):
        raise BadInput(f"{place}: {len(cells)} scores for {len(item.candidates)} candidates")
    if odd := [cell for cell in cells if not (_is_number(cell) and abs(_number(cell)) < _LARGEST)]:
        raise BadInput(f"{place}: the score '{odd[0]}' is no finite number")
    return list(map(_number, cells))
