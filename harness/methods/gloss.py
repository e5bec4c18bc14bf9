"""Definitions beside the readings, and each picture leaning on the sense that it shows best."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from harness.benchmarks.readers.glossary import read_glossary
from harness.core.errors import BadInput
from harness.core.phrases import ENGLISH, Reading
from harness.core.text import Text, digest
from harness.core.tuning import seen_in_tuning
from harness.core.vectors import Vectors, softmax
from harness.engine.names.options import Place
from harness.methods.choosers import chooser_for
from harness.methods.context import Context, Leaning
from harness.methods.definitions import Finder, PossibleSense
from harness.methods.options import Share, Temperature
from harness.methods.plain import ENCODER_TEMPERATURE, LEAST_WEIGHT, soft_maximum, support
from harness.methods.protocol import Needs, Query, Question, Setup, Step

_FORMULA_VERSION = 4
# It only decides which sense the item browser names.
_SHOWING_TEMPERATURE = 0.02

_SensesByReading = Mapping[Reading, Sequence[PossibleSense]]


class _Matched(NamedTuple):
    """One text against the question's pictures."""

    vector: Vectors
    scores: Vectors


class _Prepared(NamedTuple):
    """All that a question needs whatever the step's options are, so that the rows of a sweep can share it."""

    senses: _SensesByReading
    matched: Mapping[Text, _Matched]
    """Of each sense's gloss, and of the target word alone."""


@dataclass
class Gloss(Step):
    """Adds the readings' definitions, and WordNet's for English. FILE is a glossary of your own, or a ZIM file."""

    file: Path | None = None
    _: KW_ONLY
    share: Annotated[Share, "the senses' part of an English reading's score; 0 switches the whole step off"] = 0.6
    temperature: Annotated[Temperature, "turns an English sense's nearness to the phrase into its weight"] = 0.1
    bonus: Annotated[
        float, Field(ge=0, le=100), "added to the log weight of an English sense that fits the context"
    ] = 5.0
    lean: Annotated[Temperature, "the temperature of the soft maximum over English senses"] = 0.04
    translated: Annotated[Share, "multiplies share= for a definition that a translator gives"] = 0.8
    translated_lean: Annotated[Temperature, "the temperature of the soft maximum over translated readings"] = 0.01
    native: Annotated[Share, "the weight of a native phrase that is sure of one picture"] = 1.0
    deference: Annotated[Share, "how much weight the native phrase loses when the translator is sure"] = 0.6
    contrast: Annotated[Share, "how far a native phrase leans away from its target word alone"] = 0.5
    chooser: Annotated[Place | None, "keeps one sense: `overlap`, or a sentence encoder's hub id or folder"] = None

    stage = 20

    def __post_init__(self) -> None:
        self.seen = seen_in_tuning()
        self._zim = self.file if self.file and self.file.suffix == ".zim" else None
        if self._zim and not self._zim.is_file():
            raise BadInput(f"{self._zim} does not exist")
        self._glossary = read_glossary(self.file) if self.file and not self._zim else {}
        self._chooser = chooser_for(self.chooser)
        self.models = self._chooser.models

    def start(self, setup: Setup) -> None:
        self._finder = Finder.create(self._glossary, self._zim)
        self.fingerprint = digest([_FORMULA_VERSION, self._finder.fingerprint, self._chooser.start(setup)], 12)

    def needs(self, question: Question, context: Context) -> Needs:
        yield from _glosses(self._senses(question, context))
        yield from _target_alone(question)

    def refine(self, question: Question, context: Context, queries: list[Query]) -> list[Query]:
        prepared = self._prepared(question, context)
        if not self.share:
            return queries
        refined = []
        for query in queries:
            if prepared.senses.get(query.reading):
                query = query._replace(scores=self._with_definitions(query, prepared, context))
            refined.append(query)
        return refined

    def pool_readings(self, question: Question, context: Context, queries: list[Query]) -> Vectors | None:
        """Each picture leans on the translation that it shows best, and the native phrase still counts."""
        senses, matched = self._prepared(question, context)
        natives = [query for query in queries if _is_native(query.reading, question)]
        translations = [query for query in queries if not _is_native(query.reading, question)]
        # The user's definitions of the target word are about the very sense that the contrast would take off.
        has_users_senses = any(sense.from_user for query in natives for sense in senses.get(query.reading, ()))
        target = [] if has_users_senses else _target_alone(question)
        has_choice = len(translations) > 1 or (natives and (translations or target))
        if not self.share or not has_choice:
            # With senses, `refine` has changed the scores already.
            if not self.share or not any(senses.values()):
                context.idle(self)
            return None
        _show_likeliest_translation(translations, senses, context)
        if not natives:
            return self._best_translation(translations)

        native_weights = [query.weight for query in natives]
        native_scores: Vectors = np.average([query.scores for query in natives], axis=0, weights=native_weights)
        if target:
            # The word alone stands for its commonest sense, and a phrase is more often about another.
            native_scores += self.contrast * (native_scores - matched[target[0]].scores)
        if not translations:
            return native_scores
        return self._native_with_translations(native_scores, sum(native_weights), translations)

    def _native_with_translations(
        self, native_scores: Vectors, native_weight: float, translations: Sequence[Query]
    ) -> Vectors:
        """The phrase counts more the surer it is of one picture, and the less sure the translator of one reading."""
        weights = np.array([query.weight for query in translations])
        translator_certainty = np.square(weights / weights.sum()).sum()
        native_certainty = softmax(native_scores / ENCODER_TEMPERATURE).max()
        native_share = self.native * native_certainty * (1 - self.deference * translator_certainty)
        # The weights of the mix's translators scale the odds of that share.
        shares = [native_share * native_weight, (1 - native_share) * weights.sum()]
        return np.asarray(np.average([native_scores, self._best_translation(translations)], axis=0, weights=shares))

    def _best_translation(self, translations: Sequence[Query]) -> Vectors:
        weights = np.array([query.weight for query in translations])
        scores = np.array([query.scores for query in translations])
        return soft_maximum(scores, weights / weights.sum(), self.translated_lean)

    def _with_definitions(self, query: Query, prepared: _Prepared, context: Context) -> Vectors:
        """Returns the reading's scores, moved towards those of the senses that each picture shows best."""
        senses = prepared.senses[query.reading]
        share = self.share * self.translated if senses[0].reading else self.share
        if len(senses) == 1 and senses[0].reading == query.reading:
            return query.scores + share * (prepared.matched[senses[0].text].scores - query.scores)
        matches = [prepared.matched[sense.text] for sense in senses]
        vectors = np.array([match.vector for match in matches])
        scores = np.array([match.scores for match in matches])
        fits_context = np.array([sense.fits_context for sense in senses])
        weights = softmax(vectors @ query.vector / self.temperature + self.bonus * fits_context)
        _show(senses, weights, scores, context)
        return query.scores + share * (soft_maximum(scores, weights, self.lean) - query.scores)

    def _senses(self, question: Question, context: Context) -> _SensesByReading:
        readings = tuple(reading for reading in question.readings if reading.weight >= LEAST_WEIGHT)
        question = question._replace(readings=readings)
        # A translator has chosen its words for one sense, so WordNet's other senses of them would only mislead.
        by_reading = self._finder.senses(question, context, in_wordnet=question.language == ENGLISH)
        if not self.chooser and any(_is_native(reading, question) for reading in readings):
            # The phrase and each reading hold the context already. A third time, it would favour pictures of itself.
            by_reading = self._finder.without_context(by_reading, context)
        return dict(zip(readings, self._chooser.choose(question, context, by_reading), strict=True))

    def _prepared(self, question: Question, context: Context) -> _Prepared:
        def prepare() -> _Prepared:
            by_reading = self._senses(question, context)
            if question.language == ENGLISH:
                context.count("gloss found senses for", any(by_reading.values()), usual=True)
            if self.file:
                from_user = any(sense.from_user for senses in by_reading.values() for sense in senses)
                context.count(f"gloss's {self.file.name} has senses for", from_user)
            return _Prepared(by_reading, _match([*_glosses(by_reading), *_target_alone(question)], context))

        return context.remember(("gloss", self.fingerprint), prepare, shared=True)


def _is_native(reading: Reading, question: Question) -> bool:
    return reading.language == question.language and not reading.definition


def _glosses(by_reading: _SensesByReading) -> list[Text]:
    return [sense.text for senses in by_reading.values() for sense in senses]


def _target_alone(question: Question) -> list[Text]:
    """Returns the target word; nothing for English, without a native reading, or where it is the whole phrase."""
    has_native = question.language != ENGLISH and any(_is_native(reading, question) for reading in question.readings)
    if has_native and question.target and question.target != question.phrase:
        return [Text(question.target, question.language)]
    return []


def _match(texts: Iterable[Text], context: Context) -> dict[Text, _Matched]:
    distinct = list(dict.fromkeys(texts))
    matched: dict[Text, _Matched] = {}
    for language in dict.fromkeys(text.language for text in distinct):
        in_language = [text for text in distinct if text.language == language]
        match = context.match(context.texts(in_language), language)
        matched.update(zip(in_language, map(_Matched, match.vectors, match.scores), strict=True))
    return matched


def _show_likeliest_translation(translations: Sequence[Query], by_reading: _SensesByReading, context: Context) -> None:
    """Shows the likeliest of the senses that the translator defined."""
    defined = []
    for query in translations:
        senses = by_reading.get(query.reading)
        if senses and senses[0].reading == query.reading:
            defined.append(query)
    if defined:
        weights = np.array([query.weight for query in defined])
        scores = np.array([query.scores for query in defined])
        _show([by_reading[query.reading][0] for query in defined], weights, scores, context)


def _show(senses: Sequence[PossibleSense], weights: Vectors, scores: Vectors, context: Context) -> None:
    """Tells the item browser the likeliest sense, and `rank` how far each picture leans on each."""
    likelihoods = weights * np.exp(scores.max(axis=1) / _SHOWING_TEMPERATURE)
    context.show(f"sense: {senses[int(likelihoods.argmax())].sense.gloss}")
    context.explain(
        lambda: (
            Leaning(support(weight, row), possible.reading, possible.sense.synset, possible.sense.gloss)
            for possible, weight, row in zip(senses, weights, scores, strict=True)
        )
    )
