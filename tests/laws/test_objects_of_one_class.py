"""Two objects of one class that differ in a setting share neither stored results nor a signature."""

import re
from collections import deque
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

import harness
from tests.support.generated import FORMS, Numbers, write_benchmark
from translators import Reading


class Holder:
    def __init__(self, word):
        self.word = word


@dataclass
class Record:
    words: list


def echo(word):
    return word


def codes(word):
    return torch.tensor([list(word.encode())], dtype=torch.float32)


def spelt(tensor):
    return bytes(tensor.to_dense().int().flatten().tolist()).decode()


# Each wraps a word in one kind of setting, and takes it out again.
SETTINGS = {
    "list": (lambda word: [word], lambda setting: setting[0]),
    "set": (lambda word: {word}, min),
    "dict": (lambda word: {"it": [word]}, lambda setting: setting["it"][0]),
    "a dict's order": (lambda word: dict.fromkeys([word, "crane", "heron"]), lambda setting: next(iter(setting))),
    "deque": (lambda word: deque([word]), lambda setting: setting[0]),
    "bytes": (str.encode, bytes.decode),
    "pattern": (re.compile, lambda setting: setting.pattern),
    "array of objects": (lambda word: np.array([word], object), lambda setting: setting[0]),
    "frame": (lambda word: pd.DataFrame({"english": [word]}), lambda setting: setting.english[0]),
    "tensor": (codes, spelt),
    "parameter": (lambda word: torch.nn.Parameter(codes(word)), spelt),
    "tensor in bfloat16, with gaps": (lambda word: codes(word).bfloat16().repeat_interleave(2)[::2], spelt),
    "tensor of one number": (
        lambda word: [number[0] for number in codes(word).T],
        lambda setting: spelt(torch.stack(setting)),
    ),
    "sparse tensor": (lambda word: codes(word).to_sparse(), spelt),
    "tensor in oneDNN's layout": (lambda word: codes(word).to_mkldnn(), spelt),
    "tensor without numbers": (lambda word: [word, torch.empty(2, device="meta")], lambda setting: setting[0]),
    "closure": (lambda word: lambda: word, lambda setting: setting()),
    "partial": (lambda word: partial(echo, word), lambda setting: setting()),
    "namespace": (lambda word: SimpleNamespace(word=word), lambda setting: setting.word),
    "dataclass": (lambda word: Record([word]), lambda setting: setting.words[0]),
    "object": (Holder, lambda setting: setting.word),
}


class Says:
    fingerprint = "1"

    def __init__(self, setting, unwrap):
        self.setting = setting
        self.unwrap = unwrap

    def translate(self, phrases):
        return [[Reading(self.unwrap(self.setting))] for _ in phrases]


class Renames(Says):
    def __init__(self, words):
        super().__init__(words, min)


class TakesAnything(Says):
    def __init__(self, **options):
        super().__init__(options["words"], min)


def readings(*translators):
    named = {str(number): translator for number, translator in enumerate(translators)}
    return list(harness.translate("gru", languages="it", translators=named).reading)


@pytest.mark.parametrize("kind", SETTINGS)
def test_each_translator_gives_its_own_word(kind):
    wrap, unwrap = SETTINGS[kind]
    assert readings(Says(wrap("crane"), unwrap), Says(wrap("heron"), unwrap)) == ["crane", "heron"]


@pytest.mark.parametrize("kind", [Renames, TakesAnything])
def test_a_setting_counts_under_any_name(kind):
    assert readings(kind(words=["crane"]), kind(words=["heron"])) == ["crane", "heron"]


def test_a_log_costs_no_stored_readings_and_an_edit_does():
    class Logs:
        fingerprint = "1"

        def __init__(self, words, log):
            self.words = words
            self.log = log

        def translate(self, phrases):
            self.log += phrases
            return [[Reading(self.words[0])] for _ in phrases]

    translator = Logs(["crane"], [])
    assert readings(translator) == readings(translator) == ["crane"]
    assert len(translator.log) == 1
    translator.words[0] = "heron"
    assert readings(translator) == ["heron"]


def test_each_encoder_has_its_own_vectors_and_signature(tmp_path):
    class Listed(Numbers):
        def __init__(self, variants):
            self.variants = variants
            self.tied = False

        variant = property(lambda self: self.variants[0])

    data = write_benchmark(tmp_path / "data", FORMS[0])
    alone = harness.grid(data, "native", Listed([1]), cache=tmp_path / "another cache").iloc[0]
    board = harness.grid(data, "native", {"first": Listed([0]), "second": Listed([1])}).query("language == 'it'")
    assert list(board.mrr == alone.mrr) == [False, True]
    assert list(board.signature == alone.signature) == [False, True]
