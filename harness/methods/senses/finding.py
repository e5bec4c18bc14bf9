"""The senses that each reading of a question may mean."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.common.text import Text, digest
from harness.compute.task import Task
from harness.methods.context import Context
from harness.methods.protocol import Question, Work
from harness.methods.senses.encyclopedia import FirstSentences
from harness.methods.senses.glossary import Glossary
from harness.methods.senses.sense import Sense, content_words, stems
from harness.methods.senses.wordnet import WORDNET
from harness.models.sense_lookup import FindSenses
from translators import ENGLISH, Phrase, Reading
from translators.spelling import Ambiguous, Spellings
from translators.wordnet.index import LANGUAGES
from translators.wordnet.senses import ORIGIN, Entry

Entries = Mapping[Text, Sequence[Sense]]
# A longer text, such as a description, explains itself.
_MOST_OTHER_WORDS = 3


class Candidate(NamedTuple):
    """A sense that a reading may mean."""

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
    """Looks readings up in the user's glossary and the built-in dictionaries."""

    wordnet: Task[str]
    glossary: dict[str, Spellings[list[Sense]]]
    encyclopedia: FirstSentences | None

    @classmethod
    def create(cls, glossary: Glossary | None = None, zim: Path | None = None) -> "Finder":
        spellings = {language: Spellings(entries) for language, entries in (glossary or {}).items()}
        return cls(
            WORDNET,
            spellings,
            FirstSentences.create(zim) if zim else None,
        )

    @property
    def fingerprint(self) -> str:
        tasks = [task.name for task in (self.wordnet, self.encyclopedia) if task]
        return digest([tasks, {language: own.entries for language, own in self.glossary.items()}])

    def senses(self, question: Question, context: Context) -> list[tuple[Candidate, ...]]:
        """For each reading. The user's entries come first, then the built-in dictionaries.

        A translator has settled the sense, so its reading is looked up in English and not under the source's word.
        """
        if question.language != ENGLISH and (users := self._of_phrases([question.source], context)[0]):
            return [users] * len(question.readings)
        unsettled = [one for one in question.readings if is_from_dictionary(one) or one.language != ENGLISH]
        english = [one for one in question.readings if one not in unsettled]
        found = dict.fromkeys(unsettled, self._of_source(question, context) if unsettled else ())
        phrases = [Phrase(one.text, one.language, one.target) for one in english]
        found |= zip(english, self._of_phrases(phrases, context), strict=True)
        return [found[reading] for reading in question.readings]

    def entry(self, question: Question, context: Context) -> Entry:
        """What the built-in dictionary has for the phrase."""
        if question.language not in LANGUAGES:
            return Entry([], [])
        dictionary = _dictionary(question.language)
        context.sign(dictionary.name)
        found: list[Entry] = context.results(Work(dictionary, [question.source]))
        return found[0]

    def _of_source(self, question: Question, context: Context) -> tuple[Candidate, ...]:
        meanings = self.entry(question, context).meanings
        named = list(filter(is_from_dictionary, question.readings)) or [meaning.reading for meaning in meanings]
        ids = [reading.sense for reading in named if reading.sense]
        in_wordnet = dict(zip(ids, context.results(Work(self.wordnet, ids)), strict=True))
        glosses = {meaning.reading.text: meaning.definition for meaning in meanings if not meaning.reading.sense}
        found = []
        for reading in named:
            gloss = glosses.get(reading.text, reading.text)
            bare = Sense(Text(gloss, ENGLISH), gloss, gloss, names=reading.target or reading.text)
            found.append(Candidate(next(iter(in_wordnet.get(reading.sense or "", ())), bare), named=reading))
        return tuple(found)

    def _of_phrases(self, phrases: Sequence[Phrase], context: Context) -> list[tuple[Candidate, ...]]:
        words = [Text(word, phrase.language) for phrase in phrases for word in _headwords(phrase)]
        users = {word: self._in_glossary(*word) for word in words}
        if self.encyclopedia:
            titles = [word for word in words if word.language == self.encyclopedia.language]
            users |= zip(titles, context.results(Work(self.encyclopedia, [word.text for word in titles])), strict=True)
        english = [word for word in words if word.language == ENGLISH and not users[word]]
        senses = users | dict(
            zip(english, context.results(Work(self.wordnet, [word.text for word in english])), strict=True)
        )
        return [tuple(_candidates(phrase, senses, users)) for phrase in phrases]

    def _in_glossary(self, word: str, language: str) -> Sequence[Sense]:
        with suppress(KeyError, Ambiguous):
            return self.glossary[language].get(word) or ()
        return ()


@cache
def _dictionary(language: str) -> FindSenses:
    return FindSenses.create(language)


def is_from_dictionary(reading: Reading) -> bool:
    """Whether it stands for one of several senses of the source's word."""
    return bool(reading.sense) or (ORIGIN in reading.origin.split("+") and reading.language == ENGLISH)


def _candidates(phrase: Phrase, senses: Entries, users: Entries) -> Iterator[Candidate]:
    words = [Text(word, phrase.language) for word in _headwords(phrase)]
    if phrase.target and not senses[words[0]]:
        # The context's senses alone would pull towards a picture of the context.
        return
    for word in words[:1] if senses[words[0]] and not phrase.target else words:
        clues = stems(phrase.text) - stems(word.text)
        for sense in senses[word]:
            yield Candidate(sense, not clues.isdisjoint(stems(sense.related)), None, bool(users[word]), word.text)


def _headwords(phrase: Phrase) -> list[str]:
    """The marked target, or else the whole phrase; and then the phrase's other words."""
    first = (phrase.target or phrase.text.strip(" .")).casefold()
    others = [word for word in content_words(phrase.text) if word not in content_words(phrase.target or "")]
    return list(dict.fromkeys([first, *others] if len(others) <= _MOST_OTHER_WORDS else [first]))
