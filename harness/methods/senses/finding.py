"""The senses that each reading of a question may mean."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from harness.common.text import Text, digest
from harness.compute.task import Task
from harness.methods.protocol import Question, Work
from harness.methods.senses.encyclopedia import FirstSentences
from harness.methods.senses.glossary import Glossary
from harness.methods.senses.sense import Sense, content_words, stems
from harness.methods.senses.wordnet import LookUp
from harness.models.sense_lookup import FindSenses
from translators import ENGLISH, Phrase, Reading
from translators.spelling import Ambiguous, Spellings
from translators.wordnet.index import LANGUAGES
from translators.wordnet.senses import SenseFactors

Value = TypeVar("Value")
Steps = Generator[Work, Any, Value]
# A longer text, such as a description, explains itself.
_MOST_OTHER_WORDS = 3


class Candidate(NamedTuple):
    sense: Sense
    fits_context: bool = False
    named: Reading | None = None
    """For a sense of the source's target word, the dictionary's reading of it."""
    from_user: bool = False
    word: str = ""
    """The word of the phrase under which it was found."""

    def is_of(self, target: str) -> bool:
        return self.word in ("", target.casefold())


@dataclass(frozen=True)
class Finder:
    wordnet: Task[str]
    dictionary: FindSenses
    glossary: dict[str, Spellings[list[Sense]]]
    encyclopedia: FirstSentences | None

    @classmethod
    def create(cls, cache: Path, glossary: Glossary | None = None, zim: Path | None = None) -> "Finder":
        spellings = {language: Spellings(entries) for language, entries in (glossary or {}).items()}
        return cls(
            LookUp.create(cache),
            FindSenses.create(SenseFactors()),
            spellings,
            FirstSentences.create(zim) if zim else None,
        )

    @property
    def fingerprint(self) -> str:
        tasks = [task.name for task in (self.wordnet, self.dictionary, self.encyclopedia) if task]
        return digest([tasks, {language: own.entries for language, own in self.glossary.items()}])

    def senses(self, question: Question) -> Steps[list[tuple[Candidate, ...]]]:
        """For each reading. The user's entries come first, then the wordnets."""
        borrowed = yield from self._of_source(question)
        found = []
        for reading in question.readings:
            own: tuple[Candidate, ...] = ()
            if not borrowed or (reading.language == question.language == ENGLISH and not reading.sense):
                own = yield from self._of_words(Phrase(reading.text, reading.language, reading.target))
            found.append(own or borrowed)
        return found

    def _of_source(self, question: Question) -> Steps[tuple[Candidate, ...]]:
        named = [reading for reading in question.readings if reading.sense]
        if question.language == ENGLISH and not named:
            return ()
        if question.language != ENGLISH and (own := (yield from self._of_words(question.source))):
            return own
        if not named and question.language in LANGUAGES:
            (readings,) = yield Work(self.dictionary, [question.source])
            named = [reading for reading in readings if reading.sense]
        senses = yield Work(self.wordnet, [reading.sense for reading in named])
        return tuple(
            Candidate(sense._replace(gloss=Text(f"{reading.text}: {sense.definition}", ENGLISH)), named=reading)
            for reading, found in zip(named, senses, strict=True)
            for sense in found
        )

    def _of_words(self, phrase: Phrase) -> Steps[tuple[Candidate, ...]]:
        words = _headwords(phrase)
        senses = {word: self._in_glossary(word, phrase.language) for word in words}
        if self.encyclopedia and self.encyclopedia.language == phrase.language:
            senses = dict(zip(words, (yield Work(self.encyclopedia, words)), strict=True))
        from_user = {word for word in words if senses[word]}
        if phrase.language == ENGLISH and (rest := [word for word in words if word not in from_user]):
            senses |= zip(rest, (yield Work(self.wordnet, rest)), strict=True)

        if phrase.target and not senses[words[0]]:
            # The context's senses alone would pull towards a picture of the context.
            return ()
        if not phrase.target and senses[words[0]]:
            words = words[:1]
        return tuple(
            Candidate(
                sense,
                not (stems(phrase.text) - stems(word)).isdisjoint(stems(sense.related)),
                None,
                word in from_user,
                word,
            )
            for word in words
            for sense in senses[word]
        )

    def _in_glossary(self, word: str, language: str) -> Sequence[Sense]:
        with suppress(KeyError, Ambiguous):
            return self.glossary[language].get(word) or ()
        return ()


def _headwords(phrase: Phrase) -> list[str]:
    """The marked target, or else the whole phrase; and then the phrase's other words."""
    first = (phrase.target or phrase.text.strip(" .")).casefold()
    others = [word for word in content_words(phrase.text) if word not in content_words(phrase.target or "")]
    return list(dict.fromkeys([first, *others] if len(others) <= _MOST_OTHER_WORDS else [first]))
