"""The names on the translator axis."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness.benchmarks.readers.translations import read_translations
from harness.common.errors import BadInput
from harness.compute.engine import Engine
from harness.models.translation import chat
from harness.models.translation.dictionary import WordnetTranslator
from harness.models.translation.runner import ObjectTranslator, PooledTranslator, TranslatorRunner
from harness.models.translation.seq2seq import Seq2SeqTranslator
from harness.names.grammar import Aliases, Part
from harness.names.plugins import Plugin
from harness.names.registry import Registry
from translators.catalogue import ALIASES, CATALOGUE, CHAT_FAMILIES, FAMILIES
from translators.native import Native
from translators.table import TranslationTable


class Translators(Registry[TranslatorRunner, TranslatorRunner]):
    noun = "translator"
    built_in_aliases = ALIASES
    alias_shares_its_weight = True

    def __init__(self, engine: Engine, aliases: Aliases, references: Path | None = None) -> None:
        super().__init__(aliases)
        self._engine, self._references = engine, references

    def built_in(self) -> Mapping[str, Callable[[Part], TranslatorRunner]]:
        return {
            "native": _native,
            "wordnet": lambda part: WordnetTranslator(part, self._engine),
            "reference": self._reference,
            "file": _file,
            **dict.fromkeys([*CATALOGUE, *FAMILIES, *CHAT_FAMILIES], self._model),
        }

    def adopt(self, plugin: Plugin) -> TranslatorRunner:
        plugin.require("translator", "translate")
        # The digest of its readings stands for whatever a fingerprint would not say.
        return ObjectTranslator(
            plugin.name, plugin.thing, plugin.signature if plugin.versioned else type(plugin.thing).__qualname__
        )

    def join(self, parts: Sequence[tuple[TranslatorRunner, float]]) -> TranslatorRunner:
        shares: dict[TranslatorRunner, float] = defaultdict(float)
        for source, weight in parts:
            shares[source] += weight
        return PooledTranslator(shares) if len(shares) > 1 else parts[0][0]

    def _reference(self, part: Part) -> TranslatorRunner:
        part.allow(location=False)
        if self._references is None:
            raise BadInput("this benchmark has no translations/reference folder, so no 'reference'")
        return _table("reference", self._references)

    def _model(self, part: Part) -> TranslatorRunner:
        record = CATALOGUE.get(part.name) if part.location is None else None
        family = record.family if record else part.name
        if family in CHAT_FAMILIES:
            return chat.create(part, record, self._engine)
        if family not in FAMILIES:
            raise BadInput(f"{part.name} is one model; write {CATALOGUE[part.name].family}:{part.location}")
        return Seq2SeqTranslator(part, record, self._engine)


def _native(part: Part) -> TranslatorRunner:
    part.allow(location=False)
    return ObjectTranslator("native", Native(), "native")


def _file(part: Part) -> TranslatorRunner:
    part.allow()
    return _table(str(part), Path(part.place("FOLDER")).expanduser())


def _table(name: str, folder: Path) -> TranslatorRunner:
    return ObjectTranslator(name, TranslationTable(name, read_translations(folder)), "file")
