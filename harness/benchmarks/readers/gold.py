"""Gold that is given as a name, a name without its ending, or a position."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from harness.benchmarks.benchmark import Item
from harness.common.errors import BadInput
from harness.common.text import visible


def with_gold(items: Sequence[Item], values: Sequence[object]) -> list[Item]:
    """A column of numbers is read the one way that fits all its rows."""
    unlabelled = [item for item, value in zip(items, values, strict=True) if value is None]
    if len(unlabelled) == len(items):
        return list(items)
    if unlabelled:
        raise BadInput(f"{unlabelled[0].place}: no gold, though other rows have it")
    labels = [_label(value) for value in values]
    by_name = [_named(item, label) for item, label in zip(items, labels, strict=True)]
    by_position = [_at(item, label) for item, label in zip(items, labels, strict=True)]
    spelt_out = all(isinstance(v, str) and v == name for v, name in zip(values, by_name, strict=True))
    if all(by_name) and all(by_position) and by_name != by_position and not spelt_out:
        row = next(row for row, pair in enumerate(zip(by_name, by_position, strict=True)) if pair[0] != pair[1])
        raise BadInput(
            f"{items[row].place}: the gold {labels[row]} could be the picture '{by_name[row]}', or the position of "
            f"'{by_position[row]}'; give each gold as its picture's whole name"
        )
    golds = min(by_name, by_position, key=lambda found: found.count(None))
    if None in golds:
        raise BadInput(f"{items[golds.index(None)].place}: the gold '{labels[golds.index(None)]}' is no candidate")
    return [replace(item, gold=gold) for item, gold in zip(items, golds, strict=True)]


def _label(value: object) -> str:
    # pandas turns a column of whole numbers into floats.
    return visible(str(int(value) if isinstance(value, float) and value.is_integer() else value)).strip()


def _named(item: Item, label: str) -> str | None:
    if label in item.candidates:
        return label
    stems = {name: PurePosixPath(name).stem for name in item.candidates}
    found = [name for name, stem in stems.items() if stem == label]
    if not found and label.isdecimal():
        number = re.compile(rf"\D*0*{int(label)}")
        found = [name for name, stem in stems.items() if number.fullmatch(stem)]
    return found[0] if len(found) == 1 else None


def _at(item: Item, label: str) -> str | None:
    return item.candidates[int(label)] if label.isdecimal() and int(label) < len(item.candidates) else None
