"""Each noun sense of a phrase's target word, with the phrase in English."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lexicon import english, forms, index
from lexicon.near import near_senses
from lexicon.sense import Sense
from lexicon.spelling import letters
from lexicon.words import is_unspaced, words_of

_LONGEST_ENTRY = 4
_MOST_WORDS_IN_A_READING = 2
_MOST_TRANSLATIONS = 5


@dataclass(frozen=True)
class SenseFactors:
    """A sense's weight is multiplied by each that applies."""

    related: float = 8
    """A context word is its ancestor, domain or whole."""
    entry: float = 8
    """It is the sense of a longer entry that holds the target word."""
    near: float = 0.1
    """It is none of the word's own, and was found through the context."""
    agreement: float = 2
    """For each further source that has it."""


class Meaning(NamedTuple):
    """One sense of a phrase's target word."""

    sense: Sense
    wording: str
    """The phrase in English, if the word has this sense."""
    weight: float


class Entry(NamedTuple):
    """What the dictionary finds for a phrase."""

    meanings: list[Meaning]
    """The heaviest first; none if the target word is unknown."""
    clues: list[str]
    """The likely English translations of all the other words."""


class _Term(NamedTuple):
    """A word of the phrase, or several that are one entry."""

    start: int
    end: int
    votes: Counter[str]


@dataclass(frozen=True)
class Dictionary:
    """One language's words, read as English senses."""

    words: index.Words
    language: str
    factors: SenseFactors = SenseFactors()

    def look_up(self, phrase: str, target_word: str | None = None) -> Entry:
        words = self._words(phrase, target_word)
        target = self._target(words, self._words(target_word or phrase))
        compound = self._compound(words, target)
        meanings: dict[str, Meaning] = {}
        for term, factor in ((target, 1.0), (compound, self.factors.entry)):
            context = self._context(words, term)
            for sense, votes in _nouns(term.votes).items():
                meanings[sense] = self._meaning(sense, factor * self.factors.agreement ** (votes - 1), context, words)
        by_term = [_translations(term, words) for term in self._context(words, target)]
        if meanings and by_term:
            in_entries = self.words.in_longer_entries(" ".join(words[target.start : target.end]) or target_word or "")
            for sense in near_senses(list(meanings), in_entries, by_term):
                meanings[sense] = self._meaning(sense, self.factors.near, [], words)
        ranked = sorted(meanings.items(), key=lambda pair: (-pair[1].weight, pair[0]))
        clues = [clue for own in by_term for clue in own]
        return Entry([meaning for _, meaning in ranked], list(dict.fromkeys(clues)))

    def _words(self, text: str, target: str | None = None) -> list[str]:
        """Without spaces to go by, the target is a word wherever it stands, and an unknown one may be two others."""
        if target and target != text and is_unspaced(target) and target in text:
            before, _, after = text.partition(target)
            return [*self._words(before), *self._words(target), *self._words(after)]
        return [part for word in words_of(text) for part in self._parts(word)]

    def _parts(self, word: str) -> list[str]:
        if is_unspaced(word) and not self.words.votes(word) and not forms.is_function_word(word, self.language):
            for middle in range(len(word) - 1, 0, -1):
                if self.words.votes(word[:middle]) and self.words.votes(word[middle:]):
                    return [word[:middle], word[middle:]]
        return [word]

    def _meaning(self, sense: str, weight: float, context: list[_Term], words: list[str]) -> Meaning:
        name = index.synset(sense).name
        chosen = {term.start: _likeliest(term, sense) for term in context}
        fits = {start: _closeness(other, sense) if other else 0 for start, other in chosen.items()}
        # Of a sentence, the related words say more than the nearest ones, and then the others would only mislead.
        shown = sorted(context, key=lambda term: -fits[term.start])[:_MOST_WORDS_IN_A_READING]
        if len(context) > _MOST_WORDS_IN_A_READING and any(fits.values()):
            shown = [term for term in shown if fits[term.start] == max(fits.values())]
        before, after = list[str](), list[str]()
        for term in sorted(shown, key=lambda term: term.start):
            other = chosen[term.start] or ""
            word = index.synset(other).name if other else " ".join(_as_english(term, words))
            if word and word.casefold() not in name.casefold().split():
                (before if other.endswith("a") else after).append(word)
        weight *= self.factors.related ** max(fits.values(), default=0)
        record = english.sense(sense) if index.has_synset(sense) else Sense(sense[:-2], sense[:-2], names=(name,))
        return Meaning(record, " ".join([*before, name, *after]), weight)

    def _votes(self, words: list[str], derived: bool = False) -> Counter[str]:
        """A form can be a word in its own right and the plural of others, so all count."""
        text = " ".join(words)
        found = self.words.votes(text)
        if not _nouns(found) or (derived and self.language != "fa"):
            for form in forms.base_forms(words, self.language, derived):
                found |= self.words.votes(form)
        elif len(words) == 1:
            for form in forms.regular_singulars(text, self.language):
                found |= Counter(dict.fromkeys(_nouns(self.words.votes(form)), 1))
        return found

    def _target(self, words: list[str], wanted: list[str]) -> _Term:
        """Its place in the phrase, and its senses. Several words that are no entry are read by their head."""
        if wanted and not _nouns(self._votes(wanted)) and (terms := list(self._terms(wanted, 0, len(wanted)))):
            head = terms[0 if forms.has_head_first(self.language) else -1]
            whole = self._place(words, wanted)
            # The other words then count as context.
            return self._place(words, wanted[head.start : head.end]) if _nouns(head.votes) else whole
        return self._place(words, wanted)

    def _place(self, words: list[str], wanted: list[str]) -> _Term:
        """The target may stand in the phrase in another form, with other spaces, or not at all."""
        votes, key = self._votes(wanted) if wanted else Counter(), letters("".join(wanted))
        spans = [(start, start + size) for size in range(1, len(wanted) + 2) for start in range(len(words) - size + 1)]
        for inflected in (False, True):
            for start, end in spans:
                span = words[start:end]
                if key in map(letters, forms.base_forms(span, self.language, True) if inflected else ["".join(span)]):
                    return _Term(start, end, votes)
        return _Term(0, 0, votes)

    def _compound(self, words: list[str], target: _Term) -> _Term:
        """The longest entry in the phrase that holds the target word and more, as 'water dog' is a beaver in Farsi."""
        for size in range(min(len(words), _LONGEST_ENTRY + 1), target.end - target.start, -1):
            for start in range(max(0, target.end - size), min(target.start, len(words) - size) + 1):
                span = words[start : start + size]
                content = [word for word in span if not forms.is_function_word(word, self.language)]
                is_longer = len(content) > target.end - target.start and [span[0], span[-1]] == [
                    content[0],
                    content[-1],
                ]
                if is_longer and (votes := _nouns(self._votes(span) or self._votes(content))):
                    return _Term(start, start + size, votes)
        return _Term(0, 0, Counter())

    def _context(self, words: list[str], target: _Term) -> list[_Term]:
        """The other words, the nearest first."""
        terms = [*self._terms(words, 0, target.start), *self._terms(words, target.end, len(words))]
        return sorted(terms, key=lambda term: max(term.start - target.end, target.start - term.end + 0.5))

    def _terms(self, words: list[str], start: int, end: int) -> Iterator[_Term]:
        """From the left, the longest entry each time."""
        while start < end:
            term = _Term(start, start + 1, Counter())
            if not forms.is_function_word(words[start], self.language):
                stops = range(min(end, start + _LONGEST_ENTRY), start, -1)
                entries = (_Term(start, stop, self._votes(words[start:stop], derived=True)) for stop in stops)
                yield (term := next((entry for entry in entries if entry.votes), term))
            start = term.end


def _as_english(term: _Term, words: list[str]) -> list[str]:
    """An unknown word may be a loan or a name, and so English as it stands. A short one is more likely an article."""
    return [
        word
        for word in words[term.start : term.end]
        if len(word) > 3 and word.isascii() and (word[0].isupper() or english.synsets(word))
    ]


def _likeliest(term: _Term, sense: str) -> str | None:
    """Chooses, among a context word's senses, one that is related to the target's; else its usual one."""
    return max(
        term.votes, key=lambda other: (_closeness(other, sense), _usualness(other, term.votes[other])), default=None
    )


def _translations(term: _Term, words: list[str]) -> list[str]:
    ranked = sorted(term.votes, key=lambda other: -_usualness(other, term.votes[other]))
    names = dict.fromkeys(index.synset(other).name for other in ranked)
    return list(names)[:_MOST_TRANSLATIONS] or _as_english(term, words)


def _nouns(votes: Counter[str]) -> Counter[str]:
    return Counter({sense: count for sense, count in votes.items() if sense.endswith("n")})


def _closeness(context: str, sense: str) -> float:
    """1 for the sense's ancestor, domain or whole; half for its child, its part or its sibling."""
    lineage = index.ancestors(sense)
    settings = {setting for ancestor in lineage for setting in index.synset(ancestor).settings}
    kinds_of_setting = {
        broader for setting in settings for broader, steps in index.ancestors(setting).items() if steps <= 2
    }
    nouns = {context} if context.endswith("n") else {context, *index.synset(context).settings}
    if not nouns.isdisjoint(lineage.keys() | kinds_of_setting):
        return 1
    near = {sense, *index.synset(sense).parents, *settings}
    is_near = any(not near.isdisjoint(index.synset(noun).parents + index.synset(noun).settings) for noun in nouns)
    return 0.5 if is_near else 0


def _usualness(sense: str, votes: int) -> float:
    """High for one that the sources agree on and that English texts use; lower for a verb or a name."""
    if sense.endswith(index.USUAL):
        return math.inf
    synset = index.synset(sense)
    is_unlikely = sense.endswith("v") or (sense.endswith("n") and synset.name[:1].isupper())
    return votes + 0.3 * math.log1p(synset.uses) - (1 if is_unlikely else 0)
