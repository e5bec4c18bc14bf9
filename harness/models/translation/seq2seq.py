"""Translation models, hop by hop through the store."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from encoders.quiet import quieten_transformers
from harness.common.console import say
from harness.common.errors import BadInput, Failure
from harness.common.files import staged_folder
from harness.common.text import language_code
from harness.compute import devices
from harness.compute.engine import Engine
from harness.compute.model_files import Model
from harness.compute.store.shards import folder_name, label_folder
from harness.compute.task import Task, versions
from harness.models.translation.runner import TranslatorRunner
from harness.names.grammar import Part
from translators import Phrase, Reading, conversion, opus_mt, seq2seq
from translators.catalogue import FAMILIES, TranslatorRecord
from translators.protocol import Hypothesis
from translators.routes import Hop, Route

_BEAM = 5
_MOST_BEAMS = 50


@dataclass(frozen=True)
class TranslationRequest:
    text: str
    hop: Hop
    beam: int


@dataclass(frozen=True)
class Translate(Task[TranslationRequest]):
    family: str
    checkpoint: Path
    converted: Path
    tokenizer: Path

    kind = "translations"
    cpu_batch = 16
    gpu_batch = 64

    def key(self, value: TranslationRequest) -> str:
        return f"{self.group(value)}|{value.text}"

    def group(self, value: TranslationRequest) -> str:
        return f"{value.hop.source}>{value.hop.target}|n={value.hop.n_best}|beam={value.beam}"

    def prepare(self) -> None:
        if not conversion.is_converted(self.converted):
            say(f"Converting {self.model} for CTranslate2; this is done once.")
            quieten_transformers()
            # Another run may finish the same conversion first.
            with suppress(FileExistsError), staged_folder(self.converted) as partial:
                conversion.convert(self.checkpoint, partial)
                label_folder(partial, self.model, "converted model")

    def load(self, device: str) -> seq2seq.Seq2Seq:
        quieten_transformers()
        return seq2seq.Seq2Seq(
            FAMILIES[self.family], self.converted, self.tokenizer, devices.for_ctranslate2(device), devices.cores()
        )

    def compute(self, model: seq2seq.Seq2Seq, batch: Sequence[TranslationRequest]) -> list[bytes]:
        outputs = model.translate([request.text for request in batch], batch[0].hop, batch[0].beam)
        return [json.dumps(list(map(astuple, hypotheses))).encode() for hypotheses in outputs]

    def read(self, result: bytes) -> list[Hypothesis]:
        return [Hypothesis(text, weight, tuple(flags)) for text, weight, flags in json.loads(result)]


class Seq2SeqTranslator(TranslatorRunner):
    is_model = True

    def __init__(self, part: Part, record: TranslatorRecord | None, engine: Engine) -> None:
        super().__init__(str(part))
        self._engine, self._record = engine, record
        self._family = record.family if record else part.name
        self._location = record.hub_id if record else part.place("HUB_ID", "FOLDER")
        self._per_pair = "{source}" in self._location or "{target}" in self._location
        single_pair = self._family == "opus-mt" and not self._per_pair
        options = part.allow("n", "beam", "via", "back", "tokenizer", *["source"] * single_pair)
        if "via" in options and "back" in options:
            raise BadInput(f"'{part}' has both via= and back=; pool two translators with + instead")
        via, back = (language_code(options[key]) if key in options else None for key in ("via", "back"))
        self._route = Route(via, back, part.whole_number("n", 1, _MOST_BEAMS))
        self._beam = max(part.whole_number("beam", _BEAM, _MOST_BEAMS), self._route.n_best)
        self._sources = [language_code(code) for code in options.get("source", "").split("/") if code]
        self._tokenizer = Model.parse(options["tokenizer"], "tokenizer") if "tokenizer" in options else None
        if not record and not self._per_pair:
            Model.parse(self._location)

    def supports(self, language: str) -> bool:
        return all(self._model(hop) and self._is_for(hop) for hop in self._route.hops(language))

    def models(self, language: str) -> list[Model]:
        models = [self._model(hop) for hop in self._route.hops(language)]
        return [model for model in models if model] if all(models) else []

    def signature(self, language: str) -> str:
        hops = self._route.hops(language)
        if not hops:
            return "native"
        tokenizer = [self._tokenizer] if self._tokenizer else []
        revisions = dict.fromkeys(self._engine.models.snapshot(m).signature for m in self.models(language) + tokenizer)
        route = ">".join([language, *(hop.target for hop in hops)])
        return f"{self._family}:{'&'.join(revisions)},{route},beam={self._beam},n={self._route.n_best},fp32"

    def translate(self, phrases: Sequence[Phrase]) -> list[list[Reading]]:
        return self._route.follow(phrases, self._step)

    def _model(self, hop: Hop) -> Model | None:
        if not FAMILIES[self._family].covers(hop.source, hop.target):
            return None
        if self._record:
            hub_id = opus_mt.HUB_IDS.get((hop.source, hop.target)) if self._per_pair else self._location
            return Model(hub_id, gigabytes=self._record.gigabytes) if hub_id else None
        location = self._location.replace("{source}", hop.source).replace("{target}", hop.target)
        folder = Path(location).expanduser()
        absent_among_folders = self._per_pair and "/" in location and folder.parent.is_dir() and not folder.is_dir()
        return None if absent_among_folders else Model.parse(location)

    def _is_for(self, hop: Hop) -> bool:
        """A single OPUS-MT model would turn any other language into nonsense without complaint."""
        if self._family != "opus-mt" or self._per_pair:
            return True
        config = json.loads((self._task(hop).tokenizer / "tokenizer_config.json").read_bytes())
        source, target = config.get("source_lang"), config.get("target_lang")
        if not (source or self._sources):
            raise Failure(f"{self._location} does not say its source language; add it, as in ,source=it")
        sources = self._sources or [language_code(source)]
        return hop.source in sources and hop.target == language_code(target or "en")

    def _step(self, texts: Sequence[str], hop: Hop) -> list[list[Hypothesis]]:
        requests = [TranslationRequest(text, hop, self._beam) for text in texts]
        task = self._task(hop)
        results = self._engine.fill(task, requests)
        return [task.read(results[request]) for request in requests]

    def _task(self, hop: Hop) -> Translate:
        model = self._model(hop)
        assert model is not None
        weights = self._engine.models.snapshot(model)
        tokenizer = self._engine.models.snapshot(self._tokenizer) if self._tokenizer else weights
        if not any(any(tokenizer.folder.glob(sign)) for sign in ("tokenizer*.json", "*.model", "*.spm")):
            raise Failure(f"{model.location} holds no tokenizer; name the original model with ,tokenizer=ID")
        converter = {"revision": weights.revision, "recipe": 2, **versions("ctranslate2")}
        converted = weights.folder
        if not conversion.is_converted(converted):
            converted = self._engine.cache / "converted" / folder_name("ct2", converter)
        identity = converter | {"family": self._family, "tokenizer": tokenizer.revision}
        return Translate(
            model.location,
            identity | {"search": 2} | versions("transformers"),
            self._family,
            weights.folder,
            converted,
            tokenizer.folder,
        )
