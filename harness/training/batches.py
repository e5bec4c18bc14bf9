"""A training step's examples, and which pictures count against which."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from harness.pictures.picture import Picture
from harness.training.examples import Example


@dataclass(frozen=True)
class Batch:
    """One step's examples and their pictures."""

    examples: Sequence[Example]
    pictures: list[Picture]
    """Each distinct picture once, so two items with one gold share a column and do not repel each other."""
    allowed: list[list[bool]]
    """By example and picture: whether the picture is the example's gold or one of its negatives."""

    @classmethod
    def of(cls, examples: Sequence[Example], spared: Collection[Picture]) -> "Batch":
        """`spared` are never negatives. Pushing a development gold away from every text would wreck the selection."""
        pictures = list(dict.fromkeys(p for e in examples for p in e.candidates if p == e.gold or p not in spared))
        allowed = []
        for example in examples:
            gold = example.gold
            same_text = {other.gold for other in examples if other.text == example.text} - set(example.candidates)
            allowed.append([p == gold or not (p in spared or p in same_text) for p in pictures])
        return cls(examples, pictures, allowed)

    @property
    def targets(self) -> list[int]:
        return [self.pictures.index(example.gold) for example in self.examples]
