"""The translator `wordnet`."""

from collections.abc import Sequence
from pathlib import Path

from harness.common.errors import BadInput
from harness.compute.engine import Engine
from harness.models.sense_lookup import FindSenses, read_wordnets
from harness.models.translation.runner import TranslatorRunner
from harness.models.tuning import seen_in_tuning
from harness.names.grammar import Part
from harness.names.options import arguments_for
from translators import ENGLISH, Phrase, Reading
from translators.wordnet import index
from translators.wordnet.senses import Dictionary, SenseFactors


class WordnetTranslator(TranslatorRunner):
    def __init__(self, part: Part, engine: Engine) -> None:
        super().__init__(str(part))
        weights = SenseFactors(**arguments_for(SenseFactors, Part(part.name, None, part.options))[1])
        if not all(1e-3 <= value <= 1e3 for value in vars(weights).values()):
            raise BadInput(f"the options of '{part}' are factors from 0.001 to 1000")
        own = read_wordnets(Path(part.location).expanduser()) if part.location else {}
        self._engine = engine
        self._tasks = dict.fromkeys(index.LANGUAGES, FindSenses.create(weights))
        self._tasks |= {x: FindSenses.create(weights, Dictionary(words, x, weights)) for x, words in own.items()}

    def supports(self, language: str) -> bool:
        return language == ENGLISH or language in self._tasks

    def signature(self, language: str) -> str:
        return "native" if language == ENGLISH else f"wordnet@{self._tasks[language].name[:12]}"

    def seen(self, language: str) -> frozenset[str]:
        return frozenset() if language == ENGLISH else seen_in_tuning()

    def notes(self, phrases: Sequence[Phrase]) -> list[str]:
        if phrases[0].language == ENGLISH:
            return []
        known = sum(bool(readings[0].sense) for readings in self.readings(phrases))
        return [f"wordnet knows the target word of {known} of {len(phrases)} items"]

    def translate(self, phrases: Sequence[Phrase]) -> list[list[Reading]]:
        if phrases[0].language == ENGLISH:
            return [[phrase.unchanged()] for phrase in phrases]
        task = self._tasks[phrases[0].language]
        found = self._engine.fill(task, phrases)
        return [task.read(found[phrase]) for phrase in phrases]
