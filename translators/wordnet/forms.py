"""The words of a phrase, and the forms under which a dictionary may list them."""

import re
from contextlib import suppress
from functools import lru_cache

_WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0dff\u200c])*")
_FUNCTION_WORDS = {
    "it": """a ad agli ai al all alla alle allo che col come con d da dagli dai dal dall dalla dalle dallo degli dei
        del dell della delle dello di e ed fra gli i il in l la le lo negli nei nel nell nella nelle nello o per su
        sugli sui sul sull sulla sulle sullo tra un una uno è sono era erano ho hai ha abbiamo avete hanno ci c si mi ti
        vi ne non ma se più molto anche già poi mio mia suo sua nostro nostra loro questo questa quel quello quella""",
    "fa": """و از با به در برای بر تا را که یا یک این آن ها های ای ی است بود هست شد کرد می ما من او شما آنها هم
        خیلی روی""",
}
# The regular Italian plurals, each with the singulars that it may be of.
_ITALIAN_PLURALS = {"i": ("o", "e", "io"), "e": ("a",), "chi": ("co",), "ghi": ("go",), "che": ("ca",), "ghe": ("ga",)}
# The lemmatiser leaves these on. It knows the words that take -ان and -ات, and many others only end like them.
_FARSI_PLURALS = re.compile(r"\u200c?ها(ی|یی)?$|(?<=[او])ی$|\u200c(ای|ی)$|ء$")
_FARSI_ADJECTIVES = re.compile(r"(ا?ی|یی)$")


def words_of(text: str) -> list[str]:
    """In their order, without punctuation."""
    return _WORD.findall(text)


def is_function_word(word: str, language: str) -> bool:
    """Whether it is an article, a preposition or the like."""
    listed = _FUNCTION_WORDS.get(language)
    return word.casefold() in listed.split() if listed else len(word) <= 2 and word.isascii()


def base_forms(words: list[str], language: str, derived: bool = False) -> list[str]:
    """Of one word, or of several that may be one entry; the likeliest first. `derived` adds an adjective's noun."""
    each = [[word, *_bases(word, language, derived)] for word in words]
    forms = [" ".join([first, *words[1:]]) for first in each[0][1:]]
    forms += [" ".join([*words[:-1], last]) for last in each[-1][1:]]
    forms += [" ".join([first, *(bases[:2][-1] for bases in each[1:])]) for first in each[0][1:]]
    return [form for form in dict.fromkeys(forms) if form != " ".join(words)]


def regular_singulars(word: str, language: str) -> list[str]:
    """The words of which this would be the regular plural. A lemmatiser gives one of them, though `conti` has two."""
    if language != "it":
        return []
    word = word.casefold()
    # Before -e, a hard c or g would have been written with an h: pesce is no plural of pesca.
    endings = [ending for ending in _ITALIAN_PLURALS if word.endswith(ending) and not word.endswith(("ce", "ge"))]
    return [word.removesuffix(ending) + singular for ending in endings for singular in _ITALIAN_PLURALS[ending]]


@lru_cache(maxsize=100_000)
def _bases(word: str, language: str, derived: bool) -> list[str]:
    import simplemma

    found = []
    with suppress(ValueError):  # A language that it does not know.
        found.append(simplemma.lemmatize(word.casefold(), lang=language))
    found += regular_singulars(word, language)
    if language == "fa":
        found.append(_FARSI_PLURALS.sub("", word))
        found += [word[:-1], _FARSI_ADJECTIVES.sub("", word).rstrip("\u200c")] if derived and word[-1] == "ی" else []
    return [base for base in dict.fromkeys(found) if base != word.casefold() and len(base) > 1]
