"""A reading's dictionary senses, weighed by the rest of the phrase."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from harness.common.errors import BadInput
from harness.common.text import Text, digest
from harness.common.vectors import Vectors
from harness.methods.context import Context
from harness.methods.options import Share, Temperature
from harness.methods.plain import soft_maximum
from harness.methods.protocol import Needs, Query, Question, Setup, Step
from harness.methods.senses.choosing import chooser_for
from harness.methods.senses.finding import Candidate, Finder
from harness.methods.senses.glossary import read_glossary
from harness.models.tuning import seen_in_tuning


class _Senses(NamedTuple):
    """One reading's, a row each."""

    vectors: Vectors
    scores: Vectors
    fits_context: Vectors
    weights: Vectors | None
    """The dictionary's, for senses of the source's word."""


@dataclass
class Gloss(Step):
    """Adds the dictionary senses of the phrase's words. FILE is a glossary of your own, or a ZIM file."""

    file: Path | None = None
    _: KW_ONLY
    share: Annotated[Share, "of the senses in a reading's score"] = 0.6
    translated: Annotated[Share, "of that share, where the senses come through the bilingual dictionary"] = 0.65
    temperature: Annotated[Temperature, "of a sense's nearness to the phrase, in its weight"] = 0.1
    bonus: Annotated[float, Field(ge=0, le=100), "in the log weight of a sense that the context words fit"] = 5.0
    lean: Annotated[Temperature, "the temperature of the soft maximum over the senses"] = 0.04
    translated_lean: Annotated[Temperature, "the same, through the bilingual dictionary"] = 0.01
    chooser: Annotated[str | None, "keeps one sense: `overlap`, or a sentence encoder's hub id or folder"] = None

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
        self.fingerprint = digest([self._finder.fingerprint, self._chooser.start(setup)], 12)

    def needs(self, question: Question, context: Context) -> Needs:
        for senses in dict.fromkeys(self._candidates(question, context)):
            yield from (text for one in senses for text in (one.sense.gloss, one.named) if text)

    def refine(self, question: Question, context: Context, queries: list[Query]) -> list[Query]:
        each = context.remember(("gloss", self.fingerprint), lambda: self._matched(question, context))
        by_reading, refined, leaning = dict(zip(question.readings, each, strict=True)), [], {}
        for query in queries:
            if (senses := by_reading.get(query.reading)) is None:
                refined.append(query)
                continue
            if senses.weights is None:
                logits = senses.vectors @ query.vector / self.temperature + self.bonus * senses.fits_context
                weights = np.exp(logits - logits.max())
                share, scores = self.share, soft_maximum(senses.scores, weights / weights.sum(), self.lean)
            else:
                if id(senses) not in leaning:
                    leaning[id(senses)] = soft_maximum(senses.scores, senses.weights, self.translated_lean)
                share, scores = self.share * self.translated, leaning[id(senses)]
            refined.append(
                Query(query.reading, query.weight, query.vector, query.scores + share * (scores - query.scores))
            )
        return refined

    def _candidates(self, question: Question, context: Context) -> list[tuple[Candidate, ...]]:
        return self._chooser.choose(question, context, self._finder.senses(question, context))

    def _matched(self, question: Question, context: Context) -> list[_Senses | None]:
        found = self._candidates(question, context)
        context.count("gloss found senses for", any(found))
        if self.file:
            context.count(f"gloss's {self.file.name} has senses for", any(c.from_user for own in found for c in own))
        matched = {senses: _match(senses, context) for senses in dict.fromkeys(found) if senses}
        for senses, one in matched.items():
            likeliest = one.weights if one.weights is not None else one.fits_context + 1e-3
            context.show(
                f"sense: {senses[int((likeliest * np.exp(one.scores.max(axis=1) / 0.02)).argmax())].sense.gloss.text}"
            )
        return [matched.get(senses) for senses in found]


def _match(senses: Sequence[Candidate], context: Context) -> _Senses:
    vectors, scores = _rows([one.sense.gloss for one in senses], context)
    fits = np.array([one.fits_context for one in senses], float)
    if not (named := [one.named for one in senses if one.named]):
        return _Senses(vectors, scores, fits, None)
    # The name and the definition of a sense err in different ways, so each has half a say.
    scores = (scores + _rows([Text(reading.text, reading.language) for reading in named], context)[1]) / 2
    weights = np.array([reading.weight for reading in named])
    return _Senses(vectors, scores, fits, weights / weights.sum())


def _rows(texts: Sequence[Text], context: Context) -> tuple[Vectors, Vectors]:
    vectors = context.texts(texts)
    scores = np.empty((len(texts), len(context.pictures())))
    for language in {text.language for text in texts}:
        rows = [row for row, text in enumerate(texts) if text.language == language]
        _, vectors[rows], scores[rows] = context.match(vectors[rows], language)
    return vectors, scores
