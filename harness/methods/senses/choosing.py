"""Keeping one sense of a reading, as some published systems do."""

from collections.abc import Sequence

from harness.common.text import Text
from harness.compute.model_files import Model
from harness.methods.context import Context
from harness.methods.protocol import Question, Setup, Work
from harness.methods.senses.finding import Candidate
from harness.methods.senses.sense import content_words, stems
from harness.methods.senses.sentences import EmbedSentences
from translators import Reading

Found = list[tuple[Candidate, ...]]


class KeepAll:
    """The default, which leaves the choice to the pictures."""

    models: Sequence[Model] = ()

    def start(self, setup: Setup) -> str:
        """Returns its part of the fingerprint."""
        return type(self).__name__

    def choose(self, question: Question, context: Context, found: Found) -> Found:
        return found


class ByOverlap(KeepAll):
    """OPI's way: of the senses that hold every context word, the one with the fewest words lends its near names."""

    def choose(self, question: Question, context: Context, found: Found) -> Found:
        return [self._one(reading, senses) for reading, senses in zip(question.readings, found, strict=True)]

    def _one(self, reading: Reading, senses: Sequence[Candidate]) -> tuple[Candidate, ...]:
        fitting = []
        for one in senses:
            phrase = one.named or reading
            clues = stems(phrase.text) - stems(phrase.target or one.sense.names)
            words = f"{one.sense.definition} {one.sense.near_names} {one.sense.examples}"
            if clues and clues <= stems(words):
                text = Text(f"{phrase.text}, {one.sense.near_names or one.sense.definition}", one.sense.gloss.language)
                fitting.append(
                    (
                        len(set(content_words(words))),
                        Candidate(one.sense._replace(gloss=text), True, None, one.from_user),
                    )
                )
        return (min(fitting, key=lambda pair: pair[0])[1],) if fitting else ()


class BySentenceEncoder(KeepAll):
    """SRC-Beijing's way: the definition that is nearest to the reading."""

    def __init__(self, location: str) -> None:
        self.models = [Model.parse(location)]

    def start(self, setup: Setup) -> str:
        self._task = EmbedSentences.of(self.models[0], setup)
        return setup.snapshot(self.models[0]).signature

    def choose(self, question: Question, context: Context, found: Found) -> Found:
        pairs = list(zip(question.readings, found, strict=True))
        texts = [
            text for r, senses in pairs if len(senses) > 1 for text in (r.text, *(c.sense.definition for c in senses))
        ]
        vector = dict(zip(texts, context.results(Work(self._task, texts)), strict=True))
        return [
            (max(senses, key=lambda one: vector[one.sense.definition] @ vector[reading.text]),)
            if len(senses) > 1
            else senses
            for reading, senses in pairs
        ]


def chooser_for(name: str | None) -> KeepAll:
    """From the option chooser=."""
    return KeepAll() if name is None else ByOverlap() if name == "overlap" else BySentenceEncoder(name)
