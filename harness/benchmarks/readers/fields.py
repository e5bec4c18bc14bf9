"""An item's further fields in JSON or a dataset."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from harness.benchmarks.benchmark import Item
from harness.common.text import sense_id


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
