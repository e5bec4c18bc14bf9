"""A reading for each noun sense of a phrase's target word."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from translators import flags
from translators.protocol import Phrase, Reading
from translators.spelling import letters
from translators.wordnet import forms, index

_LONGEST_ENTRY = 4
_MOST_CONTEXT_WORDS = 3


@dataclass(frozen=True)
class SenseFactors:
    """A sense's weight is multiplied by each that applies."""

    related: float = 8
    """The context word is its ancestor, domain or whole."""
    entry: float = 8
    """The whole phrase is an entry with this sense."""
    agreement: float = 2
    """For each further wordnet that has it."""


class _Term(NamedTuple):
    """A word of the phrase, or several that are one entry."""

    words: list[str]
    votes: Counter[str]


@dataclass(frozen=True)
class Dictionary:
    """One language's words, read as English senses."""

    words: index.Words
    language: str
    weights: SenseFactors = SenseFactors()

    def readings(self, phrase: Phrase) -> list[Reading]:
        words = forms.words_of(phrase.text)
        target = self._target(forms.words_of(phrase.target or phrase.text))
        rest = self._without(words, target.words) if target else words
        entry = _nouns(self._votes(words) or self._votes(self._content(words))) if rest else Counter()
        own = _nouns(target.votes) if target else Counter()
        if not own and not entry:
            return [Reading(phrase.text, phrase.language, target=phrase.target, flags=(flags.NOT_IN_DICTIONARY,))]
        context = list(self._terms(rest))[:_MOST_CONTEXT_WORDS]
        found = [self._reading(sense, votes, context, sense in entry) for sense, votes in (own | entry).items()]
        return sorted(found, key=lambda reading: (-reading.weight, reading.sense))

    def _reading(self, sense: str, votes: int, context: list[_Term], is_entry: bool) -> Reading:
        name = index.synset(sense).name
        before, after, fit = list[str](), list[str](), 0.0
        for term in context:
            if not term.votes:
                # A loan word or a name may well be English as it stands.
                after += [word for word in term.words if word.isascii()]
                continue
            chosen = max(sorted(term.votes), key=lambda other: _suitability(other, term.votes[other], sense))
            fit = max(fit, _closeness(chosen, sense))
            if (word := index.synset(chosen).name).casefold() not in name.casefold().split():
                (before if chosen.endswith("a") else after).append(word)
        weight = self.weights.agreement ** (votes - 1) * (self.weights.entry if is_entry else self.weights.related**fit)
        text = name if is_entry and " " in name else " ".join([*before, name, *after])
        return Reading(text, weight=weight, target=name, sense=sense)

    def _votes(self, words: list[str]) -> Counter[str]:
        """A form can be a word in its own right and the plural of another, so both count."""
        if not words:
            return Counter()
        found = self.words.votes(" ".join(words))
        for form in forms.base_forms(words, self.language):
            if other := self.words.votes(form):
                return found if _nouns(found) and self.language == "fa" else found | other
        return found

    def _target(self, words: list[str]) -> _Term | None:
        """A target of several words that is no entry is read by its head, which comes first."""
        if _nouns(exact := self.words.votes(" ".join(words))):
            return _Term(words, exact)
        if _nouns(votes := self._votes(words)):
            return _Term(words, votes)
        head = next(self._terms(words), None)
        return head if head and _nouns(head.votes) else None

    def _terms(self, words: list[str]) -> Iterator[_Term]:
        """From the left, the longest entry each time."""
        while words:
            term = _Term(words[:1], Counter())
            if not forms.is_function_word(words[0], self.language):
                spans = (words[:size] for size in range(min(len(words), _LONGEST_ENTRY), 0, -1))
                term = next((_Term(span, votes) for span in spans if (votes := self._votes(span))), term)
                yield term
            words = words[len(term.words) :]

    def _content(self, words: list[str]) -> list[str]:
        return [word for word in words if not forms.is_function_word(word, self.language)]

    def _without(self, words: list[str], target: list[str]) -> list[str]:
        """The target may stand in the phrase in another form, or with other spaces."""
        wanted = letters("".join(target))
        spans = [(start, start + size) for size in range(1, len(target) + 2) for start in range(len(words) - size + 1)]
        for inflected in (False, True):
            for start, end in spans:
                span = words[start:end]
                if wanted in map(letters, forms.base_forms(span, self.language) if inflected else ["".join(span)]):
                    return words[:start] + words[end:]
        return words


def _nouns(votes: Counter[str]) -> Counter[str]:
    return Counter({sense: count for sense, count in votes.items() if sense.endswith("n")})


def _closeness(context: str, sense: str) -> float:
    """1 for the sense's ancestor, domain or whole; half for its child, its part or its sibling."""
    lineage = index.ancestors(sense)
    settings = {setting for one in lineage for setting in index.synset(one).settings}
    kinds_of_setting = {one for setting in settings for one, steps in index.ancestors(setting).items() if steps <= 2}
    nouns = {context} if context.endswith("n") else {context, *index.synset(context).settings}
    if not nouns.isdisjoint(lineage.keys() | kinds_of_setting):
        return 1
    near = {sense, *index.synset(sense).parents, *settings}
    is_near = any(not near.isdisjoint(index.synset(one).parents + index.synset(one).settings) for one in nouns)
    return 0.5 if is_near else 0


def _suitability(context: str, votes: int, sense: str) -> float:
    """A context word's related sense wins; else the one that wordnets agree on and English texts use."""
    return 8 * _closeness(context, sense) + votes + 0.3 * math.log1p(index.synset(context).uses) - context.endswith("v")
