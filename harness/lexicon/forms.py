"""The forms under which a dictionary may list a word, and the words that it need not list."""

import re
from functools import lru_cache

from harness.lexicon.scripts import is_alphabetic, lower

_FUNCTION_WORDS = {
    "it": """a ad agli ai al all alla alle allo che col come con d da dagli dai dal dall dalla dalle dallo degli dei
        del dell della delle dello di e ed fra gli i il in l la le lo negli nei nel nell nella nelle nello o per su
        sugli sui sul sull sulla sulle sullo tra un una uno ci c si mi ti
        vi ne non ma se più molto anche già poi mio mia suo sua nostro nostra loro questo questa quel quello quella""",
    "fa": """و از با به در برای بر تا را که یا یک این آن ها های ای ی می ما من او شما آنها هم
        خیلی روی""",
    "ar": "في من على إلى عن مع أو ذو ذات هذا هذه التي الذي",
    "ca": "et jo les els una amb per del dels que",
    "de": "der die das den dem des ein eine einer eines einem einen und oder mit von vom für auf aus bei zum zur",
    "es": "del los las una unos unas con por para sin sobre que",
    "eu": "ez ni eta bat",
    "fr": "les des une aux avec pour par sur dans sans que ma ta sa",
    "gl": "da do das dos na no ao as os un unha con por para que",
    "hi": "का की के को में से पर और एक ने लिए वाला वाली वाले",
    "ja": "の が を に は で と へ も や な から た",
    "ko": "의 이 그 및",
    "nl": "het een van met voor aan bij uit",
    "pl": "da tu dla się",
    "pt": "dos das uma com por para sem nos nas que",
    "ru": "для над под при без или это",
    "th": "ของ ใน ที่ และ กับ บน",
    "tr": "ile için bir gibi olan",
    "vi": "của và với cho trong trên một các",
    "zh": "的 之 了 在 和 与 一个 一只 一种 上 里 中",
}
# These are function words too, and show that a text is a sentence.
_AUXILIARY_VERBS = {
    "it": "è sono era erano ho hai ha abbiamo avete hanno",
    "fa": "است بود هست شد کرد",
    "de": "ist sind",
    "es": "es está están hay",
    "fr": "est sont",
    "hi": "है हैं",
    "ja": "する いる です ます",
    "th": "เป็น",
    "zh": "是",
}
# In a name of several words, these languages put the main one first. The others put it last.
_HEAD_FIRST = frozenset("ar ast ca cy es fa fr ga gd gl gv he id it km la lo ms mt oc pt ro sq sw th tl vi".split())
# These write a compound as one word, with its head last.
_CLOSED_COMPOUNDS = frozenset("af da de et fi fo hu is lb nb nl nn no sv".split())
_UMLAUTS = {"ae": "ä", "oe": "ö", "ue": "ü"}
# The regular Italian plurals, each with the singulars that it may be of.
_ITALIAN_PLURALS = {"i": ("o", "e", "io"), "e": ("a",), "chi": ("co",), "ghi": ("go",), "che": ("ca",), "ghe": ("ga",)}
# What the lemmatiser leaves on a word: articles, prepositions, particles and some plurals.
_AFFIXES = {
    "ar": (r"^[وبفك]?ال|^لل", r"(?<=\w{3})(ات|ون|ين|ان)$", r"^[وبفك]?ال|(?<=\w{3})(ات|ون|ين|ان)$"),
    # It knows the Farsi words that take -ان and -ات, and many others only end like them.
    "fa": (r"\u200c?ها(ی|یی)?$|(?<=[او])ی$|\u200c(ای|ی)$|ء$",),
    "he": (r"^ה", r"^ו?[ובלמכש]ה?(?=\w{2})", r"^[ובלמכש]ה(?=\w{2})", r"^ה|(ים|ות)$"),
    "ko": (r"들?(의|은|는|이|가|을|를|에|에서|와|과|로|으로)?$",),
}
# simplemma's own codes, where they differ from ours.
_LEMMATISER_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb"}
_FARSI_VERB_PREFIXES = ("می\u200c", "نمی\u200c")
_FARSI_ADJECTIVE = re.compile(r"\u200c?(ا?ی|یی)$")

# With these, a compound is about its first part: "having", "-like", "striking", "working", "making" and "washing".
# With others it need not be: the word for savings begins with "then".
_FARSI_SECOND_PART = re.compile(r"\u200c(دار|مانند|شکل|زنی?|کاری?|گری?|سازی?|کن|کننده|شویی)$")


def is_function_word(word: str, language: str) -> bool:
    """Says whether it is one of the language's listed articles, prepositions and the like."""
    return lower(word, language) in _FUNCTION_WORDS.get(language, "").split() or _is_auxiliary(word, language)


def is_finite_verb(word: str, language: str) -> bool:
    """Says whether the word's form alone shows that it is the verb of a sentence."""
    return _is_auxiliary(word, language) or (language == "fa" and word.startswith(_FARSI_VERB_PREFIXES))


def _is_auxiliary(word: str, language: str) -> bool:
    return lower(word, language) in _AUXILIARY_VERBS.get(language, "").split()


def is_short(word: str, language: str) -> bool:
    """Says whether it is so short that it is a function word, unless something shows that it is more."""
    # The Italian list is complete, and in Vietnamese any word may be short.
    return language not in ("it", "vi") and len(word) <= 2 and is_alphabetic(word)


def has_head_first(language: str) -> bool:
    """Says whether a name of several words begins with the thing that it is a kind of."""
    return language in _HEAD_FIRST


def closes_compounds(language: str) -> bool:
    """Says whether it writes a compound as one word, as German's Wasserhahn."""
    return language in _CLOSED_COMPOUNDS


def base_forms(words: list[str], language: str, derived: bool = False) -> list[str]:
    """Returns the forms under which a word, or an entry of several, may be listed, with the likeliest first.

    `derived` adds the noun that an adjective comes from.
    """
    bases = [_bases(word, language, derived) for word in words]
    rest_uninflected = [of_word[0] if of_word else word for word, of_word in zip(words[1:], bases[1:], strict=True)]
    forms = [[first, *words[1:]] for first in bases[0]]
    forms += [[*words[:-1], last] for last in bases[-1]]
    forms += [[first, *rest_uninflected] for first in bases[0]]
    return list(dict.fromkeys(" ".join(form) for form in forms if form != words))


def regular_singulars(word: str, language: str) -> list[str]:
    """Returns the words of which this would be the regular plural. A lemmatiser gives one, though `conti` has two."""
    if language != "it":
        return []
    word = word.casefold()
    # Before -e, a hard c or g would have been written with an h: pesce is no plural of pesca.
    endings = [ending for ending in _ITALIAN_PLURALS if word.endswith(ending) and not word.endswith(("ce", "ge"))]
    return [word.removesuffix(ending) + singular for ending in endings for singular in _ITALIAN_PLURALS[ending]]


@lru_cache(maxsize=100_000)
def _bases(word: str, language: str, derived: bool) -> list[str]:
    word = lower(word, language)
    bases = _lemmas(word, language) + regular_singulars(word, language)
    bases += [re.sub(affix, "", word) for affix in _AFFIXES.get(language, ())]
    if language == "de":
        bases.append(re.sub("|".join(_UMLAUTS), lambda pair: _UMLAUTS[pair[0]], word))
    if language == "ar" and word.endswith("ات"):
        # This plural replaces a feminine ending.
        bases += [f"{base}ة" for base in bases if not base.endswith("ات")]
    if language == "fa" and derived:
        if word.endswith("ی"):
            bases += [word[:-1], _FARSI_ADJECTIVE.sub("", word)]
        bases.append(_FARSI_SECOND_PART.sub("", word))
    shortest = 1 if language == "ko" else 2
    # Farsi's verbal prefix is also its word for wine.
    bases = [base for base in bases if not is_function_word(base, language)]
    return [base for base in dict.fromkeys(bases) if base.lower() != word and len(base) >= shortest]


def _lemmas(word: str, language: str) -> list[str]:
    import simplemma

    # A German noun is known by its capital: Schulen are schools, and schulen is a verb.
    spellings = [word.capitalize(), word] if language in ("de", "lb") else [word]
    code = _LEMMATISER_CODES.get(language, language)
    try:
        # Its usual tables would take over 1 GB in a run on many languages.
        return [simplemma.lemmatize(spelling, lang=code, low_memory=True) for spelling in spellings]
    except ValueError:  # It does not know the language.
        return []
