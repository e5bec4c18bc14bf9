"""Builds the index: python -m lexicon.build WORDNETS DICTIONARIES

The two folders hold the files that CREDITS.md names. It needs the extra `index`, and Princeton's WordNet 3.0 in
NLTK_DATA: copy it from conda-forge's `nltk_data`. Debian's copy numbers its verbs and adjectives differently.
"""

import gzip
import lzma
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from langcodes import Language

from lexicon import glosses, index, tab

_PHYSICAL_ENTITY = "00001930-n"
_BANK_SIZE = 160


def _id(synset: Any) -> str:
    return f"{synset.offset():08}-{synset.pos().replace('s', 'a')}"


def _ids(synsets: list[Any]) -> str:
    return " ".join(map(_id, sorted(set(synsets))))


def _uses(word: str) -> int:
    from nltk.corpus import wordnet

    return sum(lemma.count() for lemma in wordnet.lemmas(word))


def _line(synset: Any) -> str:
    lemmas, parents = synset.lemmas(), []
    settings = synset.topic_domains() + synset.part_holonyms() + synset.member_holonyms() + synset.substance_holonyms()
    if synset.pos() == "n":
        parents = synset.hypernyms() + synset.instance_hypernyms()
    else:
        sources = [source for lemma in lemmas for source in lemma.pertainyms() + lemma.derivationally_related_forms()]
        settings += [source.synset() for source in sources if source.synset().pos() == "n"]
    uses = sum(lemma.count() for lemma in lemmas)
    # A noun's first name is its usual one. Other synsets often start with a rare word, such as 'acuate' for 'sharp'.
    name = lemmas[0] if synset.pos() == "n" else max(lemmas, key=lambda lemma: (lemma.count(), _uses(lemma.name())))
    return "\t".join([name.name().replace("_", " "), str(uses or ""), _ids(parents), _ids(settings)])


def _definition(synset: Any) -> str:
    parents = synset.hypernyms() + synset.instance_hypernyms()
    wholes = synset.topic_domains() + synset.part_holonyms() + synset.member_holonyms()
    words = [text.replace("_", " ") for text in ("|".join(synset.lemma_names()), synset.definition())]
    return "\t".join([*words, " ".join(synset.examples()), *map(_ids, (parents, wholes, synset.part_meronyms()))])


def _write(part: str, lines: Mapping[str, str]) -> None:
    text = "".join(f"{key}\t{line}\n" for key, line in sorted(lines.items()))
    index.file_of(part).parent.mkdir(parents=True, exist_ok=True)
    # Without a date, the same sources give the same bytes.
    index.file_of(part).write_bytes(gzip.compress(text.encode(), mtime=0))


def build(folder: Path, dictionaries: Path) -> None:
    """Writes every part of the index."""
    from nltk.corpus import wordnet

    synsets = {_id(synset): synset for synset in wordnet.all_synsets()}
    if wordnet.get_version() != "3.0" or synsets["01123148-a"].name() != "good.a.01":
        raise SystemExit("this is not Princeton's WordNet 3.0")
    _write(index.SYNSETS, {key: _line(synset) for key, synset in synsets.items()})
    _write(index.DEFINITIONS, {key: _definition(synset) for key, synset in synsets.items()})
    english, irregular = {}, {}
    for word in wordnet.all_lemma_names():
        own = (lemma.synset() for lemma in wordnet.lemmas(word))
        english[word.replace("_", " ")] = " ".join(dict.fromkeys(map(_id, own)))
    for part, name in {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}.items():
        for form, *bases in map(str.split, wordnet.open(f"{name}.exc")):
            irregular[f"{form}-{part}".replace("_", " ")] = "|".join(bases).replace("_", " ")
    _write(index.ENGLISH, english)
    _write(index.IRREGULAR, irregular)
    common = {}
    for language, files in _wordnets(folder).items():
        sources = [
            [(_bare(word), synset) for word, synset in tab.lemmas(*file) if synset in synsets] for file in files.items()
        ]
        common[language] = "|".join(_common_nouns(sources))
        wordnets = index.Words.of(sources)
        sources += [list(_linked(file, wordnets)) for file in sorted(dictionaries.glob(f"{language}-*.tsv.xz"))]
        _write(index.part_of(language), index.Words.of(sources).lines)
    _write(index.COMMON_NOUNS, common)


def _wordnets(folder: Path) -> dict[str, dict[str, str]]:
    """By language, each file's text."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path in sorted(folder.rglob("wn-*.tab")):
        text = path.read_text(encoding="utf-8")
        # Its terms would bind the whole file, and cannot be joined with those of the other sources.
        if "CeCILL" in text.partition("\n")[0]:
            continue
        code = Language.get(tab.language_of(text) or "").prefer_macrolanguage().language or ""
        # Wiktionary has Serbo-Croatian as one language.
        for language in ["sr", "hr"] if code == "sr" else ["tl" if code == "fil" else code]:
            found[language][str(path)] = text
    return found


def _bare(word: str) -> str:
    """Without the marks of stress and of word-building that some wordnets add."""
    return re.sub("^!|[+]|(?<=[\u0400-\u04ff])\u0301", "", word)


def _common_nouns(sources: list[list[tuple[str, str]]]) -> list[str]:
    """The likeliest word for each of the things that English texts mention most. `prior` uses them as its bank."""
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for word, synset in (pair for pairs in sources for pair in pairs):
        if _PHYSICAL_ENTITY in index.ancestors(synset) and "|" not in word:
            # People seldom write vowel marks.
            names[synset][re.sub("[\u0591-\u05c7\u064b-\u065f]", "", word)] += 1
    commonest = sorted(names, key=lambda synset: (-index.synset(synset).uses, synset))
    return list(dict.fromkeys(names[synset].most_common(1)[0][0] for synset in commonest))[:_BANK_SIZE]


def _linked(file: Path, wordnets: index.Words) -> Iterator[tuple[str, str]]:
    """A bilingual dictionary's words, each with a sense; and from Wiktionary, which orders them, the usual one."""
    translated = set()
    for line in lzma.decompress(file.read_bytes()).decode().splitlines():
        word, _, gloss = line.partition("\t")
        sense = glosses.sense_of(gloss, wordnets.votes(word)) if not re.search(r"\d", word) else None
        # Names of people and places that WordNet lacks would only crowd the common words out.
        if sense and (index.has_synset(sense) or not word[0].isupper()):
            yield word, sense
            usual = glosses.terms_of(gloss)[0]
            if (
                "wiktionary" in file.name
                and word not in translated
                and len(usual.split()) <= 2
                and not word[0].isupper()
            ):
                translated.add(word)
                yield word, f"{usual}{index.USUAL}"


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
