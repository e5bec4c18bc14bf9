"""WordNet 3.0's definitions, read by NLTK. Look-ups go through the store, so a repeated run does not load it."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.common.console import say
from harness.common.errors import Failure, explained
from harness.common.files import staged_file
from harness.common.text import Text
from harness.compute.task import Task
from harness.methods.senses.sense import Sense
from translators import ENGLISH

VERSION = "3.0"
SYSTEM_FOLDER = Path("/usr/share/wordnet")
URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
_MOST_SYNONYMS = 4


@dataclass(frozen=True)
class LookUp(Task[str]):
    """The senses of an English word, or the one sense that a noun's id names."""

    cache: Path

    kind = "senses"
    version = 1
    light = True
    free = SYSTEM_FOLDER.is_dir()
    cpu_batch = 256

    @classmethod
    def create(cls, cache: Path) -> "LookUp":
        return cls("WordNet", {"wordnet": VERSION}, cache)

    def key(self, value: str) -> str:
        return value

    def load(self, device: str) -> Any:
        return open_wordnet(self.cache)

    def compute(self, model: Any, batch: Sequence[str]) -> list[bytes]:
        return [json.dumps(list(map(_describe, dict.fromkeys(_synsets(model, word))))).encode() for word in batch]

    def read(self, result: bytes) -> list[Sense]:
        return [Sense(Text(gloss, ENGLISH), *rest) for gloss, *rest in json.loads(result)]


def _synsets(wordnet: Any, word: str) -> list[Any]:
    if re.fullmatch(r"[0-9]{8}-n", word):
        from translators.wordnet.index import has_synset

        return [wordnet.synset_from_pos_and_offset("n", int(word[:8]))] if has_synset(word) else []
    # Pictures show things, so other parts of speech count only where there is no noun.
    lemma = word.replace(" ", "_")
    return list(wordnet.synsets(lemma, "n") or wordnet.synsets(lemma))


def _parents(sense: Any) -> list[Any]:
    return sorted(sense.hypernyms() + sense.instance_hypernyms())


def _names(senses: Sequence[Any]) -> list[str]:
    return list(dict.fromkeys(name.replace("_", " ") for sense in senses for name in sense.lemma_names()))


def _describe(sense: Any) -> list[str]:
    """The fields of a Sense."""
    synonyms = ", ".join(_names([sense])[:_MOST_SYNONYMS])
    kind = "".join(f" ({_names([parent])[0]})" for parent in _parents(sense)[:1])
    with warnings.catch_warnings(action="ignore"):  # NLTK remarks on every ancestor that it meets twice.
        ancestors = list(sense.closure(_parents))
    kin = [sense, *ancestors, *sense.topic_domains(), *sense.part_holonyms(), *sense.member_holonyms()]
    definition = sense.definition().replace("_", " ")
    related = f"{' '.join(sorted(_names(kin)))} {definition}"
    near = ", ".join(_names([sense, *_parents(sense), *sorted(sense.part_meronyms())]))
    return [f"{synonyms}{kind}: {definition}", related, definition, near, " ".join(sense.examples()), synonyms]


def open_wordnet(cache: Path) -> Any:
    """NLTK's own copy, else Debian's, else ours."""
    import nltk

    for resource in ("corpora/wordnet/", "corpora/wordnet.zip/wordnet/"):
        with suppress(LookupError), warnings.catch_warnings(action="ignore"):
            root = nltk.data.find(resource)
            if reader := _reader(lambda name, root=root: root.join(name).open().read()):  # type: ignore[misc]
                return reader
    if (SYSTEM_FOLDER / "data.noun").is_file() and (
        reader := _reader(lambda name: (SYSTEM_FOLDER / name).read_bytes())
    ):
        return reader
    own = cache / "downloads" / "wordnet.zip"
    advice = "run `python -m nltk.downloader wordnet` or `apt install wordnet-base`"
    with explained(Failure, f"WordNet {VERSION} is not installed and could not be downloaded; {advice}"):
        if not zipfile.is_zipfile(own):
            _download(own)
        return _zip_reader(own)


def _download(path: Path) -> None:
    """Not by NLTK's downloader, which refuses proxies, and later its own files if the umask let the group write."""
    import gdown

    say(f"Downloading WordNet {VERSION} (11 MB, Princeton WordNet licence).")
    with staged_file(path) as partial, partial.open("wb") as file:
        gdown.download(URL, file, quiet=True, timeout=30, use_cookies=False)
        file.flush()
        _zip_reader(partial)


def _zip_reader(path: Path) -> Any:
    archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    if reader := _reader(lambda name: archive.read(f"wordnet/{name}")):
        return reader
    raise ValueError(f"{path} is another version")


def _reader(read: Callable[[str], bytes]) -> Any:
    from nltk.corpus.reader import WordNetCorpusReader
    from nltk.data import PathPointer, SeekableUnicodeStreamReader

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        """Debian's copy lacks the two files that only lexicographers' names and other versions need."""

        def open(self, file: str) -> Any:
            if file == "lexnames":
                return io.StringIO("".join(f"{number} {number} 0\n" for number in range(45)))
            return SeekableUnicodeStreamReader(io.BytesIO(read(file)), "utf-8")

        def map_wn(self, version: str = "") -> None:
            return None

    unused_root = type("Root", (PathPointer,), dict.fromkeys(PathPointer.__abstractmethods__))()
    with warnings.catch_warnings(action="ignore"):  # It remarks on the missing multilingual part.
        reader = Reader(unused_root, None)
    return reader if reader.get_version() == VERSION else None
