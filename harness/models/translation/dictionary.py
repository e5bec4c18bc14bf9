"""The translator `wordnet`."""

from collections.abc import Mapping, Sequence

from harness.compute.engine import Engine
from harness.models.sense_lookup import FindSenses
from harness.models.translation.runner import TranslatorRunner
from harness.models.tuning import seen_in_tuning
from translators import ENGLISH, Phrase, Reading, flags
from translators.wordnet import index
from translators.wordnet.senses import Dictionary, SenseFactors


class WordnetTranslator(TranslatorRunner):
    """Gives a reading for each sense of the target word."""

    def __init__(self, name: str, factors: SenseFactors, own: Mapping[str, index.Words], engine: Engine) -> None:
        super().__init__(name)
        self._engine = engine
        self._tasks = dict.fromkeys(index.LANGUAGES, FindSenses.create(factors))
        self._tasks |= {x: FindSenses.create(factors, Dictionary(words, x, factors)) for x, words in own.items()}

    def supports(self, language: str) -> bool:
        return language == ENGLISH or language in self._tasks

    def signature(self, language: str) -> str:
        return "native" if language == ENGLISH else f"wordnet@{self._tasks[language].name[:12]}"

    def seen(self, language: str) -> frozenset[str]:
        return frozenset() if language == ENGLISH else seen_in_tuning()

    def notes(self, phrases: Sequence[Phrase]) -> list[str]:
        if phrases[0].language == ENGLISH:
            return []
        known = sum(flags.NOT_IN_DICTIONARY not in readings[0].flags for readings in self.readings(phrases))
        return [f"wordnet knows the target word of {known} of {len(phrases)} items"]

    def translate(self, phrases: Sequence[Phrase]) -> list[list[Reading]]:
        if phrases[0].language == ENGLISH:
            return [[phrase.unchanged()] for phrase in phrases]
        task = self._tasks[phrases[0].language]
        found = self._engine.fill(task, phrases)
        readings = [[meaning.reading for meaning in task.read(found[phrase]).meanings] for phrase in phrases]
        return [own or [_unknown(phrase)] for phrase, own in zip(phrases, readings, strict=True)]


def _unknown(phrase: Phrase) -> Reading:
    return Reading(phrase.text, phrase.language, target=phrase.target, flags=(flags.NOT_IN_DICTIONARY,))
