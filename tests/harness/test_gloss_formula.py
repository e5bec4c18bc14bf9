"""`gloss` against the formulas of docs/methods.md, written again in plain NumPy."""

import hashlib

import numpy as np
import pytest
from PIL import Image
from scipy.special import logsumexp, softmax

import harness
from tests.support.colours import write_lines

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


def test_an_english_phrase(tmp_path):
    glossary = write_lines(tmp_path / "en.tsv", ["zork\ta small blick", "zork\ta large boat"])
    texts, fits = ["zork: a small blick", "zork: a large boat"], np.array([1, 0])
    nearness = np.array([vector(text.encode()) @ vector(b"zork blick") for text in texts])
    weights = softmax(nearness / 0.2 + 1.5 * fits)
    expected = 0.3 * s("zork blick") + 0.7 * soft(list(map(s, texts)), weights, 0.03)
    method = f"gloss:{glossary},share=0.7,temperature=0.2,bonus=1.5,lean=0.03,clues=none"
    assert scored("zork blick", "en", "zork", "native", method) == pytest.approx(expected, abs=1e-6)


def test_a_phrase_in_another_language():
    from translators.wordnet import english

    found = harness.translate("gru uccello", target="gru", languages="it", translators="wordnet")
    each = [(s(r.reading) + s(f"{r.reading}: {english.definition(r.sense).text}")) / 2 for r in found.itertuples()]
    senses = soft(each, found.weight, 0.02)
    phrase = s("gru uccello") + 0.2 * (s("gru uccello") - s("gru"))
    expected = senses + 0.7 * softmax(phrase / 0.01).max() * (phrase - senses)
    method = "gloss,native=0.7,contrast=0.2,translated_lean=0.02,clues=none"
    assert scored("gru uccello", "it", "gru", "native+wordnet", method) == pytest.approx(expected, abs=1e-6)
