"""The towers that a recipe starts from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from encoders.layouts import clip_folder
from harness.axes.checkpoint import BaseTower
from harness.axes.encoding.build import Encoders
from harness.axes.encoding.space import Space
from harness.axes.encoding.towers import Dual, Tower
from harness.common.errors import BadInput
from harness.compute.engine import Engine
from harness.training.settings import TrainConfig


@dataclass(frozen=True)
class Start:
    texts: Tower
    pictures: Tower
    seen: frozenset[str] = frozenset()
    seen_pictures: Path | None = None

    @classmethod
    def of(cls, settings: TrainConfig, whole_model: bool) -> "Start":
        """`whole_model` is for a recipe that runs the towers itself."""
        (voice, _), *more = Encoders(settings.names).build(settings.encoder)
        dual = voice.english
        texts, pictures = dual.texts, dual.pictures
        if more or dual.as_written or dual.adapter or not (isinstance(texts, Tower) and isinstance(pictures, Tower)):
            raise BadInput(f"training starts from one built-in model, which '{settings.encoder}' is not")
        if whole_model and (texts != pictures or texts.family != "hf"):
            raise BadInput(
                f"{settings.recipe} takes a CLIP or SigLIP in transformers' format (hf:ID); "
                f"for '{settings.encoder}' use adapter"
            )
        return cls(texts, pictures, dual.seen, dual.seen_pictures)

    def pinned(self, engine: Engine) -> list[BaseTower]:
        engine.models.announce([self.texts.model, self.pictures.model])
        return [
            BaseTower(
                family=tower.family,
                location=tower.model.location,
                local=tower.model.local,
                revision=engine.models.snapshot(tower.model).revision,
                options=dict(tower.options),
            )
            for tower in (self.texts, self.pictures)
        ]

    def folders(self, engine: Engine) -> list[Path]:
        return [clip_folder(engine.models.snapshot(tower.model).folder) for tower in (self.texts, self.pictures)]

    def stored(self, inputs: Iterable[Any], engine: Engine) -> dict[Any, Any]:
        """The untrained vectors of texts or of pictures, as tensors."""
        import torch

        distinct = list(dict.fromkeys(inputs))
        vectors = Space(Dual(self.texts, self.pictures), engine).matrix(distinct)
        engine.release()
        return dict(zip(distinct, torch.from_numpy(vectors).float(), strict=True))
