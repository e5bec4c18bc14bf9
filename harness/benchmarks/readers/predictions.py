"""Rankings in the official submission format."""

from collections.abc import Iterable

Ranking = tuple[str, ...]


def file_name(language: str) -> str:
    return f"prediction.{language}.txt"


def format_rankings(rankings: Iterable[Ranking], delimiter: str = "\t") -> str:
    return "".join(delimiter.join(ranking) + "\n" for ranking in rankings)
