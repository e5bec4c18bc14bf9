"""Each noun sense of a phrase's target word, with the phrase in English."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.lexicon import english, index
from harness.lexicon.context import EnglishWord, context_of, translations
from harness.lexicon.extra_senses import calques, near_senses
from harness.lexicon.parsing import ParsedPhrase, Parser, Term
from harness.lexicon.sense import Sense
from harness.lexicon.spelling import letters

_MOST_NAMES_OF_A_TARGET = 8
_MOST_NAMES_OF_ANOTHER_WORD = 3


@dataclass(frozen=True)
class SenseFactors:
    """A sense's weight is multiplied by each that applies."""

    related: float = 8
    """A context word is its ancestor, domain or whole."""
    entry: float = 8
    """It is the sense of a longer entry that holds the target word. That starts from the word's heaviest sense."""
    calque: float = 8
    """It is an English compound of the word and another. That starts from the sense that gave its name."""
    near: float = 0.02
    """It is none of the word's own, and was found through the context. That starts from the word's heaviest sense."""
    agreement: float = 2
    """For each further source that has it, and if its name is the word's usual translation."""


class Meaning(NamedTuple):
    """One sense of a phrase's target word."""

    sense: Sense
    name: str
    weight: float
    context: list[list[EnglishWord]]
    """For each other word of its reading, the translations to choose from, with the likeliest first."""


class Entry(NamedTuple):
    """What the dictionary finds for a phrase."""

    meanings: list[Meaning]
    """The heaviest first; none if the target word is unknown."""
    clues: list[str]
    """The likely English translations of all the other words."""
    is_sentence: bool = False
    """True for a text without a target word that is more than a short name. It has no meanings."""


class Hint(NamedTuple):
    """What a bilingual dictionary would print for one word of a phrase, or for several that are one entry."""

    words: str
    """As they stand in the phrase."""
    names: list[str]
    """In English, the likeliest first."""


@dataclass(frozen=True)
class Dictionary:
    """One language's words, read as English senses."""

    words: index.Words
    language: str
    factors: SenseFactors = SenseFactors()

    def look_up(self, phrase: str, target_word: str | None = None) -> Entry:
        """Returns the meanings of the target word in this phrase. Without a target, the phrase is read as a name."""
        parser = Parser(self.words, self.language)
        if _lacks_target(phrase, target_word) and parser.is_sentence(phrase):
            return Entry([], [], is_sentence=True)
        parsed = parser.parse(phrase, target_word)
        of_the_word = self._meanings(parsed.target, parsed.context)
        meanings = of_the_word | self._of_the_compound(parsed, of_the_word) | self._of_calques(parsed, of_the_word)

        clues_by_word = [[word.text for word in translations(term)] for term in parsed.context]
        if meanings and clues_by_word:
            meanings |= self._of_near_senses(parsed, list(meanings), clues_by_word, _heaviest(of_the_word))
        clues = dict.fromkeys(clue for of_word in clues_by_word for clue in of_word)
        return Entry(_ranked(meanings, parsed.target), list(clues))

    def hints(self, phrase: str, target_word: str | None = None) -> list[Hint]:
        """Returns the entries of the target word, of a longer entry that holds it, and of each other known word.

        A sentence has no target word, so all its words count as others.
        """
        parser = Parser(self.words, self.language)
        hints = []
        if _lacks_target(phrase, target_word) and parser.is_sentence(phrase):
            other_terms = parser.terms(phrase)
        else:
            parsed = parser.parse(phrase, target_word)
            other_terms = sorted(parsed.context, key=lambda term: term.start)
            for term in filter(None, (parsed.target, parsed.compound)):
                ranked = _ranked(self._meanings(term, parsed.context), term)
                names = list(dict.fromkeys(meaning.name for meaning in ranked))
                hints.append(Hint(term.text, names[:_MOST_NAMES_OF_A_TARGET]))
        for term in other_terms:
            if term.listing:
                names = [word.text for word in translations(term)]
                hints.append(Hint(term.text, names[:_MOST_NAMES_OF_ANOTHER_WORD]))
        return [hint for hint in hints if hint.names]

    def _meanings(self, term: Term, context: Sequence[Term], factor: float = 1) -> dict[str, Meaning]:
        """Returns a meaning for each noun sense of the term, by that sense."""
        listing = term.listing
        usual_names = _usual_names(listing)
        most_sources = max(listing.nouns.votes.values(), default=0)
        meanings = {}
        for sense, sources in listing.nouns.votes.items():
            name = _name(sense, listing.name_of(sense), usual_names)
            agreements = sources if name in usual_names else sources - 1
            if sources < most_sources:
                # English often shares the word's ambiguity, and an encoder would see the main sense again.
                name = english.unmistakable_name(name, sense)
            words = context_of(sense, context)
            weight = factor * self.factors.agreement**agreements * self.factors.related**words.closeness
            meanings[sense] = Meaning(_record(sense), name, weight, words.choices)
        return meanings

    def _of_the_compound(self, parsed: ParsedPhrase, of_the_word: Mapping[str, Meaning]) -> dict[str, Meaning]:
        if not parsed.compound:
            return {}
        # The likeliest of its senses gets the whole factor, however many sources have it.
        agreements = max(parsed.compound.listing.votes.values()) - 1
        factor = _heaviest(of_the_word) * self.factors.entry / self.factors.agreement**agreements
        return self._meanings(parsed.compound, parsed.context_of_compound, factor)

    def _of_calques(self, parsed: ParsedPhrase, of_the_word: Mapping[str, Meaning]) -> dict[str, Meaning]:
        in_compound = parsed.compound.listing.votes if parsed.compound else ()
        heads = sorted(of_the_word, key=lambda head: -of_the_word[head].weight)
        meanings = {}
        for modifier in parsed.context:
            other_terms = [term for term in parsed.context if term is not modifier]
            for head in heads:
                weight = of_the_word[head].weight * self.factors.calque
                for sense, name in calques(head, modifier.listing.votes).items():
                    if sense not in meanings and sense not in in_compound:
                        meanings[sense] = Meaning(_record(sense), name, weight, context_of(sense, other_terms).choices)
        return meanings

    def _of_near_senses(
        self, parsed: ParsedPhrase, senses: list[str], clues_by_word: list[list[str]], heaviest: float
    ) -> dict[str, Meaning]:
        context_names: set[str] = set()
        for term in parsed.context:
            context_names.update(*map(english.names, term.listing.votes))
        # A longer entry may only have been given the sense of its other word.
        in_entries = [
            sense
            for sense in self.words.in_longer_entries(parsed.target.text)
            if context_names.isdisjoint(english.names(sense))
        ]
        return {
            sense: Meaning(_record(sense), index.synset(sense).name, heaviest * self.factors.near, [])
            for sense in near_senses(senses, in_entries, clues_by_word)
        }


def _lacks_target(phrase: str, target_word: str | None) -> bool:
    """A benchmark of names or captions may give the whole text as its target."""
    return not target_word or letters(target_word) == letters(phrase)


def _usual_names(listing: index.Listing) -> set[str]:
    return {listing.name_of(sense) for sense in listing.votes if sense.endswith(index.USUAL)}


def _ranked(meanings: Mapping[str, Meaning], term: Term) -> list[Meaning]:
    """Returns the heaviest sense first. Of equals, the word's usual translation leads, and then English's commonest."""
    usual_names = _usual_names(term.listing)

    def place(sense: str) -> tuple[float, bool, int, str]:
        meaning = meanings[sense]
        return -meaning.weight, meaning.name not in usual_names, -index.synset(sense).uses, sense

    return [meanings[sense] for sense in sorted(meanings, key=place)]


def _name(sense: str, listed_name: str, usual_names: Collection[str]) -> str:
    """Returns the word's usual translation where that names this sense too, and else the name in the index."""
    if listed_name not in usual_names:
        for synonym in english.names(sense):
            if synonym in usual_names and not english.is_vaguer(synonym, listed_name, sense):
                return synonym
    return listed_name


def _heaviest(meanings: Mapping[str, Meaning]) -> float:
    return max((meaning.weight for meaning in meanings.values()), default=1)


def _record(sense: str) -> Sense:
    if index.has_synset(sense):
        return english.sense(sense)
    gloss = sense.removesuffix("-n")
    return Sense(gloss, gloss, names=(index.synset(sense).name,))
