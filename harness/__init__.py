"""A translation-first evaluation harness for Visual Word Sense Disambiguation. See docs/reference/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.core.errors import BadInput, Failure, HarnessError
from harness.core.packages import check_not_hidden

if TYPE_CHECKING:
    from harness.api import (
        Calibration,
        Disambiguator,
        analyse,
        build,
        calibrate,
        check_calibration,
        dry_run,
        grid,
        rank,
        report,
        rerun,
        score,
        train,
        translate,
    )

__version__ = "0.5.1"
__all__ = [
    "BadInput",
    "Calibration",
    "Disambiguator",
    "Failure",
    "HarnessError",
    "analyse",
    "build",
    "calibrate",
    "check_calibration",
    "dry_run",
    "grid",
    "rank",
    "report",
    "rerun",
    "score",
    "train",
    "translate",
]


def __getattr__(name: str) -> Any:
    # Deferred, so that `--help` does not wait for NumPy and pandas.
    if name in __all__:
        check_not_hidden()
        return getattr(import_module("harness.api"), name)
    raise AttributeError(f"module 'harness' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
