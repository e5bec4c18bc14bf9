"""The sheet that a new benchmark is built from: word, phrase, picture, and optionally the language."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.benchmarks.benchmark import CONTEXT_HEADINGS, check_context_is_the_phrase, checked_phrase
from harness.benchmarks.readers import tabular
from harness.benchmarks.readers.translations import stated_language
from harness.common.errors import BadInput, counted, listing
from harness.common.text import languages_in
from translators import Phrase

_COLUMNS = {
    "word": ["target", "target word", "lemma", "parola", "کلمه", "واژه"],
    "phrase": ["context", "frase", "عبارت"],
    "picture": ["image", "gold", "file", "file name", "photo", "immagine", "تصویر"],
    "language": ["lang"],
}


class SheetRow(NamedTuple):
    """A phrase and its right picture."""

    phrase: Phrase
    picture: Path
    place: str


def read_sheet(path: Path, languages: Sequence[str], pictures: Path | None) -> list[SheetRow]:
    """Its distinct rows in these languages, once all their pictures are found."""
    folders = [pictures] if pictures else [path.parent / name for name in ("", "images", "pictures")]
    usual = list(languages) or languages_in(path.stem, ())
    entries: dict[tuple[Phrase, Path], SheetRow] = {}
    missing = []
    for row, cells in tabular.read_columns(path, _COLUMNS):
        if not all(cells.get(name) for name in ("word", "phrase", "picture")):
            raise row.error("expected a word, a phrase and a picture's file name")
        if not cells.get("language") and len(usual) != 1:
            raise row.error("its language is not known; give one with -l, or add a column 'language'")
        language = stated_language(row, cells, usual[0] if usual else "")
        phrase = checked_phrase(str(row), cells["phrase"], language, cells["word"])
        name = cells["picture"].replace("\\", "/")
        if not (file := next((folder / name for folder in folders if (folder / name).is_file()), None)):
            missing.append(f"{row}: {name}")
        elif language in (languages or [language]):
            entries.setdefault((phrase, file), SheetRow(phrase, file.absolute(), str(row)))
    if missing:
        raise BadInput(listing(f"{counted(len(missing), 'picture')} missing from {folders[0]}:", missing))
    if not entries:
        raise BadInput(f"{path} has no row in '{languages[0]}'")
    if any(cell.casefold() in CONTEXT_HEADINGS for row in tabular.read_rows(path)[:3] for cell in row.cells):
        check_context_is_the_phrase(path, [entry.phrase for entry in entries.values()])
    return list(entries.values())
