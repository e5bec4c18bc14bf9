"""The senses that each reading of a question may mean."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from harness.benchmarks.readers.glossary import Glossary
from harness.core.phrases import ENGLISH, Phrase, Reading
from harness.core.text import Text, digest
from harness.engine.task import Task
from harness.lexicon.look_ups import WORDNET
from harness.lexicon.sense import Sense
from harness.lexicon.spelling import Ambiguous, Spellings
from harness.lexicon.words import content_words, stems
from harness.methods.context import Context
from harness.methods.protocol import Question, Work
from harness.methods.retrieval.zim import FirstSentences

_Entries = Mapping[Text, Sequence[Sense]]
# A longer text, such as a description, explains itself.
_MOST_OTHER_WORDS = 3


class PossibleSense(NamedTuple):
    """A sense that a reading may mean."""

    sense: Sense
    fits_context: bool = False
    reading: Reading | None = None
    """The reading that brought this sense as its definition."""
    from_user: bool = False
    """Whether it is from the user's glossary or ZIM file."""
    word: str = ""
    """The word of the phrase under which it was found."""
    short_gloss: str = ""
    """What the encoder is shown, where that is not the sense's gloss."""

    @property
    def text(self) -> Text:
        return Text(self.short_gloss or self.sense.gloss, self.sense.language)

    def is_of(self, target: str) -> bool:
        """Whether it is a sense of the target, and not of another word of the phrase."""
        return self.word in ("", target.casefold())


Senses = tuple[PossibleSense, ...]


@dataclass(frozen=True)
class Finder:
    """Looks readings up in the user's glossary and in WordNet. It translates nothing."""

    wordnet: Task[str]
    glossary: dict[str, Spellings[list[Sense]]]
    """By language."""
    encyclopedia: FirstSentences | None

    @classmethod
    def create(cls, glossary: Glossary | None = None, zim: Path | None = None) -> "Finder":
        spellings = {language: Spellings(entries) for language, entries in (glossary or {}).items()}
        return cls(WORDNET, spellings, FirstSentences.create(zim) if zim else None)

    @property
    def fingerprint(self) -> str:
        tasks = [task.name for task in (self.wordnet, self.encyclopedia) if task]
        return digest([tasks, {language: spellings.entries for language, spellings in self.glossary.items()}])

    def senses(self, question: Question, context: Context, in_wordnet: bool = True) -> list[Senses]:
        """Returns the senses of each of the question's readings.

        The user's entries for a foreign phrase serve all its readings. Otherwise a reading with a definition has that
        one sense, and the words of any other are looked up: in the user's entries and, if `in_wordnet`, in WordNet.
        """
        if question.language != ENGLISH:
            (from_user,) = self._looked_up([question.source], context, in_wordnet=False)
            if from_user:
                return [from_user] * len(question.readings)
        by_reading = self._defined([reading for reading in question.readings if reading.definition], context)
        undefined = [reading for reading in question.readings if not reading.definition]
        phrases = [Phrase(reading.text, reading.language, reading.target) for reading in undefined]
        by_reading |= zip(undefined, self._looked_up(phrases, context, in_wordnet), strict=True)
        return [by_reading[reading] for reading in question.readings]

    def without_context(self, by_reading: Sequence[Senses], context: Context) -> list[Senses]:
        """Returns the senses, with those that a translator gave shown by their names alone.

        A name needs no definition where this is its commonest sense in WordNet. Many phrases then share one text.
        """
        readings = [possible.reading for senses in by_reading for possible in senses if possible.reading]
        names = [reading.target for reading in readings if reading.target and reading.sense]
        senses_of = dict(zip(names, context.results(Work(self.wordnet, names)), strict=True))

        def by_name(possible: PossibleSense) -> PossibleSense:
            reading = possible.reading
            if not reading or not reading.target:
                return possible
            of_the_name = senses_of.get(reading.target)
            if reading.sense and of_the_name and of_the_name[0].synset == reading.sense:
                return possible._replace(short_gloss=reading.target)
            return possible._replace(short_gloss=_with_definition(reading.target, reading.definition))

        return [tuple(map(by_name, senses)) for senses in by_reading]

    def _defined(self, readings: Sequence[Reading], context: Context) -> dict[Reading, Senses]:
        """Returns the sense that each reading defines. Where it has an id, WordNet adds the sense's other names."""
        ids = [reading.sense for reading in readings if reading.sense]
        in_wordnet = dict(zip(ids, context.results(Work(self.wordnet, ids)), strict=True))
        by_reading: dict[Reading, Senses] = {}
        for reading in readings:
            known = [sense for sense in in_wordnet.get(reading.sense or "", ()) if sense.synset == reading.sense]
            sense = known[0] if known else Sense("", "", names=(reading.target or reading.text,), synset=reading.sense)
            gloss = _with_definition(reading.text, reading.definition)
            sense = sense._replace(gloss=gloss, definition=reading.definition or "", language=reading.language)
            by_reading[reading] = (PossibleSense(sense, reading=reading),)
        return by_reading

    def _looked_up(self, phrases: Sequence[Phrase], context: Context, in_wordnet: bool) -> list[Senses]:
        """Returns the senses of each phrase's words."""
        words = [Text(word, phrase.language) for phrase in phrases for word in _headwords(phrase)]
        from_user = {word: self._in_glossary(word) for word in words}
        if self.encyclopedia:
            titles = [word for word in words if word.language == self.encyclopedia.language]
            articles = context.results(Work(self.encyclopedia, [word.text for word in titles]))
            from_user |= zip(titles, articles, strict=True)
        english = [word for word in words if in_wordnet and word.language == ENGLISH and not from_user[word]]
        from_wordnet = context.results(Work(self.wordnet, [word.text for word in english]))
        entries = from_user | dict(zip(english, from_wordnet, strict=True))
        return [tuple(_senses_of(phrase, entries, from_user)) for phrase in phrases]

    def _in_glossary(self, word: Text) -> Sequence[Sense]:
        with suppress(KeyError, Ambiguous):
            return self.glossary[word.language].get(word.text) or ()
        return ()


def _with_definition(text: str, definition: str | None) -> str:
    """Returns the text that shows a sense. A definition that adds no word would only cost another text."""
    adds_a_word = set(content_words(definition or "")) - set(content_words(text))
    return f"{text}: {definition}" if adds_a_word else text


def _senses_of(phrase: Phrase, entries: _Entries, from_user: _Entries) -> Iterator[PossibleSense]:
    words = [Text(word, phrase.language) for word in _headwords(phrase)]
    first_is_known = bool(entries[words[0]])
    if phrase.target and not first_is_known:
        # The context's senses alone would pull towards a picture of the context.
        return
    if first_is_known and not phrase.target:
        # The whole phrase is an entry, so its single words add nothing.
        words = words[:1]
    for word in words:
        clues = stems(phrase.text) - stems(word.text)
        for sense in entries[word]:
            fits_context = not clues.isdisjoint(stems(sense.related))
            yield PossibleSense(sense, fits_context, from_user=bool(from_user[word]), word=word.text)


def _headwords(phrase: Phrase) -> list[str]:
    """Returns what to look up: the marked target or else the whole phrase, and then the phrase's other words."""
    first = (phrase.target or phrase.text.strip(" .")).casefold()
    target_words = content_words(phrase.target or "")
    others = [word for word in content_words(phrase.text) if word not in target_words]
    if len(others) > _MOST_OTHER_WORDS:
        return [first]
    return list(dict.fromkeys([first, *others]))
