"""An item's further fields: in JSON, in a dataset, or in a file beside the organisers' format."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.benchmarks.benchmark import Item
from harness.benchmarks.readers import tabular
from harness.benchmarks.readers.json_text import parse_json
from harness.common.errors import BadInput, counted
from harness.common.text import normalise, sense_id

OWN_FIELDS = frozenset({"phrase"})
"""In a file of fields, those that are no tags."""


def with_fields_of_file(items: Sequence[Item], path: Path) -> list[Item]:
    """Reads a JSON object for each item, in their order. Each repeats its phrase, so that no shift goes unnoticed."""
    records = parse_json(str(path), tabular.read_text(path))
    records = records if isinstance(records, list) else [records]
    if len(records) != len(items):
        raise BadInput(f"{path} has {counted(len(records), 'object')}, and its data file {counted(len(items), 'item')}")
    for number, (item, record) in enumerate(zip(items, records, strict=True), 1):
        phrase = record.get("phrase") if isinstance(record, dict) else None
        if normalise(str(phrase), item.phrase.language) != item.phrase.text:
            raise BadInput(f"{path}, item {number}: expected the phrase '{item.phrase.text}', as at {item.place}")
    return [with_fields(item, record, OWN_FIELDS) for item, record in zip(items, records, strict=True)]


def with_fields(item: Item, record: Mapping[str, Any], known: Collection[str]) -> Item:
    """Each text, number or truth value, alone or in a list, becomes a tag such as `domain: sport`."""
    tags = []
    for key, given in record.items():
        values = [] if key in known else given if isinstance(given, list) else [given]
        tags += [f"{key}: {' '.join(str(value).split())}" for value in values if _is_plain(value)]
    return replace(item, tags=tuple(dict.fromkeys(tags)), sense=sense_id(str(record.get("sense"))))


def _is_plain(value: object) -> bool:
    if isinstance(value, float):
        return not math.isnan(value)
    return isinstance(value, str | int) and bool(str(value).strip())
