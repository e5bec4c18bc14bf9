import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import harness
from harness.core.phrases import Phrase
from harness.lexicon import index
from harness.lexicon.dictionary import Dictionary
from harness.lexicon.look_ups import FindHints
from tests.support.colours import Colours, write_lines
from tests.support.generated import Numbers, write_items
from tests.support.processes import ROOT

CRANE_BIRD, CRANE_MACHINE = "02012849-n", "03126707-n"


def read(phrase, target, language="it", name="wordnet,clues=none"):
    return harness.translate(phrase, target=target, languages=language, translators=name)


def test_each_noun_sense_is_a_reading_and_the_context_weighs_them():
    bird = read("gru uccello", "gru")
    assert (bird.reading[0], bird.sense[0]) == ("crane bird", CRANE_BIRD)
    assert CRANE_MACHINE in set(bird.sense)
    assert bird.weight[0] > 0.75
    assert bird.weight.sum() == pytest.approx(1)
    assert read("gru uccello", "gru", name="wordnet,related=1,clues=none").weight[0] < 0.6


@pytest.mark.slow
def test_a_sentence_encoder_weighs_the_senses_by_a_context_that_wordnet_does_not_relate_to_them():
    for phrase, sense in (("gru palude", CRANE_BIRD), ("gru cantiere", CRANE_MACHINE)):
        found = read(phrase, "gru", name="wordnet")
        assert found.sense[0] == sense
        assert found.weight[0] > 0.6


def test_a_whole_phrase_that_is_an_entry_leads():
    assert read("mazza da baseball", "mazza").reading[0] == "baseball bat"


@pytest.mark.parametrize(
    ("language", "usual", "other"),
    [
        ("it", ("aquila animale", "aquila"), ("Aquile animali", "aquile")),
        ("fa", ("شیر حیوان", "شیر"), ("شير حيوان", "شير")),
        ("fa", ("شیر حیوان", "شیر"), ("شیر حیوانی", "شیر")),
        ("fa", ("لاک\u200cپشت", None), ("لاک پشت", None)),
        ("fa", ("کتاب", None), ("کتاب\u200cها", None)),
    ],
)
def test_other_forms_and_spellings_are_found(language, usual, other):
    expected = read(*usual, language)
    assert expected.sense[0]
    assert expected.sense[0] in set(read(*other, language).sense)


@pytest.mark.slow
def test_english_passes_through_and_the_unknown_stays_native(vwsd, data):
    assert list(read("crane bird", "crane", "en").reading) == ["crane bird"]
    unknown = read("xqzt uccello", "xqzt")
    assert (unknown.reading[0], unknown.reading_language[0], unknown["flags"][0]) == (
        "xqzt uccello",
        "it",
        ("not-in-dictionary",),
    )
    assert read("ውሻ", None, "am").status[0] == "unsupported"
    harness.grid("sample", "wordnet", Colours(), languages="it", out="run")
    assert "wordnet knows the target word of 32 of 32 items" in vwsd("report", "run").stdout


@pytest.mark.slow
def test_the_sense_is_shown_and_survives_a_written_folder(vwsd, data, plugin):
    phrase = ["gru uccello", "-l", "it", "--target", "gru", "-t", "wordnet"]
    assert CRANE_BIRD in vwsd("translate", *phrase, "--out", "kept").stdout
    assert CRANE_BIRD in vwsd("rank", *phrase, "-e", "toy-hash", *(data / "test_images").iterdir()).stdout
    assert read("gru uccello", "gru", name="file:kept").sense[0] == CRANE_BIRD


def test_another_language_from_tab_files(tmp_path):
    rows = ["# Mine\tspa\tnowhere\tMIT", f"{CRANE_BIRD}\tspa:lemma\tgrulla", f"{CRANE_MACHINE}\tspa:lemma\tgrulla"]
    file = write_lines(
        tmp_path / "mine" / "wn-data-spa.tab", [*rows, "01503061-n\tspa:lemma\tave", "01503061-n\tspa:def\t0\tvuela"]
    )
    found = read("grullas ave", "grullas", "es", f"wordnet:{file.parent},clues=none")
    assert list(found.sense) == [CRANE_BIRD, CRANE_MACHINE]
    assert found.reading[0] == "crane bird"
    for damage, cause in ((["grulla"], "line 4"), ([f"{n:08}-n\tspa:lemma\tx" for n in range(9)], "WordNet 3.0")):
        write_lines(file, rows + damage)
        with pytest.raises(harness.BadInput, match=cause):
            read("grulla", None, "es", f"wordnet:{file.parent},clues=none")


@pytest.mark.slow
def test_coverage_of_the_official_test_set(reference_data):
    found = harness.translate(
        data=reference_data / "semeval" / "test", languages="it,fa", translators="wordnet,clues=none"
    )
    unknown = found[found.reading_language != "en"].language.value_counts()
    assert unknown["it"] <= 305 - 298
    assert unknown["fa"] <= 200 - 185


@pytest.mark.slow
def test_the_wheel_holds_the_index_with_its_credits():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path("dist").absolute()], cwd=ROOT, check=True
    )
    names = set(zipfile.ZipFile(next(Path("dist").glob("*.whl"))).namelist())
    assert {
        f"harness/lexicon/{name}" for name in ("data/words/fa.tsv.gz", "CREDITS.md", "LICENSE-wordnet.txt")
    } <= names
    assert {"harness/lexicon/data/words/sw.tsv.gz", "harness/lexicon/licences/arb.txt"} <= names
    assert next(Path("dist").glob("*.whl")).stat().st_size < 60_000_000


@pytest.mark.parametrize(
    ("language", "phrase", "target", "wanted", "unwanted"),
    [
        ("it", "conti", "conti", {"account", "earl"}, set()),
        ("it", "assi", "assi", {"ace", "axis"}, set()),
        ("it", "pesce", "pesce", {"fish"}, {"peach"}),
        ("fa", "حیوانات", None, {"animal"}, set()),
        ("fa", "شکلات", None, {"chocolate"}, {"shape", "form"}),
        ("fa", "شیر", None, {"faucet", "lion", "milk"}, set()),
    ],
)
def test_a_form_has_the_senses_of_the_words_that_it_is_of_and_no_others(language, phrase, target, wanted, unwanted):
    found = set(read(phrase, target, language).reading)
    assert wanted <= found
    assert unwanted.isdisjoint(found)


def test_a_compound_inside_a_phrase_leads():
    assert read("سگ آبی سدساز", "سگ", "fa").reading[0] == "beaver"


def test_a_clue_at_the_end_of_a_sentence_counts_as_beside_the_word():
    sentence = read("Ieri mattina presto abbiamo visto una gru, un uccello", "gru")
    assert (sentence.reading[0], sentence.sense[0]) == ("crane bird", CRANE_BIRD)
    assert sentence.weight[0] > 0.75


def test_the_context_finds_a_kind_of_a_broad_word():
    assert "paddle wheel" in set(read("ruota del battello", "ruota").reading) - set(read("ruota", "ruota").reading)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "phrase", "target", "wanted"),
    [
        ("zh", "苹果的树", "苹果", "apple tree"),
        ("ja", "犬の家", "犬", "dog"),
        ("th", "สุนัขสีดำ", "สุนัข", "dog"),
        ("hi", "केला", "केला", "banana"),
        ("ar", "كلاب", "كلاب", "dog"),
        ("de", "Hunde", "Hunde", "dog"),
        ("sw", "tembo", "tembo", "elephant"),
    ],
)
def test_words_are_found_as_each_script_needs(language, phrase, target, wanted):
    assert any(wanted in reading for reading in read(phrase, target, language).reading[:3])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "phrase", "target", "first", "unwanted"),
    [
        ("it", "cane da guardia", "cane", "watchdog", "dog guard"),
        ("it", "rosa dei venti", "rosa", "wind rose", "twenty"),
        ("it", "tazza del water", "tazza", "toilet|water closet", "toilet.* toilet"),
        ("it", "consegna espresso", "espresso", "(express|special) delivery", "Clipping"),
        ("it", "fare il pieno alla pompa", "pompa", "pump", "blow|suck|fellatio"),
        ("it", "vite a stella", "vite", "", "life|waist"),
        ("fa", "طاق نصرت", "طاق", "triumphal arch", "^victory$|^triumph$"),
        ("fa", "چرخ ماشین", "چرخ", "car wheel", "^machine$"),
        ("de", "Wasserhahn", "Hahn", "(water )?(tap|faucet)", "^$"),
    ],
)
def test_readings_are_those_that_a_translator_would_give(language, phrase, target, first, unwanted):
    found = read(phrase, target, language, "wordnet")
    assert re.match(first, found.reading[0])
    assert not found.reading[found.weight > 0.01].str.contains(unwanted).any()


@pytest.mark.parametrize(
    ("language", "one", "other", "english"),
    [
        ("tr", "ırmak", "Irmak", "river"),
        ("tr", "inek", "İnek", "cow"),
        ("vi", "hòa bình", "hoà bình", "peace"),
        ("uk", "м'яч", "м’яч", "ball"),
        ("zh", "马", "馬", "horse"),
        ("sr", "konj", "коњ", "horse"),
        ("he", "הבית", "מהבית", "house"),
        ("hi", "बाँध", "बांध", "dam"),
        ("hi", "खंभा", "खम्भा", "pole"),
        ("hi", "घंटा", "घण्टा", "bell"),
        ("ja", "はさみ", "ハサミ", "scissors"),
        ("ja", "コンピューター", "コンピュータ", "computer"),
        ("tr", "ışıklar", "Işıklar", "light"),
        ("tr", "kağıt", "kâğıt", "paper"),
        ("fr", "cœur", "coeur", "heart"),
        ("ro", "pește", "peşte", "fish"),
        ("ru", "собака", "соба\u0301ка", "dog"),
    ],
)
def test_two_usual_spellings_have_the_same_readings(language, one, other, english):
    readings = [set(read(word, word, language).reading) for word in (one, other)]
    assert readings[0] == readings[1]
    assert english in readings[0]


def test_an_accent_that_was_typed_is_not_dropped():
    assert "kitchen" in (found := set(read("Küchen", "Küchen", "de").reading))
    assert "cake" not in found


def test_a_long_vowel_tells_short_japanese_words_apart():
    assert "hippopotamus" in set(read("カバ", None, "ja").reading) - set(read("カバー", None, "ja").reading)


def test_a_written_folder_names_its_columns_and_reads_the_same_without_them():
    harness.translate("gru uccello", target="gru", languages="it", translators="wordnet,clues=none", out="kept")
    header, *rows = Path("kept/it.tsv").read_text(encoding="utf-8-sig").splitlines()
    assert header.split("\t") == ["source", "reading", "weight", "language", "sense", "definition", "headword"]
    with_header = read("gru uccello", "gru", name="file:kept")
    assert len(with_header) == len(rows)
    write_lines(Path("kept/it.tsv"), rows)
    assert read("gru uccello", "gru", name="file:kept").equals(with_header)


def first_reading(language, phrase, target=None):
    return read(phrase, target, language).reading[0]


@pytest.mark.parametrize(
    ("language", "word", "name"),
    [
        ("it", "rana", "frog"),
        ("it", "rospo", "toad"),
        ("it", "idea", "idea"),
        ("it", "acqua", "water"),
        # Its sense of a bishop's see is as heavy, and English texts use that as often.
        ("it", "sede", "venue"),
        ("fa", "پارک", "park"),
        # These two have no glosses of their own, and take the name that the other languages agree on.
        ("sv", "groda", "frog"),
        ("sv", "isbjörn", "polar bear"),
    ],
)
def test_a_sense_is_named_as_a_dictionary_names_it_for_that_word(language, word, name):
    assert first_reading(language, word) == name


def test_a_chat_model_is_shown_the_usual_translation_before_an_equally_heavy_one():
    (hint,) = Dictionary(index.words("it"), "it").hints("sede")
    assert hint.names[0] == "venue"
    assert "see" in hint.names


@pytest.mark.parametrize(
    ("phrase", "clue"),
    [
        ("تخت پرده\u200cدار", "curtain"),
        ("تخت چمن\u200cزنی", "lawn"),
        # Their first parts mean "then" and "forty".
        ("تخت پس\u200cانداز", None),
        ("تخت چهل\u200cتکه", None),
    ],
)
def test_an_unknown_farsi_compound_is_read_by_its_first_part_only_where_that_is_what_it_is_about(phrase, clue):
    clues = Dictionary(index.words("fa"), "fa").look_up(phrase, "تخت").clues
    assert (clue in clues) if clue else not clues


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("it", "Ieri abbiamo comprato una torta per la festa della nonna"),
        ("it", "Il gatto dorme"),
        ("fa", "سگ روی چمن می\u200cدود"),
        ("fa", "گربه خواب است"),
        ("ja", "犬が公園で走っている"),
    ],
)
def test_a_sentence_without_a_target_word_stays_native(language, sentence):
    for target in (None, sentence):
        found = read(sentence, target, language)
        assert list(found.reading) == [sentence]
        assert found["flags"][0] == ("sentence",)


@pytest.mark.parametrize(
    ("name", "english"), [("la mela", "apple"), ("orso bruno americano", "bear"), ("cane da guardia", "watchdog")]
)
def test_a_short_name_needs_no_target_word(name, english):
    assert english in first_reading("it", name)


def test_the_table_says_that_sentences_were_not_read(vwsd, tmp_path):
    phrases = ["Il gatto dorme sul letto della nonna", "gatto", "cane"]
    items = [{"phrase": phrase, "language": "it", "gold": "1.png"} for phrase in phrases]
    harness.grid(write_items(tmp_path / "data", items), "wordnet,clues=none", Numbers(), out="run")
    said = " ".join(vwsd("report", "run").stdout.split())
    assert "reads words and names, and no sentences, so it left untranslated 1 of 3" in said
    assert "knows the target word of 2 of 2" in said


@pytest.mark.parametrize(
    ("language", "word"), [("ja", "たまご"), ("ja", "はなび"), ("ja", "カバン"), ("zh", "迪士尼"), ("th", "คาปูชิโน")]
)
def test_an_unknown_word_is_not_cut_into_others(language, word):
    assert read(word, word, language)["flags"][0] == ("not-in-dictionary",)


@pytest.mark.parametrize(
    ("language", "phrase", "target", "words"),
    [
        ("tr", "Londra'dan uçak", "uçak", {"London"}),
        ("tr", "Paris’ten uçak", "uçak", {"Paris"}),
        ("tr", "bu köpek ve at", "köpek", {"horse"}),
        ("fr", "collier en or", "collier", {"gold"}),
        ("de", "Ölkanne", "Kanne", {"oil"}),
        # These short words are also the symbols of sodium and selenium.
        ("hr", "pas na", "pas", set()),
        ("gl", "can se", "can", set()),
    ],
)
def test_short_nouns_are_clues_and_endings_and_function_words_are_none(language, phrase, target, words):
    hints = Dictionary(index.words(language), language).hints(phrase, target)
    assert {hint.names[0] for hint in hints[1:]} == words


def test_hints_list_the_target_then_a_longer_entry_then_the_other_words():
    task = FindHints.create("fa")
    phrases = [Phrase("سگ آبی رودخانه", "fa", "سگ"), Phrase("سگ در رودخانه است", "fa")]
    of_name, of_sentence = map(task.read, task.compute(task.load("cpu"), phrases))
    assert [hint.names[0] for hint in of_name] == ["dog", "beaver", "blue", "river"]
    assert [(hint.words, hint.names[0]) for hint in of_sentence] == [("سگ", "dog"), ("رودخانه", "river")]


def test_light_readings_are_left_out_but_never_the_heaviest():
    every = read("mazza da baseball", "mazza", name="wordnet,clues=none,least=0")
    heavy = every[every.weight >= 0.01]
    kept = read("mazza da baseball", "mazza")
    assert len(kept) == len(heavy) < len(every)
    assert list(kept.weight) == pytest.approx(list(heavy.weight / heavy.weight.sum()))
    assert list(read("mazza da baseball", "mazza", name="wordnet,clues=none,least=1").reading) == ["baseball bat"]


def test_a_sense_that_was_left_out_is_told_from_one_that_the_dictionary_lacks(tmp_path):
    items = [
        {"phrase": phrase, "target": "gru", "language": "it", "gold": f"{number}.png"}
        for number, phrase in enumerate(["gru uccello", "gru animale"])
    ]
    data = write_items(tmp_path / "data", items)
    write_lines(data.with_name("senses.tsv"), ["picture\tsense", f"0.png\t{CRANE_MACHINE}", "1.png\t02084071-n"])
    harness.grid(data, "native+wordnet,clues=none,least=1", Numbers(), out="run")
    assert list(harness.analyse("run", "items").cause) == [
        "the right sense was outweighed",
        "the right sense was not among the readings",
    ]


def test_a_lesser_sense_does_not_take_the_name_of_the_main_one():
    assert {"crane", "Grus"} <= set(read("gru", None).reading)
    assert {"dolphin", "butterfly stroke"} <= set(read("delfino", None).reading)
