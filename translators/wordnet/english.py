"""WordNet 3.0's English side: the synsets of a word, and each one's names and definition."""

from typing import NamedTuple

from translators.wordnet import index

# WordNet's own rules for regular endings, by part of speech.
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
    """Of a synset that WordNet has."""
    names, text, examples, *relations = index.lines(index.DEFINITIONS)[synset_id].split("\t")
    return Definition(names.split("|"), text, examples, *(ids.split() for ids in relations))


def ancestors(synset_id: str) -> set[str]:
    """All that it is a kind of."""
    found, waiting = set[str](), definition(synset_id).parents
    while waiting:
        # Two of WordNet's verbs are each other's parent.
        if (parent := waiting.pop()) not in found:
            found.add(parent)
            waiting += definition(parent).parents
    return found


def synsets(word: str, parts_of_speech: str = "nvar") -> list[str]:
    """Of a word in any inflection, the commonest first."""
    found, word = [], word.lower()
    for part in parts_of_speech:
        for form in (word, *_base_forms(word, part)):
            found += [one for one in index.lines(index.ENGLISH).get(form, "").split() if one.endswith(part)]
    return list(dict.fromkeys(found))


def _base_forms(word: str, part: str) -> list[str]:
    if irregular := index.lines(index.IRREGULAR).get(f"{word}-{part}"):
        return irregular.split("|")
    rules = (rule.split(":") for rule in _ENDINGS[part].split())
    return [word.removesuffix(ending) + base for ending, base in rules if word.endswith(ending)]
