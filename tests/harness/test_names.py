import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import BadInput
from harness.core.text import language_code, normalise
from harness.engine.names import grammar
from harness.engine.names.grammar import Part
from harness.lexicon.spelling import letters

_words = st.from_regex(r"[a-z0-9-]{1,6}", fullmatch=True)
_locations = st.from_regex(r"[\w/.:=@]([\w/.:=@ ]{0,8}[\w/])?", fullmatch=True)
_options = st.dictionaries(_words, _locations, max_size=3).map(lambda found: tuple(sorted(found.items())))


@pytest.mark.slow
@given(st.lists(st.builds(Part, _words, st.none() | _locations, _options), min_size=1, max_size=3))
def test_a_value_survives_printing(parts):
    assert grammar.parse("+".join(map(str, parts))) == tuple(parts)


@given(st.text("ab+,:= "))
def test_any_text_parses_or_is_refused(value):
    try:
        parts = grammar.parse(value)
    except BadInput:
        return
    assert len(parts) == value.count("+") + 1
    assert all(part.name for part in parts)


@pytest.mark.parametrize(("code", "spellings"), [("it", "IT ita it-IT it_CH"), ("fa", "fas per pes pes_Arab FA-ir")])
def test_every_spelling_of_a_language_gives_one_code(code, spellings):
    assert {language_code(spelling) for spelling in spellings.split()} == {code}


def test_only_farsi_folds_letters_and_the_non_joiner_stays():
    assert normalise("\u200eكتاب\u200cهاي  ", "fa") == "کتاب\u200cهای"
    assert normalise("كتاب", "ar") == "كتاب"


@given(st.text(), st.sampled_from(["it", "fa"]))
def test_unicode_forms_and_direction_marks_change_nothing(text, language):
    clean = normalise(text, language)
    assert normalise("\u200f" + unicodedata.normalize("NFD", text) + "\u202c", language) == clean
    assert normalise(clean, language) == clean


@pytest.mark.parametrize(("typed", "suggested"), [("clip", "'clip-b16' or 'clip-b32'"), ("m-clp", "'m-clip'")])
def test_an_unknown_encoder_gets_the_likeliest_suggestions(vwsd, typed, suggested):
    assert f"did you mean {suggested}" in vwsd("grid", "-e", typed, "--dry-run").stderr


@pytest.mark.parametrize(("flag", "name", "family"), [("-e", "siglip2-base", "hf"), ("-t", "flan-t5-base", "t5")])
def test_a_models_short_name_with_a_location_is_refused_with_its_family(vwsd, flag, name, family):
    refusal = vwsd("grid", flag, f"{name}:owner/model", "--dry-run").stderr
    assert f"{name} is one model; write {family}:owner/model" in refusal


@given(st.text(st.characters(max_codepoint=127)))
def test_a_text_in_ascii_has_the_same_letters_as_with_a_mark_from_elsewhere(text):
    assert letters(text) == letters(f"{text}«")
