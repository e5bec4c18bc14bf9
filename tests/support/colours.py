"""A benchmark of coloured squares, whose right answers are known by construction."""

import itertools
import random

import numpy as np
from PIL import Image

COLOURS = {
    "red": (230, 20, 20),
    "green": (20, 200, 20),
    "blue": (20, 20, 230),
    "yellow": (230, 230, 20),
    "purple": (170, 20, 190),
    "white": (240, 240, 240),
}
ITALIAN = dict(zip(COLOURS, ("rosso", "verde", "blu", "giallo", "viola", "bianco"), strict=True))
NOUNS = ["".join(letters) for letters in itertools.product("bdfgk", "aeiou", "mnt")]


def write_benchmark(folder, nouns=NOUNS[:2], languages=("en", "it"), shades=1, split="test"):
    """An item for each noun and colour, such as 'red bam'. Every noun has its own pictures if `shades` allows."""
    chance = random.Random(len(nouns))
    pictures = folder / f"{split}_images"
    pictures.mkdir(parents=True, exist_ok=True)
    for language in languages:
        data, gold, translations = [], [], []
        for noun in nouns:
            shade = NOUNS.index(noun) % shades
            for colour, rgb in COLOURS.items():
                Image.new("RGB", (16, 16), tuple(x + shade % 15 * (1 if x < 99 else -1) for x in rgb)).save(
                    pictures / f"{colour}{shade}.png", compress_level=shade // 15
                )
                names = [f"{other}{shade}.png" for other in chance.sample(list(COLOURS), len(COLOURS))]
                phrase = f"{colour} {noun}" if language == "en" else f"{noun} {ITALIAN[colour]}"
                data.append("\t".join([noun, phrase, *names]))
                gold.append(f"{colour}{shade}.png")
                translations.append(f"{phrase}\t{colour} {noun}")
        write_lines(folder / f"{language}.{split}.data.txt", data)
        write_lines(folder / f"{language}.{split}.gold.txt", gold)
        if language != "en":
            write_lines(folder / "translations" / "reference" / f"{language}.tsv", translations)
    return folder


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def read_lines(path):
    return path.read_text(encoding="utf-8").splitlines()


class Colours:
    """Knows the English colour words. Any other text is grey to it, which is nearest to white."""

    def __init__(self, fingerprint=None):
        self.fingerprint = fingerprint
        self.texts, self.pictures = [], 0

    def embed_texts(self, texts, language):
        self.texts += texts
        return [next((rgb for name, rgb in COLOURS.items() if name in text), (9, 9, 9)) for text in texts]

    def embed_pictures(self, pictures):
        self.pictures += len(pictures)
        return [np.asarray(picture).mean(axis=(0, 1)) for picture in pictures]


def scores(frame, column="hit1"):
    """By translator and language; None where there is no score."""
    values = frame[column].astype(object).where(frame[column].notna(), None)
    return dict(zip(zip(frame.translator, frame.language, strict=True), values, strict=True))
