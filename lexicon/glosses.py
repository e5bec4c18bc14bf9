"""Links a bilingual dictionary's English glosses to WordNet's synsets. Only the build uses it."""

import re
from collections.abc import Collection

from lexicon import english

_REMARK = re.compile(r"\(([^()]*)\)")
_OUT_OF_USE = re.compile(r"\b(obsolete|archaic|vulgar|dialectal|derogatory|offensive|poetic)\b")
_NO_MEANING = re.compile(
    r"(?i)\b((compound|synonym|form|contraction|spelling|plural) of|surname|given name|suffix|prefix)\b"
)
_ARTICLE = re.compile(r"^(an?|the|to|(an? )?(kind|type|variety|species) of) ", re.IGNORECASE)
_LONGEST_GLOSS = 120


def terms_of(gloss: str) -> list[str]:
    """Its English words without remarks and articles; none if it is out of use, or only points at another entry."""
    remarks, bare = " ".join(_REMARK.findall(gloss)), " ".join(_REMARK.sub("", gloss).split())
    if _OUT_OF_USE.search(remarks) or _NO_MEANING.search(gloss) or re.search(r"[\d|=]", bare):
        return []
    return [_ARTICLE.sub("", term.strip(" .")) for term in re.split("[,;]", bare) if term.strip(" .")]


def sense_of(gloss: str, known: Collection[str]) -> str | None:
    """The id of the synset that a gloss means, else the gloss itself with its part of speech, as in `bat (sports)-n`.

    `known` holds the synsets that the wordnets give for the same word.
    """
    if not (terms := terms_of(gloss)):
        return None
    remarks = " ".join(_REMARK.findall(gloss))
    part = "v" if _REMARK.sub("", gloss).lstrip().startswith("to ") else _part_of_speech(terms)
    synsets = [english.synsets(term, part) for term in terms]
    clues = set(re.findall(r"[a-z]{4,}", remarks.lower()))

    def evidence(synset: str) -> int:
        names_in_common = sum(synset in own for own in synsets)
        return 2 * (names_in_common - 1) + 2 * len(clues & _words_about(synset)) + int(synset in known)

    ranked = sorted(dict.fromkeys(synset for own in synsets for synset in own), key=evidence, reverse=True)
    # Without any evidence, only a word that has one meaning can be linked.
    if ranked and (evidence(ranked[0]) or len(synsets[0]) == 1):
        return ranked[0]
    text = ", ".join(terms) + (f" ({remarks})" if remarks else "")
    return f"{text}-{part}" if len(text) <= _LONGEST_GLOSS and not re.search("[|=]", text) else None


def _part_of_speech(terms: list[str]) -> str:
    counts = {part: sum(bool(english.synsets(term, part)) for term in terms) for part in "nar"}
    return max(counts, key=counts.__getitem__)


def _words_about(synset: str) -> set[str]:
    own = english.definition(synset)
    names = [
        name for related in (*english.ancestors(synset), *own.wholes) for name in english.definition(related).names
    ]
    words = re.findall(r"[a-z]+", " ".join([*names, own.text]).lower())
    return {form for word in words for form in (word, f"{word}s")}
