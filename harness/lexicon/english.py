"""WordNet 3.0's English side: the synsets of a word, and each one's names and definition."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from harness.lexicon import index
from harness.lexicon.sense import Sense

_MOST_SYNONYMS = 4
_NUMBER = "13582013-n"
_SYMBOL = "06806469-n"
_UNIT_OF_MEASUREMENT = "13583724-n"
# WordNet's own rules for regular endings, by part of speech. Each is an ending and what replaces it.
_ENDINGS = {
    "n": "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}


class Definition(NamedTuple):
    """What WordNet says of one synset."""

    names: list[str]
    text: str
    examples: str
    parents: list[str]
    wholes: list[str]
    """Its domains, and what it is a part or a member of."""
    parts: list[str]


def definition(synset_id: str) -> Definition:
    """Returns the entry of a synset that WordNet has."""
    synonyms, text, examples, *relations = index.lines(index.DEFINITIONS)[synset_id].split("\t")
    return Definition(synonyms.split("|"), text, examples, *(ids.split() for ids in relations))


def names(sense_id: str) -> list[str]:
    """Returns a synset's synonyms, or the one name of a sense that WordNet lacks."""
    return definition(sense_id).names if index.has_synset(sense_id) else [index.synset(sense_id).name]


def ancestors(synset_id: str) -> set[str]:
    """Returns all that a synset is a kind of."""
    found: set[str] = set()
    waiting = definition(synset_id).parents
    while waiting:
        parent = waiting.pop()
        # Two of WordNet's verbs are each other's parent.
        if parent not in found:
            found.add(parent)
            waiting += definition(parent).parents
    return found


def listed_synsets(word: str) -> list[str]:
    """Returns the synsets of a word exactly as WordNet lists it, in lower case."""
    return index.lines(index.ENGLISH).get(word, "").split()


def synsets(word: str, parts_of_speech: str = "nvar") -> list[str]:
    """Returns the synsets of a word in any inflection, the commonest first."""
    word = word.lower()
    found = []
    for part in parts_of_speech:
        for form in (word, *_base_forms(word, part)):
            found += [synset_id for synset_id in listed_synsets(form) if synset_id.endswith(part)]
    return list(dict.fromkeys(found))


def is_numeral(word: str) -> bool:
    """Says whether the word's commonest sense as a noun is a number."""
    nouns = synsets(word, "n")
    return bool(nouns) and _NUMBER in index.ancestors(nouns[0])


def is_sign_for(word: str, synset_id: str) -> bool:
    """Says whether a short word only spells this sense, as a letter, a note, a unit or an element's symbol does."""
    if word.lower() in map(str.lower, names(synset_id)):
        return True
    return not {_NUMBER, _SYMBOL, _UNIT_OF_MEASUREMENT}.isdisjoint(index.ancestors(synset_id))


def _is_commonest_sense(word: str, synset_id: str) -> bool:
    return synsets(word, synset_id[-1])[:1] == [synset_id]


def is_vaguer(name: str, fuller_name: str, synset_id: str) -> bool:
    """Says whether a synset's name is cut to a word that mostly means something else: 'bat' of 'cricket bat'."""
    is_its_head = fuller_name.endswith(f" {name}") and " of " not in fuller_name
    return is_its_head and not _is_commonest_sense(name, synset_id)


def unmistakable_name(name: str, sense_id: str) -> str:
    """Returns the name, or a clearer synonym if the name mostly means something else.

    That is a fuller one, as 'butterfly stroke' is for 'butterfly', or another proper name, as 'Grus' is for 'Crane'.
    """
    if _is_commonest_sense(name, sense_id):
        return name
    for synonym in names(sense_id):
        is_fuller = name in synonym.split() and " of " not in synonym
        if (is_fuller or name[0].isupper()) and _is_commonest_sense(synonym, sense_id):
            return synonym
    return name


def senses(word: str) -> list[Sense]:
    """Returns the senses of an English word, or the one that a synset's id names."""
    if word[:8].isdecimal() and index.has_synset(word):
        return [sense(word)]
    # Pictures show things, so other parts of speech count only where there is no noun.
    return list(map(sense, synsets(word, "n") or synsets(word)))


@lru_cache(maxsize=20_000)
def sense(synset_id: str) -> Sense:
    """Returns all that WordNet says of a synset that it has."""
    entry = definition(synset_id)
    synonyms = tuple(entry.names[:_MOST_SYNONYMS])
    kind = f" ({_names(entry.parents)[0]})" if entry.parents else ""
    broader_names = sorted(_names([synset_id, *ancestors(synset_id), *entry.wholes]))
    return Sense(
        gloss=f"{', '.join(synonyms)}{kind}: {entry.text}",
        definition=entry.text,
        names=synonyms,
        related=" ".join([*broader_names, entry.text]),
        near_names=", ".join(_names([synset_id, *entry.parents, *entry.parts])),
        examples=entry.examples,
        synset=synset_id,
    )


def _names(synset_ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for synset_id in synset_ids for name in definition(synset_id).names))


def _base_forms(word: str, part: str) -> list[str]:
    if irregular := index.lines(index.IRREGULAR).get(f"{word}-{part}"):
        return irregular.split("|")
    rules = (rule.split(":") for rule in _ENDINGS[part].split())
    return [word.removesuffix(ending) + base for ending, base in rules if word.endswith(ending)]
