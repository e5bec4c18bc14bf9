"""What a training run can be told."""

from abc import ABC, abstractmethod
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from harness.common.errors import BadInput, unknown
from harness.models.checkpoint import Checkpoint
from harness.runner.config import Shared, validated
from harness.training.recipes import RECIPES


class _Common(Shared):
    recipe: str = ""
    data: Any = None
    dev: Any = None
    dev_split: str | None = None
    trust: bool = False
    dev_share: float = Field(0.15, gt=0, lt=1)
    seed: int = Field(0, ge=0, lt=2**32)


class TrainConfig(_Common):
    """Each recipe has some of these, and gives their defaults."""

    epochs: PositiveInt = 1
    batch_size: PositiveInt = 1
    learning_rate: PositiveFloat = 1
    dropout: float = Field(0, ge=0, lt=1)
    encoder: str = ""
    encoders: list[str] = Field(default_factory=list)
    methods: list[str] = Field(default_factory=list)
    freeze_pictures: bool = False
    freeze_towers: bool = False
    text_model: str = ""
    picture_model: str = ""
    collection: str = ""
    width: PositiveInt = 1
    depth: int = Field(1, ge=1, le=64)
    word_features: bool = True
    negatives: Literal["all", "golds"] = "all"


class Recipe(ABC):
    """One thing that `train` can make."""

    defaults: ClassVar[dict[str, Any]]
    use: ClassVar[str] = "-e trained"

    def __init__(self, settings: TrainConfig) -> None:
        self.settings = settings

    @abstractmethod
    def train(self, out: Path) -> Checkpoint: ...


def run_training(values: dict[str, Any]) -> Checkpoint:
    """Checks the settings against their recipe, and trains."""
    for key, flag in (("recipe", f"a recipe ({', '.join(RECIPES)})"), ("data", "--data"), ("out", "--out")):
        if values.get(key) is None:
            raise BadInput(f"train needs {flag}")
    if values["recipe"] not in RECIPES:
        raise unknown("recipe", values["recipe"], RECIPES)
    recipe: type[Recipe] = resolve_name(RECIPES[values["recipe"]])
    values = _with_encoders(values, several="encoders" in recipe.defaults)
    own = TrainConfig.model_fields.keys() - _Common.model_fields.keys()
    if foreign := sorted(own & values.keys() - recipe.defaults.keys()):
        raise BadInput(f"the recipe {values['recipe']} has no setting '{foreign[0]}'")
    return recipe(validated(TrainConfig, recipe.defaults | values, "train")).train(Path(values["out"]))


def _with_encoders(values: dict[str, Any], several: bool) -> dict[str, Any]:
    """-e may be repeated, and most recipes take one."""
    given = values.get("encoders") or values.get("encoder")
    if not given:
        return values
    chosen = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str) for name in chosen):
        raise BadInput("a checkpoint must name its encoders, so it takes no objects; write py:FILE.py:CLASS")
    if len(chosen) > 1 and not several:
        raise BadInput(f"the recipe {values['recipe']} takes one encoder")
    rest = {key: value for key, value in values.items() if key not in ("encoder", "encoders")}
    return rest | ({"encoders": chosen} if several else {"encoder": chosen[0]})
