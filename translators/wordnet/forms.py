"""The words of a phrase, and the forms under which a dictionary may list them."""

import re
from contextlib import suppress

_WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0dff\u200c])*")
_FUNCTION_WORDS = {
    "it": """a ad agli ai al all alla alle allo che col come con d da dagli dai dal dall dalla dalle dallo degli dei
        del dell della delle dello di e ed fra gli i il in l la le lo negli nei nel nell nella nelle nello o per su
        sugli sui sul sull sulla sulle sullo tra un una uno""",
    "fa": "و از با به در برای بر تا را که یا یک این آن ها های ای ی",
}
# What the lemmatiser leaves on: the adjectival and the linking yeh, and plurals of words that it does not know.
_FARSI_ENDINGS = ("ی", "های", "ها", "ای", "یی", "ان", "ات", "ء")


def words_of(text: str) -> list[str]:
    """In their order, without punctuation."""
    return _WORD.findall(text)


def is_function_word(word: str, language: str) -> bool:
    """Whether it is an article, a preposition or the like."""
    listed = _FUNCTION_WORDS.get(language)
    return word.casefold() in listed.split() if listed else len(word) <= 2 and word.isascii()


def base_forms(words: list[str], language: str) -> list[str]:
    """Of one word, or of several that may be one entry; the likeliest first."""
    each = [[word, *_bases(word, language)] for word in words]
    forms = [" ".join([first, *words[1:]]) for first in each[0][1:]]
    forms += [" ".join([*words[:-1], last]) for last in each[-1][1:]]
    forms.append(" ".join(bases[:2][-1] for bases in each))
    return [form for form in dict.fromkeys(forms) if form != " ".join(words)]


def _bases(word: str, language: str) -> list[str]:
    import simplemma

    word, found = word.casefold(), []
    with suppress(ValueError):  # A language that it does not know.
        found.append(simplemma.lemmatize(word, lang=language))
    if language == "fa":
        stems = (word.removesuffix(ending).rstrip("\u200c") for ending in _FARSI_ENDINGS)
        found += [stem for stem in stems if len(stem) > 1]
    return [base for base in dict.fromkeys(found) if base != word]
