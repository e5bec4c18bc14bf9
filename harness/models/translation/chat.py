"""Chat models as translators, local or behind an endpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from harness.common.errors import Failure
from harness.compute.engine import Engine
from harness.compute.model_files import Model
from harness.compute.servers import Server
from harness.compute.task import versions
from harness.models.translation.chat_tasks import Ask, AskEndpoint, AskLocal
from harness.models.translation.runner import TranslatorRunner
from translators import ENGLISH, Phrase, Reading, llm
from translators.catalogue import CHAT_FAMILIES


@dataclass(frozen=True)
class ChatSettings:
    """What a chat model is asked."""

    family: str
    prompt: str
    n_best: int
    max_tokens: int


class ChatTranslator(TranslatorRunner):
    """Asks a chat model for each phrase's readings."""

    is_model = True

    def __init__(self, name: str, model: Model | Server, settings: ChatSettings, engine: Engine) -> None:
        super().__init__(name)
        self._languages, self._model, self._engine = CHAT_FAMILIES[settings.family], model, engine
        self._prompt, self._n_best, self._max_tokens = settings.prompt, settings.n_best, settings.max_tokens

    def supports(self, language: str) -> bool:
        return not self._languages or language in self._languages

    def models(self, language: str) -> list[Model]:
        return [self._model] if isinstance(self._model, Model) and self._asks_about(language) else []

    def signature(self, language: str) -> str:
        if not self._asks_about(language):
            return "native"
        if isinstance(self._model, Model):
            model = f"{self._engine.models.snapshot(self._model).signature},{self._engine.precision},greedy"
        else:
            model = f"{self._model.model}@endpoint-{self._served}"
        return f"llm:{model},prompt={self._prompt},n={self._n_best},tokens={self._max_tokens}"

    def translate(self, phrases: Sequence[Phrase]) -> list[list[Reading]]:
        if not self._asks_about(phrases[0].language):
            return [[phrase.unchanged()] for phrase in phrases]
        task, questions = self._task(), [llm.question(phrase, self._prompt, self._n_best) for phrase in phrases]
        stored = self._engine.fill(task, questions)
        replies = [(phrase, task.read(stored[question])) for phrase, question in zip(phrases, questions, strict=True)]
        if unfinished := [f"'{phrase.text}': {reply.problem}" for phrase, reply in replies if reply.problem]:
            raise Failure(f"no finished reply for {len(unfinished)} of {len(phrases)} phrases, first {unfinished[0]}")
        return [llm.readings(phrase, reply, self._prompt, self._n_best) for phrase, reply in replies]

    def _asks_about(self, language: str) -> bool:
        return language != ENGLISH or self._prompt == "describe"

    def _task(self) -> Ask:
        model, precision = self._model, self._engine.precision
        if isinstance(model, Server):
            identity = {"url": model.url, "model": model.model, "served": self._served}
            return AskEndpoint(model.model, identity, self._max_tokens, model)
        snapshot = self._engine.models.snapshot(model)
        identity = {"revision": snapshot.revision, "precision": precision, **versions("transformers")}
        return AskLocal(model.location, identity, self._max_tokens, snapshot.folder, precision)

    @cached_property
    def _served(self) -> str:
        return self._model.served(self._engine.cache) if isinstance(self._model, Server) else ""
