"""ChatTranslator models as translators, local or behind an endpoint."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from harness.common.errors import BadInput, Failure
from harness.compute.engine import Engine
from harness.compute.model_files import Model
from harness.compute.servers import Server
from harness.compute.task import versions
from harness.models.translation.chat_tasks import Ask, AskEndpoint, AskLocal
from harness.models.translation.runner import TranslatorRunner
from harness.names.grammar import Part
from translators import ENGLISH, Phrase, Reading, llm
from translators.catalogue import CHAT_FAMILIES, TranslatorRecord


def create(part: Part, record: TranslatorRecord | None, engine: Engine) -> "ChatTranslator":
    family = record.family if record else part.name
    options = part.allow("tokens", "url", "revision", *["prompt", "n"] * (family == "llm"))
    location = record.hub_id if record else part.place("HUB_ID", "FOLDER", "NAME,url=http://localhost:8000/v1")
    if "url" in options:
        return ChatTranslator(part, family, Server(options["url"], location, options.get("revision")), engine)
    if "revision" in options:
        raise BadInput(f"revision= names what an endpoint serves; for a hub model write {family}:ID@REVISION")
    return ChatTranslator(
        part, family, replace(Model.parse(location), gigabytes=record.gigabytes if record else None), engine
    )


class ChatTranslator(TranslatorRunner):
    is_model = True

    def __init__(self, part: Part, family: str, model: Model | Server, engine: Engine) -> None:
        super().__init__(str(part))
        self._languages, self._model, self._engine = CHAT_FAMILIES[family], model, engine
        self._prompt = part.choice("prompt", llm.PROMPTS, "readings") if family == "llm" else family
        if self._prompt == "describe" and "n" in dict(part.options):
            raise BadInput("prompt=describe gives one sentence and takes no n=")
        self._n_best = part.whole_number("n", 3, 20) if family == "llm" else 1
        self._max_tokens = part.whole_number("tokens", 128, 32768)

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
            identity = {"url": model.url, "model": model.model, "served": self._served, "recipe": 2}
            return AskEndpoint(model.model, identity, self._max_tokens, model)
        snapshot = self._engine.models.snapshot(model)
        identity = {"revision": snapshot.revision, "precision": precision, "recipe": 2, **versions("transformers")}
        return AskLocal(model.location, identity, self._max_tokens, snapshot.folder, precision)

    @cached_property
    def _served(self) -> str:
        return self._model.served(self._engine.cache) if isinstance(self._model, Server) else ""
