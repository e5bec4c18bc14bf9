"""A Disambiguator's time for one new phrase, and its memory over many."""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

import harness
from harness.benchmarks.benchmark import Item, Selection
from harness.benchmarks.loading import load
from perf.peers import SIGLIP

_WARM_UP, _TIMED = 3, 40


def _items(photos: str, cache: Path) -> tuple[list[Item], list[Path]]:
    """The Italian items, and the first one's pictures."""
    subset = load(photos, None, Selection(["it"]), cache).sets["it"]
    return list(subset.items), [Path(subset.pictures or "", name) for name in subset.items[0].candidates]


def latency(scratch: str, photos: str) -> None:
    """Each phrase goes through all three in turn, so that they share the machine's moods."""
    import torch
    import transformers

    items, pictures = _items(photos, Path(scratch))
    tower = transformers.SiglipTextModel.from_pretrained(SIGLIP)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SIGLIP)
    plain, best = (
        harness.Disambiguator(translator, "siglip2-base", method, scratch, device="cpu")
        for translator, method in (("native", "plain"), ("native+wordnet", "best"))
    )

    def bare(item: Item) -> None:
        with torch.inference_mode():
            tower(tokenizer(item.phrase.text, padding="max_length", max_length=64, return_tensors="pt").input_ids)

    ways: dict[str, Callable[[Item], object]] = {
        "transformers' text tower": bare,
        "native, plain": lambda item: plain.rank(item.phrase.text, pictures, "it", item.phrase.target),
        "native+wordnet, best": lambda item: best.rank(item.phrase.text, pictures, "it", item.phrase.target),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for item in items[: _WARM_UP + _TIMED]:
        for name, way in ways.items():
            start = time.perf_counter()
            way(item)
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(own[_WARM_UP:]) for name, own in seconds.items()}
    for name, median in medians.items():
        print(f"  {name}: {1000 * median:.0f} ms, {median / next(iter(medians.values())):.2f} of the tower's time")


def memory(scratch: str, photos: str) -> None:
    """With a tiny encoder whose vectors are as wide as a real one's."""
    items, pictures = _items(photos, Path(scratch))
    loaded = harness.Disambiguator("native+wordnet", f"hf:{scratch}/encoder", "plain", scratch, device="cpu")
    megabytes = []
    for number in range(1, 10_001):
        phrase = items[number % len(items)].phrase
        loaded.rank(f"{phrase.text} {number}", pictures[:2], "it", phrase.target)
        if number % 2000 == 0:
            megabytes.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    print(f"  => MB after each 2,000 new phrases: {', '.join(megabytes)}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
