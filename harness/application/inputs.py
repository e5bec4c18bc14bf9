"""What a program hands over, as items."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from PIL.Image import Image

from harness.benchmarks.benchmark import MAX_CANDIDATES, Item, LanguageSet, check_candidates, checked_phrase
from harness.common.errors import BadInput, explained
from harness.common.text import language_code
from harness.compute.store.digests import file_digest
from harness.pictures.picture import Picture
from harness.runner.questions import LanguageItems

GivenPicture = str | os.PathLike[str] | bytes | Image


@dataclass(frozen=True)
class Query:
    """An item, with its pictures as they were given. One may be there twice."""

    item: Item
    pictures: Sequence[Picture]

    @classmethod
    def of(
        cls, phrase: str, pictures: Iterable[GivenPicture], language: str = "en", target: str | None = None
    ) -> "Query":
        if not isinstance(phrase, str) or not isinstance(target, str | None):
            raise BadInput("a phrase and its target word are texts")
        if isinstance(pictures, str | bytes | os.PathLike | Image):
            raise BadInput("pictures is a list of two or more: paths, bytes or Pillow images")
        if not isinstance(pictures, Iterable):
            raise BadInput(f"pictures is a list of two or more, not {type(pictures).__name__}")
        # Each is taken as it arrives, since an iterator may hand over one image with other pixels each time.
        own = list(map(_picture, islice(pictures, MAX_CANDIDATES + 1)))
        check_candidates("rank", [str(number) for number in range(len(own))])
        checked = checked_phrase("rank", phrase, language_code(language), target)
        return cls(Item(checked, tuple(dict.fromkeys(picture.name for picture in own)), written=phrase), own)

    @classmethod
    def from_entry(cls, entry: Any, language: str) -> "Query":
        """The arguments of `of`, as a tuple or a dict."""
        names = ("phrase", "pictures", "language", "target")
        given = dict(zip(names, entry, strict=False)) if isinstance(entry, tuple | list) and len(entry) <= 4 else entry
        if not isinstance(given, Mapping) or not {"phrase", "pictures"} <= given.keys() <= set(names):
            raise BadInput(f"each item is a tuple or a dict of {', '.join(names)}; the last two are optional")
        return cls.of(**{"language": language, **given})


def by_language(queries: Sequence[Query]) -> dict[str, LanguageItems]:
    """In their order within each language."""
    found = {}
    for language in dict.fromkeys(query.item.phrase.language for query in queries):
        own = [query for query in queries if query.item.phrase.language == language]
        inventory = {picture.name: picture for query in own for picture in query.pictures}
        found[language] = LanguageItems(LanguageSet(language, [query.item for query in own]), inventory)
    return found


def _picture(given: GivenPicture) -> Picture:
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser().absolute()
        if not path.is_file():
            raise BadInput(f"no such picture: {given}")
        return Picture(file_digest(path), str(path), str(given))
    if isinstance(given, bytes | bytearray | memoryview):
        content: bytes | Image = bytes(given)
        digest = hashlib.sha256(given).hexdigest()
    elif isinstance(given, Image):
        content = _copy_of(given)
        digest = _image_digest(content)
    else:
        raise BadInput(
            f"a picture is a path, bytes or a Pillow image, not {'None' if given is None else type(given).__name__}"
        )
    return Picture(digest, f"picture {digest[:12]}", f"picture {digest[:12]}", content)


def _copy_of(image: Image) -> Image:
    """The caller may draw on its image or advance it before we decode it."""
    with explained(BadInput, "a Pillow image cannot be read"):
        if 0 in image.size:
            raise ValueError("it has no pixels")
        return image.copy()


def _image_digest(image: Image) -> str:
    """Returns a digest of all that decides how it looks."""
    digest = hashlib.sha256(image.tobytes())
    looks = [image.info.get(key) for key in ("icc_profile", "transparency", "exif", "xmp")]
    digest.update(repr(["copied", image.mode, image.size, image.getpalette(None), looks]).encode())
    return digest.hexdigest()
