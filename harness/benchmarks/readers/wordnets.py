"""A user's own wordnets, in the Open Multilingual Wordnet's `.tab` files."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness.benchmarks.readers import tabular
from harness.common.errors import BadInput
from harness.common.text import language_code, normalise
from translators.wordnet import index, tab

_MOST_UNKNOWN_SYNSETS = 0.1


def read_wordnets(location: Path) -> dict[str, index.Words]:
    """By language, from a `.tab` file or from all those in and below a folder."""
    files = [location] if location.is_file() else [f for f in sorted(location.rglob("*.tab")) if f.name[0] != "."]
    if not files:
        raise BadInput(f"{location} holds no wordnet file such as wn-data-spa.tab")
    wordnets = defaultdict(list)
    for file in files:
        text = tabular.read_text(file)
        tabular.check_shape(str(file), text)
        try:
            language = language_code(tab.language_of(text) or file.stem.rpartition("-")[2])
        except BadInput:
            raise BadInput(f"{file} does not say its language; name it as in wn-data-spa.tab") from None
        wordnets[language].append(list(_known_lemmas(file, text, language)))
    return {language: index.Words.of(found) for language, found in wordnets.items()}


def _known_lemmas(file: Path, text: str, language: str) -> Iterator[tuple[str, str]]:
    try:
        pairs = list(tab.lemmas(str(file), text))
    except ValueError as error:
        raise BadInput(str(error)) from None
    if not pairs:
        raise BadInput(f"{file} holds no words: no row is of the kind 'lemma'")
    unknown = [synset for _, synset in pairs if not index.has_synset(synset)]
    if len(unknown) > _MOST_UNKNOWN_SYNSETS * len(pairs):
        raise BadInput(
            f"{file} is not keyed to WordNet 3.0, which lacks {len(unknown):,} of its synsets: {unknown[0]}, …"
        )
    return ((normalise(word, language), synset) for word, synset in pairs if index.has_synset(synset))
