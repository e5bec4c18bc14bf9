"""A reading's dictionary senses, weighed by the rest of the phrase."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from harness.common.errors import BadInput
from harness.common.text import Text, digest
from harness.common.vectors import Vectors, softmax
from harness.compute.model_files import Model
from harness.methods.context import Context, Leaning
from harness.methods.options import Share, Temperature
from harness.methods.plain import ENCODER_TEMPERATURE, soft_maximum, support
from harness.methods.protocol import Needs, Query, Question, Setup, Step, Work
from harness.methods.senses.choosing import chooser_for
from harness.methods.senses.finding import Candidate, Finder, is_from_dictionary
from harness.methods.senses.glossary import read_glossary
from harness.methods.senses.sentences import EmbedSentences
from harness.models.tuning import seen_in_tuning
from translators import ENGLISH

_CLUE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_MOST_SENSES = 8
Found = tuple[Candidate, ...]


class _Senses(NamedTuple):
    """One reading's, a row each."""

    vectors: Vectors
    scores: Vectors


@dataclass
class Gloss(Step):
    """Adds the dictionary senses of the phrase's words. FILE is a glossary of your own, or a ZIM file."""

    file: Path | None = None
    _: KW_ONLY
    share: Annotated[Share, "of the senses in an English reading's score; 0 switches the whole step off"] = 0.6
    temperature: Annotated[Temperature, "of an English sense's nearness to the phrase, in its weight"] = 0.1
    bonus: Annotated[float, Field(ge=0, le=100), "in the log weight of an English sense that the context fits"] = 5.0
    lean: Annotated[Temperature, "the temperature of the soft maximum over English senses"] = 0.04
    translated: Annotated[Share, "of that share, in a translated reading's"] = 0.5
    native: Annotated[Share, "of a native phrase that is sure of one picture; the dictionary has the rest"] = 0.65
    translated_lean: Annotated[Temperature, "the temperature of the soft maximum over the dictionary's senses"] = 0.01
    clues: Annotated[str, "the sentence encoder that compares its senses with the other words, or none"] = _CLUE_MODEL
    clue_temperature: Annotated[Temperature, "of that comparison, in a sense's weight"] = 0.05
    contrast: Annotated[Share, "how far a native phrase leans away from its target word alone"] = 0.3
    chooser: Annotated[str | None, "keeps one sense: `overlap`, or a sentence encoder's hub id or folder"] = None

    stage = 20

    def __post_init__(self) -> None:
        self.seen = seen_in_tuning()
        self._zim = self.file if self.file and self.file.suffix == ".zim" else None
        if self._zim and not self._zim.is_file():
            raise BadInput(f"{self._zim} does not exist")
        self._glossary = read_glossary(self.file) if self.file and not self._zim else {}
        self._chooser = chooser_for(self.chooser)
        self._clue_model = None if self.clues == "none" else Model.parse(self.clues)
        self.models = [*self._chooser.models, *filter(None, [self._clue_model])]

    def start(self, setup: Setup) -> None:
        self._finder = Finder.create(self._glossary, self._zim)
        self._sentences = EmbedSentences.of(self._clue_model, setup) if self._clue_model else None
        clue_model = self._clue_model and setup.snapshot(self._clue_model).signature
        self.fingerprint = digest([self._finder.fingerprint, self._chooser.start(setup), clue_model], 12)

    def needs(self, question: Question, context: Context) -> Needs:
        for senses in dict.fromkeys(self._candidates(question, context)):
            if _are_translations(senses):
                yield from _named_texts(list(self._weighed(question, context, senses)))
                yield from (
                    _target_alone(question) if any(one.language != ENGLISH for one in question.readings) else ()
                )
            else:
                yield from (one.sense.gloss for one in senses)

    def refine(self, question: Question, context: Context, queries: list[Query]) -> list[Query]:
        found = context.remember(("gloss", self.fingerprint), lambda: self._counted(question, context))
        by_reading, refined = dict(zip(question.readings, found, strict=True)), []
        translations = next(filter(_are_translations, found), None) if self.share else None
        mixed = self._through_the_dictionary(question, context, queries, translations) if translations else None
        if not (self.share and any(found)):
            context.idle(self)
        for query in queries:
            senses = by_reading.get(query.reading) if self.share else None
            if mixed is not None and senses == translations:
                query = query._replace(scores=mixed)
            elif senses:
                query = query._replace(scores=self._with_definitions(question, context, query, senses))
            refined.append(query)
        return refined

    def _with_definitions(self, question: Question, context: Context, query: Query, senses: Found) -> Vectors:
        """For an English reading, or one whose word the user's glossary has."""
        vectors, scores = context.remember(senses, lambda: _matched([one.sense.gloss for one in senses], context))
        logits = vectors @ query.vector / self.temperature + self.bonus * np.array([one.fits_context for one in senses])
        weights = softmax(logits)
        _show_likeliest(senses, weights, scores, context)
        # A translator has chosen its words for one sense, so their definitions have less to add.
        is_translation = query.reading.language != question.language and not senses[0].from_user
        share = self.share * self.translated if is_translation else self.share
        return query.scores + share * (soft_maximum(scores, weights, self.lean) - query.scores)

    def _through_the_dictionary(
        self, question: Question, context: Context, queries: list[Query], senses: Found
    ) -> Vectors:
        """The native phrase and the dictionary's senses as one score. The surer the phrase, the more say it has."""
        key = ("gloss", self.fingerprint, self.clue_temperature, self.translated_lean, senses)
        of_senses = context.remember(key, lambda: self._best_sense(question, context, senses))
        natives = [query for query in queries if query.reading.language == question.language != ENGLISH]
        if not natives:
            return of_senses
        native = np.average([query.scores for query in natives], axis=0, weights=[query.weight for query in natives])
        if target := _target_alone(question):
            # The word alone stands for its commonest sense, and a phrase is more often about another.
            native += self.contrast * (native - _matched(target, context).scores[0])
        share = self.native * softmax(native / ENCODER_TEMPERATURE).max()
        if pooled := sum(query.weight for query in queries if is_from_dictionary(query.reading)):
            # A pool in equal shares changes nothing.
            own = sum(query.weight for query in natives)
            share = min(1, share * 2 * own / (own + pooled))
        return np.asarray(of_senses + share * (native - of_senses))

    def _best_sense(self, question: Question, context: Context, senses: Found) -> Vectors:
        weighed = self._weighed(question, context, senses)
        weights = softmax(np.array(list(weighed.values())))
        # The name and the definition of a sense err in different ways, so each has half a say.
        scores = _matched(_named_texts(list(weighed)), context).scores.reshape(len(weighed), 2, -1).mean(axis=1)
        _show_likeliest(list(weighed), weights, scores, context)
        return soft_maximum(scores, weights, self.translated_lean)

    def _weighed(self, question: Question, context: Context, senses: Found) -> dict[Candidate, float]:
        """The likeliest senses with their log weights: the dictionary's, and how near any other word is to each."""
        logits = np.log([one.named.weight for one in senses if one.named])
        clues = self._finder.entry(question, context).clues or _context_words(senses)
        if self._sentences and clues and len(senses) > 1:
            texts = [*clues, *(one.sense.gloss.text for one in senses)]
            vectors = np.array(context.results(Work(self._sentences, texts)))
            logits += (vectors[len(clues) :] @ vectors[: len(clues)].T).max(axis=1) / self.clue_temperature
        return {senses[n]: float(logits[n]) for n in np.argsort(-logits, kind="stable")[:_MOST_SENSES]}

    def _candidates(self, question: Question, context: Context) -> list[Found]:
        return self._chooser.choose(question, context, self._finder.senses(question, context))

    def _counted(self, question: Question, context: Context) -> list[Found]:
        found = self._candidates(question, context)
        context.count("gloss found senses for", any(found))
        if self.file:
            context.count(f"gloss's {self.file.name} has senses for", any(c.from_user for own in found for c in own))
        return found


def _are_translations(senses: Found) -> bool:
    return bool(senses) and senses[0].named is not None


def _target_alone(question: Question) -> list[Text]:
    """Empty where the phrase has no other words."""
    return [Text(question.target, question.language)] if question.target and question.target != question.phrase else []


def _named_texts(senses: Sequence[Candidate]) -> list[Text]:
    """Two for each sense: its reading, and that with its definition."""
    texts = []
    for one in senses:
        assert one.named is not None
        texts += [
            Text(text, one.named.language) for text in (one.named.text, f"{one.named.text}: {one.sense.definition}")
        ]
    return texts


def _context_words(senses: Found) -> list[str]:
    """From the readings, for a dictionary of the user's own."""
    named = [one.named for one in senses if one.named and one.named.target]
    return sorted({word for one in named for word in one.text.replace(one.target or "", " ", 1).split()})


def _show_likeliest(senses: Sequence[Candidate], weights: Vectors, scores: Vectors, context: Context) -> None:
    likeliest = senses[int((weights * np.exp(scores.max(axis=1) / 0.02)).argmax())]
    context.show(f"sense: {likeliest.sense.gloss.text}")
    context.explain(
        lambda: (
            Leaning(
                support(weight, own), None, one.named.sense if one.named else one.sense.synset, one.sense.gloss.text
            )
            for one, weight, own in zip(senses, weights, scores, strict=True)
        )
    )


def _matched(texts: Sequence[Text], context: Context) -> _Senses:
    vectors = context.texts(texts)
    scores = np.empty((len(texts), len(context.pictures())))
    for language in {text.language for text in texts}:
        rows = [row for row, text in enumerate(texts) if text.language == language]
        _, vectors[rows], scores[rows] = context.match(vectors[rows], language)
    return _Senses(vectors, scores)
