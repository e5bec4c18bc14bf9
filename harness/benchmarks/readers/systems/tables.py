"""A system's table, with a row for each item or for each item and candidate."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.benchmarks.readers import tabular
from harness.benchmarks.readers.systems.claims import Claim, Vocabulary, checked_number, is_blank, item_number
from harness.common.errors import BadInput
from harness.common.text import language_code, visible
from translators.spelling import letters

_COLUMNS = {
    "item": ["line", "number", "item id", "qid", "query id"],
    "phrase": ["query", "text"],
    "target": ["word", "target word"],
    "language": ["lang"],
    "picture": ["candidate", "image", "file name", "doc id", "docno", "prediction"],
    "score": ["logit", "probability", "similarity"],
    "distance": [],
    "rank": [],
    # These hold a list in each row.
    "candidates": ["pictures", "images"],
    "scores": ["logits", "probabilities", "similarities"],
    "ranking": ["predictions"],
    "ranks": [],
    # These say nothing of the system's answer.
    "index": ["unnamed 0"],
    "id": [],
    "gold": [],
}
_COLUMN_OF = {letters(word): column for column, words in _COLUMNS.items() for word in (column, *words)}
_LISTS = {"scores", "ranking", "ranks"}
_NUMBERED = re.compile(r"(\D*)(\d{1,4})")


@dataclass(frozen=True)
class SystemTable:
    """Cells under a header, with each row's place for messages."""

    name: str
    header: Sequence[str]
    """Empty where there is none."""
    rows: Sequence[Sequence[Any]]
    places: Sequence[str]


def column_called(heading: object) -> str | None:
    """Our name for the column that a heading means."""
    return _COLUMN_OF.get(letters(str(heading).partition("(")[0]))


def claims_in_table(table: SystemTable, vocabulary: Vocabulary, language: str | None = None) -> list[Claim]:
    """A claim for each row."""
    columns = _known_columns(table, vocabulary)
    others = [place for place in range(len(table.header)) if place not in columns.values()]
    if "language" not in columns:
        language = language or vocabulary.language_of(table.name)
    records = [{name: _cell(row, place) for name, place in columns.items()} for row in table.rows]
    if columns.keys().isdisjoint({"item", "phrase"}):
        _identify_by_index(table, records, one_per_item="picture" not in columns)
    claims = [_about(place, record, language) for place, record in zip(table.places, records, strict=True)]

    if not _LISTS.isdisjoint(columns):
        for claim, record in zip(claims, records, strict=True):
            _add_lists(claim, record)
    elif "picture" in columns:
        _add_pictures(claims, records)
    elif not table.header:
        for claim, row in zip(claims, table.rows, strict=True):
            claim.cells = _without_padding(row)
    elif any(_names_a_picture(table.header[place], vocabulary) for place in others):
        _add_named_columns(table, claims, others, vocabulary)
    else:
        _add_unnamed_columns(table, claims, others)
    return claims


def _cell(row: Sequence[Any], place: int) -> Any:
    return row[place] if place < len(row) and not is_blank(row[place]) else None


def _without_padding(cells: Sequence[Any]) -> list[Any]:
    """A table pads the rows of items that have fewer candidates."""
    kept = list(cells)
    while kept and is_blank(kept[-1]):
        kept.pop()
    return kept


def _known_columns(table: SystemTable, vocabulary: Vocabulary) -> dict[str, int]:
    exact = {letters(heading) for heading in table.header}
    columns: dict[str, int] = {}
    for place, heading in enumerate(table.header):
        # pandas writes no heading over its index.
        name = "index" if place == 0 and not heading else column_called(heading)
        # A column's own name outranks another word for it.
        is_outranked = name in exact and name != letters(heading)
        if name is None or is_outranked or heading in vocabulary.pictures:
            continue
        if columns.setdefault(name, place) != place:
            raise BadInput(f"{table.name}: two columns could be the {name}; rename one")
    return columns


def _identify_by_index(table: SystemTable, records: Sequence[dict[str, Any]], one_per_item: bool) -> None:
    """A frame that was shuffled or pivoted keeps in its index which item a row is."""
    column = "id" if records and "id" in records[0] else "index"
    if not records or column not in records[0] or not (one_per_item or column == "id"):
        return
    numbers = [item_number(record[column]) for record in records]
    counts_from_0 = column == "index" and 0 in numbers
    is_whole_range = set(numbers) == set(range(len(records)) if counts_from_0 else range(1, len(records) + 1))
    if column == "index" and None not in numbers and not is_whole_range:
        raise BadInput(f"{table.name}: its index does not say which item a row is; add a column 'item' or 'phrase'")
    if counts_from_0 and numbers == list(range(len(records))):
        return
    for record, number in zip(records, numbers, strict=True):
        if number is None:
            record["phrase"] = record[column]
        else:
            record["item"] = number + 1 if counts_from_0 else number


def _about(place: str, record: Mapping[str, Any], language: str | None) -> Claim:
    """An empty claim about the item that the record names."""
    if not (language := record.get("language") or language):
        raise BadInput(f"{place}: the language is missing")
    claim = Claim(place, language_code(str(language)))
    claim.phrase, claim.target = (None if record.get(key) is None else str(record[key]) for key in ("phrase", "target"))
    if record.get("item") is not None:
        claim.number = item_number(record["item"])
        if claim.number is None:
            claim.phrase = claim.phrase or str(record["item"])
    return claim


def _add_lists(claim: Claim, record: Mapping[str, Any]) -> None:
    column = next((name for name in ("scores", "ranking", "ranks") if record.get(name) is not None), None)
    values = record[column] if column else None
    if isinstance(values, Mapping) and column == "scores":
        claim.scores, claim.numbers_are = scores_by_name(claim.place, values), "score"
        return
    if not isinstance(values, list):
        raise BadInput(f"{claim.place}: expected a list of scores or a ranking; a list needs JSON or Parquet, not CSV")
    names = record.get("candidates")
    claim.numbers_are = {"scores": "score", "ranks": "rank"}.get(column or "")
    if column == "ranking" or names is None:
        claim.cells = values
        return
    if not isinstance(names, list) or len(names) != len(values):
        raise BadInput(f"{claim.place}: its candidates and its {column} are not lists of one length")
    by_name = scores_by_name(claim.place, dict(zip(names, values, strict=True)))
    (claim.scores if column == "scores" else claim.ranks).update(by_name)


def scores_by_name(place: str, values: Mapping[Any, Any]) -> dict[str, float]:
    """pandas and Parquet fill in a blank for every picture that is another item's."""
    return {visible(str(name)): checked_number(place, x) for name, x in values.items() if not is_blank(x)}


def _add_pictures(claims: Sequence[Claim], records: Sequence[Mapping[str, Any]]) -> None:
    """A row for each candidate; or, without any figure beside it, for each item's first choice."""
    for claim, record in zip(claims, records, strict=True):
        picture = visible(str(record["picture"]))
        if record.keys().isdisjoint({"score", "distance", "rank"}):
            claim.cells = [picture]
            continue
        if claim.number is None and claim.phrase is None:
            raise BadInput(f"{claim.place}: expected the item's number, counted from 1, or its phrase")
        claim.numbers_are = "score"
        if "score" in record:
            claim.scores[picture] = checked_number(claim.place, record["score"])
        elif "distance" in record:
            claim.scores[picture] = -checked_number(claim.place, record["distance"])
        if "rank" in record:
            claim.ranks[picture] = checked_number(claim.place, record["rank"])


def _names_a_picture(heading: str, vocabulary: Vocabulary) -> bool:
    is_stem = heading in vocabulary.picture_stems and not heading.isdecimal()
    return heading in vocabulary.pictures or tabular.is_picture_name(heading) or is_stem


def _add_named_columns(
    table: SystemTable, claims: Sequence[Claim], places: Sequence[int], vocabulary: Vocabulary
) -> None:
    headings = [table.header[place] for place in places]
    if odd := [heading for heading in headings if not _names_a_picture(heading, vocabulary)]:
        raise BadInput(f"{table.name}: the column '{odd[0]}' is no picture, item or phrase; rename or remove it")
    if len(set(headings)) < len(headings):
        raise BadInput(f"{table.name}: the header names a picture twice")
    for claim, row in zip(claims, table.rows, strict=True):
        claim.scores = scores_by_name(claim.place, {table.header[place]: _cell(row, place) for place in places})


def _add_unnamed_columns(table: SystemTable, claims: Sequence[Claim], places: Sequence[int]) -> None:
    headings = [table.header[place] for place in places]
    numbered = [match for heading in headings if (match := _NUMBERED.fullmatch(heading))]
    if len(numbered) == len(headings) and len({match[1] for match in numbered}) == 1:
        # Sorted as texts, score_10 stands before score_2.
        places = [place for _, place in sorted(zip((int(match[2]) for match in numbered), places, strict=True))]
    kinds = {column_called(heading.rstrip("0123456789")) for heading in headings}
    for claim, row in zip(claims, table.rows, strict=True):
        beyond_the_header = list(row[len(table.header) :])
        claim.cells = _without_padding([_cell(row, place) for place in places] + beyond_the_header)
        # "rank 1" may head the first candidate's rank or the best candidate's position, so it settles nothing.
        claim.numbers_are = next(iter(kinds)) if kinds in ({"score"}, {"distance"}) else None
