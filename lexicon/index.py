"""The compact index: English names and relations of WordNet 3.0's synsets, and each language's words.

Each part is a compressed file of tab-separated lines, read when it is first needed. A line is parsed on look-up.
"""

import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from lexicon.spelling import letters

FOLDER = Path(__file__).with_name("data")
USUAL = "-u"
# With one of these letters, another tone is always another word.
_VIETNAMESE = re.compile("[ơư\u1ea0-\u1ef9]")
# Languages that are served by another one's words.
_READ_AS = {"no": "nb", "bs": "sr"}
LANGUAGES = (*sorted(file.name.partition(".")[0] for file in FOLDER.glob("words/*.tsv.gz")), *_READ_AS)
COMMON_NOUNS = "common-nouns"
SYNSETS, DEFINITIONS, ENGLISH, IRREGULAR = "synsets", "definitions", "english", "irregular"


class Synset(NamedTuple):
    """What the dictionary needs of a synset."""

    name: str
    uses: int
    """How often it occurs in WordNet's tagged texts."""
    parents: list[str]
    settings: list[str]
    """Its domains and wholes; for an adjective or a verb, the nouns that it comes from."""


class Words:
    """One language's words. `lines` holds, by a word's letters, `spelling=sense|sense`, with a tab between spellings.

    A sense is a synset's id or, where WordNet has none for it, an English gloss. Both end in their part of speech.
    A word may also have its usual translation, which ends in `USUAL`.
    """

    def __init__(self, lines: Mapping[str, str]) -> None:
        self.lines = lines

    @classmethod
    def of(cls, sources: Iterable[Iterable[tuple[str, str]]]) -> "Words":
        """From each source's pairs of word and sense. A sense stands once for each source that has it."""
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for pairs in sources:
            for word, sense in sorted({(word.casefold(), sense) for word, sense in pairs}):
                if key := letters(word):
                    found[key][word.replace("=", " ")].append(sense)
        return cls(
            {key: "\t".join(f"{word}={'|'.join(own)}" for word, own in found[key].items()) for key in sorted(found)}
        )

    def in_longer_entries(self, word: str) -> list[str]:
        """The senses of the entries of several words that hold this one."""
        key, found = letters(word), []
        for line in (line for entry, line in self.lines.items() if key in entry and key != entry):
            for spelling, senses in (entry.split("=") for entry in line.split("\t")):
                if key in map(letters, re.split("[ \u200c'-]", spelling)):
                    found += senses.split("|")
        return found

    def votes(self, word: str) -> Counter[str]:
        """By sense, how many sources give it for this word."""
        line = self.lines.get(letters(word))
        spellings = dict(entry.split("=") for entry in line.split("\t")) if line else {}
        # Accents tell words apart, where both are entries, and so do spaces. Arabic and Hebrew vowel marks do not.
        if spellings and (max(word) < "\u0590" or _VIETNAMESE.search(word)):
            if word.casefold() in spellings:
                return Counter(spellings[word.casefold()].split("|"))
            if _VIETNAMESE.search(word):
                return Counter()
            spellings = {
                spelling: senses for spelling, senses in spellings.items() if " " not in word or not spelling.isalpha()
            }
        votes: Counter[str] = Counter()
        for senses in spellings.values():
            votes |= Counter(senses.split("|"))
        return votes


@lru_cache(maxsize=10)
def lines(part: str) -> dict[str, str]:
    """By its first cell, the rest of each line."""
    text = gzip.decompress(file_of(part).read_bytes()).decode()
    return dict(line.split("\t", 1) for line in text.split("\n") if line)


def file_of(part: str) -> Path:
    """Where a part of the index lies."""
    return FOLDER / f"{part}.tsv.gz"


def part_of(language: str) -> str:
    """The part of the index that holds a built-in language's words."""
    return f"words/{_READ_AS.get(language, language)}"


def common_nouns(language: str) -> list[str]:
    """Everyday things in a built-in language; none in another."""
    return list(filter(None, lines(COMMON_NOUNS).get(_READ_AS.get(language, language), "").split("|")))


def words(language: str) -> Words:
    """Returns the words of a built-in language."""
    return Words(lines(part_of(language)))


def has_synset(synset_id: str) -> bool:
    """Whether WordNet 3.0 has this id."""
    return synset_id in lines(SYNSETS)


@cache
def synset(synset_id: str) -> Synset:
    """By its id. A gloss has its first term as its name, and no relations."""
    if not has_synset(synset_id):
        return Synset(re.split(r",| \(", synset_id[:-2])[0], 0, [], [])
    name, uses, parents, settings = lines(SYNSETS)[synset_id].split("\t")
    return Synset(name, int(uses or 0), parents.split(), settings.split())


@cache
def ancestors(synset_id: str) -> dict[str, int]:
    """Each with its distance, the synset itself included."""
    found, level, distance = dict[str, int](), [synset_id], 0
    while level := [ancestor for ancestor in dict.fromkeys(level) if ancestor not in found]:
        found |= dict.fromkeys(level, distance)
        level, distance = [parent for ancestor in level for parent in synset(ancestor).parents], distance + 1
    return found
