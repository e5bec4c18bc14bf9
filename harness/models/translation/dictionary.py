"""The translator `wordnet`."""

from collections.abc import Mapping, Sequence

from harness.compute.engine import Engine
from harness.models.sense_lookup import FindSenses
from harness.models.translation.runner import TranslatorRunner
from harness.models.tuning import seen_in_tuning
from translators import ENGLISH, Phrase, Reading, flags
from translators.wordnet import index
from translators.wordnet.senses import SenseFactors


class WordnetTranslator(TranslatorRunner):
    """Gives a reading for each sense of the target word."""

    def __init__(self, name: str, factors: SenseFactors, own: Mapping[str, index.Words], engine: Engine) -> None:
        super().__init__(name)
        self._factors, self._own, self._engine = factors, own, engine
        self._tasks: dict[str, FindSenses] = {}

    def _task(self, language: str) -> FindSenses:
        if language not in self._tasks:
            self._tasks[language] = FindSenses.create(language, self._factors, self._own.get(language))
        return self._tasks[language]

    def supports(self, language: str) -> bool:
        return language in (ENGLISH, *index.LANGUAGES, *self._own)

    def signature(self, language: str) -> str:
        return "native" if language == ENGLISH else f"wordnet@{self._task(language).name[:12]}"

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
        task = self._task(phrases[0].language)
        found = self._engine.fill(task, phrases)
        readings = [[meaning.reading for meaning in task.read(found[phrase]).meanings] for phrase in phrases]
        return [own or [_unknown(phrase)] for phrase, own in zip(phrases, readings, strict=True)]


def _unknown(phrase: Phrase) -> Reading:
    return Reading(phrase.text, phrase.language, target=phrase.target, flags=(flags.NOT_IN_DICTIONARY,))
