"""The phrases on which the built-in settings were chosen, for rule 6."""

from functools import cache
from pathlib import Path

FILE = Path(__file__).parents[1] / "data" / "tuned.txt"


@cache
def seen_in_tuning() -> frozenset[str]:
    """Their marks, for a method's or a translator's `seen`."""
    return frozenset(FILE.read_text(encoding="ascii").split())
