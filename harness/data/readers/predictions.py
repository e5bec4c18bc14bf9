"""Rankings in the official submission format."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from harness.common.errors import BadInput
from harness.common.text import language_code, languages_in
from harness.data.benchmark import Item, LanguageSet
from harness.data.readers import tabular
from harness.data.readers.archives import open_zip
from harness.data.readers.tabular import Row

_OFFICIAL_NAME = re.compile(r"(?:predictions?|scores?)\.([a-z]{2,3}([_-]\w+)?)\.(txt|tsv|csv)", re.IGNORECASE)
_OTHER_NAME = re.compile(r"(?!\.).*(pred|submission|rank|score).*\.(txt|tsv|csv)", re.IGNORECASE)

Ranking = tuple[str, ...]


def file_name(language: str) -> str:
    return f"prediction.{language}.txt"


def format_rankings(rankings: Iterable[Ranking], delimiter: str = "\t") -> str:
    return "".join(delimiter.join(ranking) + "\n" for ranking in rankings)


def read_submission(path: Path, languages: Collection[str]) -> dict[str, list[Row]]:
    """The rows of a file, a folder or a zip, for those of the benchmark's languages that it has."""
    texts = _texts(path)
    if not texts:
        raise BadInput(f"{path} holds no file such as {file_name('en')}")
    tabular.check_shape(str(path), "".join(texts.values()))
    files: dict[str, str] = {}
    for name in texts:
        if (earlier := files.setdefault(language := _language(name, languages), name)) != name:
            raise BadInput(f"{earlier} and {name} are both predictions for '{language}'")
    check_languages(str(path), files, languages)
    return {x: tabular.parse_rows(name, texts[name]) for x, name in files.items() if x in languages}


def check_languages(name: str, found: Collection[str], wanted: Collection[str]) -> None:
    if set(found).isdisjoint(wanted):
        raise BadInput(f"{name} is for {', '.join(found) or 'no language'}, and the data is in {', '.join(wanted)}")


def _texts(path: Path) -> dict[str, str]:
    if path.is_dir():
        return {name: tabular.read_text(Path(name)) for name in _among(map(str, sorted(path.iterdir())))}
    if not path.exists():
        raise BadInput(f"{path} does not exist")
    if path.suffix.lower() in tabular.SUFFIXES:
        return {str(path): tabular.read_text(path)}
    with open_zip(path) as (archive, members):
        names = _among(member.filename for member in members)
        tabular.check_size(str(path), sum(archive.getinfo(name).file_size for name in names))
        return {f"{path}/{name}": tabular.decode(f"{path}/{name}", archive.read(name)) for name in names}


def _among(files: Iterable[str]) -> list[str]:
    """The files with official names or, without any, with another usual one."""
    names = {file: Path(file).name for file in files}
    found = ([f for f, name in names.items() if form.fullmatch(name)] for form in (_OFFICIAL_NAME, _OTHER_NAME))
    return next(filter(None, found), [])


def _language(file: str, languages: Collection[str]) -> str:
    if official := _OFFICIAL_NAME.fullmatch(Path(file).name):
        with suppress(BadInput):
            return language_code(official[1])
    found = languages_in(Path(file).stem, languages) or list(languages)
    if len(found) > 1:
        raise BadInput(f"{file} could be for {' or '.join(found)}; name it as in {file_name(found[0])}, or give -l")
    return found[0]


def checked_rankings(rows: list[Row], subset: LanguageSet) -> list[Ranking]:
    """For the chosen items, from a file for just those or for all. First choices alone are rankings of one."""
    rows = tabular.without_headings(rows, {name for item in subset.whole for name in item.candidates})
    items = subset.items if len(rows) <= len(subset.items) else subset.whole
    firsts_only = all(len(row.cells) == 1 for row in rows)
    for number, (row, item) in enumerate(zip(rows, items, strict=False)):
        if not (row.cells[0] in item.candidates if firsts_only else sorted(row.cells) == sorted(item.candidates)):
            raise row.error(_mismatch(row.cells, number, items))
    if len(rows) > len(items):
        raise rows[len(items)].error(f"a line too many; the data has {len(items)} items")
    if len(rows) < len(items):
        raise rows[-1].error(f"the file ends after {len(rows)} items, and the data has {len(items)}")
    rankings = {item.place: tuple(row.cells) for row, item in zip(rows, items, strict=True)}
    return [rankings[item.place] for item in subset.items]


def _mismatch(names: list[str], number: int, items: Sequence[Item]) -> str:
    expected, given = items[number].candidates, set(names)
    if foreign := [name for name in names if name not in expected]:
        for other, item in enumerate(items):
            if given == set(item.candidates):
                return f"these are the candidates of item {other + 1}, not {number + 1}; the lines are shifted"
        return f"'{foreign[0]}' is no candidate of this item ({items[number].place})"
    if len(given) < len(names):
        return f"the candidate '{next(name for name in names if names.count(name) > 1)}' is repeated"
    return f"only {len(names)} of {len(expected)} candidates; '{min(set(expected) - given)}' is missing"
