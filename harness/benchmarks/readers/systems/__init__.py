"""The one reader of other systems' rankings and scores, behind `score` and `-m scores:`."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.benchmarks.benchmark import LanguageSet
from harness.benchmarks.readers.systems.answers import Answers, answers_for
from harness.benchmarks.readers.systems.claims import Claim, Vocabulary
from harness.benchmarks.readers.systems.files import SUFFIXES, claims_in_path
from harness.benchmarks.readers.systems.objects import claims_in_object
from harness.common.errors import BadInput

__all__ = ["SUFFIXES", "Answers", "read_system"]


def read_system(source: Any, name: str, sets: Mapping[str, LanguageSet]) -> dict[str, Answers]:
    """The answers to the chosen items, in each language that the system has. `source` is a path or an object."""
    vocabulary = Vocabulary(sets)
    is_path = isinstance(source, Path)
    claims = claims_in_path(source, vocabulary) if is_path else claims_in_object(source, name, vocabulary)
    by_language: dict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        by_language[claim.language].append(claim)
    if by_language.keys().isdisjoint(sets):
        found = ", ".join(by_language) or "no item"
        raise BadInput(f"{name} is for {found}, and the data is in {', '.join(sets)}")
    return {
        language: answers_for(by_language[language], subset, name)
        for language, subset in sets.items()
        if language in by_language
    }
