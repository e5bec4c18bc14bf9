"""A system's output as Python objects: what a program passes, or what JSON and NumPy files hold."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.benchmarks.readers.systems.claims import Claim, Vocabulary, item_number
from harness.benchmarks.readers.systems.tables import SystemTable, claims_in_table, column_called, scores_by_name
from harness.common.errors import BadInput
from harness.common.text import language_code, visible


def claims_in_object(source: Any, name: str, vocabulary: Vocabulary, language: str | None = None) -> list[Claim]:
    """Those of a list, an array, a dict or a DataFrame."""
    if hasattr(source, "columns"):
        return claims_in_table(_table_of_frame(source, name), vocabulary, language)
    if isinstance(source, Mapping):
        return _claims_in_mapping(source, name, vocabulary, language)
    entries = _plain(source)
    if not isinstance(entries, list):
        raise BadInput(f"{name}: expected an entry for each item")
    places = [f"{name}, entry {number}" for number in range(1, len(entries) + 1)]
    if entries and all(isinstance(entry, Mapping) for entry in entries) and any(map(column_called, entries[0])):
        header = list(dict.fromkeys(key for entry in entries for key in entry))
        rows = [[_plain(entry.get(key)) for key in header] for entry in entries]
        return claims_in_table(SystemTable(name, list(map(str, header)), rows, places), vocabulary, language)
    language = language or vocabulary.language_of(name)
    return [_with_answer(Claim(place, language), entry) for place, entry in zip(places, entries, strict=True)]


def _plain(value: Any) -> Any:
    """Arrays, tensors, tuples and generators as lists, and their elements as Python's own."""
    if hasattr(value, "tolist"):
        return value.tolist()
    is_sequence = hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping | set)
    return list(value) if is_sequence else value


def _with_answer(claim: Claim, entry: Any) -> Claim:
    entry = _plain(entry)
    if isinstance(entry, Mapping):
        claim.scores = scores_by_name(claim.place, entry)
        return claim
    cells = list(map(_plain, entry)) if isinstance(entry, list) else [entry]
    # A model that is called on one phrase at a time returns batches of one.
    claim.cells = cells[0] if len(cells) == 1 and isinstance(cells[0], list) else cells
    return claim


def _table_of_frame(frame: Any, name: str) -> SystemTable:
    index_names = [level or "index" for level in frame.index.names]
    # After unstack(), the pictures are the last level of the columns.
    headings = [heading[-1] or heading[0] if isinstance(heading, tuple) else heading for heading in frame.columns]
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    if not set(index_names) & set(headings):
        keys = [list(key) if isinstance(key, tuple) else [key] for key in frame.index]
        rows = [key + row for key, row in zip(keys, rows, strict=True)]
        headings = index_names + headings
    places = [f"{name}, row {number}" for number in range(1, len(rows) + 1)]
    return SystemTable(name, [visible(str(one)) for one in headings], [list(map(_plain, row)) for row in rows], places)


def _claims_in_mapping(
    source: Mapping[Any, Any], name: str, vocabulary: Vocabulary, language: str | None
) -> list[Claim]:
    keys = list(map(str, source))
    if language is None and _are_languages(keys):
        return [
            claim
            for key, entries in source.items()
            for claim in claims_in_object(entries, f"{name}, {key}", vocabulary, language_code(str(key)))
        ]
    is_split = {"columns", "data"} <= set(keys)
    if is_split or all(key in vocabulary.pictures for key in keys) or "picture" in map(column_called, keys):
        return claims_in_object(_frame_of_columns(source, name, is_split), name, vocabulary, language)

    # As ranx writes a run: by query, then by document.
    language = language or vocabulary.language_of(name)
    claims = []
    for key, entry in zip(keys, source.values(), strict=True):
        number = item_number(key)
        claim = Claim(f"{name}, '{key}'", language, number, phrase=key if number is None else None)
        claims.append(_with_answer(claim, entry))
    return claims


def _are_languages(keys: Sequence[str]) -> bool:
    try:
        return bool([language_code(key) for key in keys])
    except BadInput:
        return False


def _frame_of_columns(source: Mapping[Any, Any], name: str, is_split: bool) -> Any:
    import pandas as pd

    try:
        return pd.DataFrame(**source) if is_split else pd.DataFrame(dict(source))
    except (TypeError, ValueError) as error:
        raise BadInput(f"{name} is no table: {error}") from None
