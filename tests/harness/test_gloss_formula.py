"""`gloss` against the formulas of docs/reference/methods.md, written again in plain NumPy."""

import hashlib

import numpy as np
import pytest
from PIL import Image
from scipy.special import logsumexp, softmax

import harness
from tests.support.colours import write_lines
from translators import Reading

PICTURES = [Image.new("RGB", (2, 2), (shade, 0, 0)) for shade in range(5)]


def vector(content):
    """Unit vectors that lie near each other, so that cosines differ about as much as a real encoder's."""
    noise = np.random.default_rng(list(hashlib.sha256(content).digest())).normal(size=64)
    return (own := 1 + 0.4 * noise) / np.linalg.norm(own)


class Hashes:
    def embed_texts(self, texts, language):
        return [vector(text.encode()) for text in texts]

    def embed_pictures(self, pictures):
        return [vector(picture.tobytes()) for picture in pictures]


def s(text):
    return np.array([vector(text.encode()) @ vector(picture.tobytes()) for picture in PICTURES])


def soft(scores, weights, temperature):
    return temperature * logsumexp(np.array(scores) / temperature, axis=0, b=np.array(weights)[:, None])


def scored(phrase, language, target, translator, method):
    ranking = harness.Disambiguator(translator, Hashes(), method).rank(phrase, PICTURES, language, target)
    return [picture.score for picture in sorted(ranking.pictures, key=lambda picture: picture.index)]


def test_an_english_phrase_scores_by_the_formula(tmp_path):
    glossary = write_lines(tmp_path / "en.tsv", ["zork\ta small blick", "zork\ta large boat"])
    texts, fits = ["zork: a small blick", "zork: a large boat"], np.array([1, 0])
    nearness = np.array([vector(text.encode()) @ vector(b"zork blick") for text in texts])
    weights = softmax(nearness / 0.2 + 1.5 * fits)
    expected = 0.3 * s("zork blick") + 0.7 * soft(list(map(s, texts)), weights, 0.03)
    method = f"gloss:{glossary},share=0.7,temperature=0.2,bonus=1.5,lean=0.03"
    assert scored("zork blick", "en", "zork", "native", method) == pytest.approx(expected, abs=1e-6)


class Handed:
    def translate(self, phrases):
        return [[Reading("crane", weight=3, definition="a tall bird"), Reading("hoist", weight=1)] for _ in phrases]


def of_the_translations():
    crane = s("crane") + 0.5 * 0.9 * (s("crane: a tall bird") - s("crane"))
    return soft([crane, s("hoist")], [0.75, 0.25], 0.02)


METHOD = "gloss,share=0.5,translated=0.9,translated_lean=0.02,native=0.7,contrast=0.2,deference=0.4"


def test_translated_readings_score_by_the_formula():
    assert scored("gru uccello", "it", "gru", Handed(), METHOD) == pytest.approx(of_the_translations(), abs=1e-6)


@pytest.mark.parametrize("weight", [0, 1e-6, 0.25, 1, 4])
def test_the_native_phrase_beside_translated_readings(tmp_path, weight):
    lines = ["source\treading\tweight\tdefinition", "gru uccello\tcrane\t3\ta tall bird", "gru uccello\thoist\t1"]
    folder = write_lines(tmp_path / "own" / "it.tsv", lines).parent
    phrase = s("gru uccello") + 0.2 * (s("gru uccello") - s("gru"))
    say = 0.7 * softmax(phrase / 0.01).max() * (1 - 0.4 * (0.75**2 + 0.25**2))
    expected = np.average([phrase, of_the_translations()], axis=0, weights=[say, (1 - say) * weight])
    found = scored("gru uccello", "it", "gru", f"native+file:{folder},weight={weight}", METHOD)
    assert found == pytest.approx(expected, abs=1e-6)


def test_a_pool_that_is_asked_for_replaces_that_of_gloss():
    crane = s("crane") + 0.5 * 0.9 * (s("crane: a tall bird") - s("crane"))
    found = scored("gru uccello", "it", "gru", Handed(), f"{METHOD},pool=max")
    assert found == pytest.approx(np.maximum(crane, s("hoist")), abs=1e-6)


class Senses:
    def translate(self, phrases):
        readings = [
            # In WordNet, a hoist is first of all this machine, and a crane is not first of all the bird.
            Reading("crane marsh", weight=4, target="crane", sense="02012849-n", definition="a tall bird"),
            Reading("hoist marsh", weight=3, target="hoist", sense="03525074-n", definition="a lifting device"),
            Reading("derrick marsh", weight=2, target="derrick", definition="a derrick"),
            Reading("Grus", weight=1, definition="a constellation"),
        ]
        return [readings for _ in phrases]


def of_the_senses(*second_texts):
    texts = ["crane marsh", "hoist marsh", "derrick marsh", "Grus"]
    scores = [s(text) + 0.5 * 0.9 * (s(second) - s(text)) for text, second in zip(texts, second_texts, strict=True)]
    return soft(scores, [0.4, 0.3, 0.2, 0.1], 0.02)


def test_a_definition_that_adds_no_word_is_not_used():
    seconds = ["crane marsh: a tall bird", "hoist marsh: a lifting device", "derrick marsh", "Grus: a constellation"]
    assert scored("gru palude", "it", "gru", Senses(), METHOD) == pytest.approx(of_the_senses(*seconds), abs=1e-6)


def test_beside_the_native_phrase_a_sense_is_shown_by_its_name_and_defined_unless_it_is_the_commonest(tmp_path):
    plugin = write_lines(tmp_path / "senses.py", ["from tests.harness.test_gloss_formula import Senses"])
    phrase = s("gru palude") + 0.2 * (s("gru palude") - s("gru"))
    say = 0.7 * softmax(phrase / 0.01).max() * (1 - 0.4 * (0.4**2 + 0.3**2 + 0.2**2 + 0.1**2))
    senses = of_the_senses("crane: a tall bird", "hoist", "derrick", "Grus: a constellation")
    found = scored("gru palude", "it", "gru", f"native+py:{plugin}:Senses", METHOD)
    assert found == pytest.approx(say * phrase + (1 - say) * senses, abs=1e-6)


class OneLightReading:
    def translate(self, phrases):
        return [[Reading("crane", weight=99), Reading("Grus", weight=1, definition="a constellation")] for _ in phrases]


def test_a_light_reading_keeps_its_definition():
    grus = s("Grus") + 0.5 * 0.9 * (s("Grus: a constellation") - s("Grus"))
    expected = soft([s("crane"), grus], [0.99, 0.01], 0.02)
    assert scored("gru uccello", "it", "gru", OneLightReading(), METHOD) == pytest.approx(expected, abs=1e-6)
