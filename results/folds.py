"""Cross-validates a recipe: python results/folds.py EXPERIMENT BENCHMARK LANGUAGE OUT.csv [KEY=VALUE]...

Each item is scored by the model of the fold that held it out. The rows that it started from are tested against it.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import harness
from harness.benchmarks import loading
from harness.benchmarks.benchmark import Item
from harness.training.examples import folds_of

FOLDS = 5
# By experiment: its recipe, and the cells that it starts from.
STARTS = {
    "adapter": ("adapter", {"encoders": ["siglip2-base"]}),
    "ranker": ("ranker", {"encoders": ["siglip2-base"], "methods": ["plain"]}),
}


def write_split(folder: Path, split: str, items: Sequence[Item], pictures: Path) -> None:
    lines = {
        "data": ["\t".join([item.phrase.target or "", item.phrase.text, *item.candidates]) for item in items],
        "gold": [str(item.gold) for item in items],
    }
    folder.mkdir(exist_ok=True)
    for kind, own in lines.items():
        (folder / f"{items[0].phrase.language}.{split}.{kind}.txt").write_text("\n".join(own), encoding="utf-8")
    (folder / f"{split}_images").symlink_to(pictures)


def main(experiment: str, data: str, language: str, out: str, *settings: str) -> None:
    recipe, cells = STARTS[experiment]
    axis, family = ("methods", "learned") if "methods" in cells else ("encoders", "trained")
    scores: dict[str, dict[int, Any]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch:
        subset = loading.load(data, None, loading.select(language), Path(scratch)).sets[language]
        assert subset.pictures
        folds = folds_of(subset.items, FOLDS)
        for fold in range(FOLDS):
            folder, held_out = Path(scratch, str(fold)), [n for n, own in enumerate(folds) if own == fold]
            write_split(folder, "test", [subset.items[n] for n in held_out], subset.pictures)
            write_split(
                folder, "train", [item for n, item in enumerate(subset.items) if n not in held_out], subset.pictures
            )
            harness.train(recipe, folder, folder / "model", **cells, **dict(setting.split("=") for setting in settings))
            model = f"{family}:{folder / 'model'}"
            harness.grid(folder, "native", **cells | {axis: [*cells[axis], model]}, out=folder / "run")
            for row in pd.read_parquet(folder / "run" / "items.parquet").itertuples():
                name = recipe if model in (row.encoder, row.method) else f"{row.encoder} {row.method}"
                scores[name][held_out[row.item - 1]] = row.scores
    systems = {name: {language: [own[n] for n in sorted(own)]} for name, own in scores.items()}
    harness.report(harness.score(systems, data, languages=language), against=recipe, out=out)


if __name__ == "__main__":
    main(*sys.argv[1:])
