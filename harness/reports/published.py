"""The task's published results, for runs on the official test set."""

import tomllib
from pathlib import Path

from harness.benchmarks.benchmark import METRICS
from harness.runs.leaderboard import AVERAGE
from harness.runs.results import Run

_FILE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
SOURCE: str = _FILE["source"]
HEADING = "Published (Raganato et al., 2023)"


def published(run: Run) -> dict[str, dict[tuple[str, str], float]]:
    """By system, then by column and metric. Empty unless every language of the run is the official one."""
    if any(_FILE["items"].get(language) != data.items_digest for language, data in run.data.items()):
        return {}
    columns = [*run.data, AVERAGE] if run.data.keys() == _FILE["items"].keys() else list(run.data)
    return {
        name: {
            (column, metric): value for column in columns for metric, value in zip(METRICS, scores[column], strict=True)
        }
        for name, scores in _FILE["systems"].items()
    }
