"""From scores to the one ranking that metrics and prediction files share."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.benchmarks.benchmark import Item

Scores = NDArray[np.float32]
_LARGEST = 1e37


def rank_candidates(item: Item, scores: Scores) -> tuple[str, ...]:
    """Best first. Ties fall by a hash, which knows neither the candidates' order nor the gold."""
    score = dict(zip(item.candidates, scores.tolist(), strict=True))
    names = list(item.candidates)
    if len(set(score.values())) < len(names):
        names.sort(key=lambda name: hashlib.sha256(f"{item.phrase.text}\t{name}".encode()).digest())
    return tuple(sorted(names, key=score.__getitem__, reverse=True))


def as_stored(scores: ArrayLike, noise: float = 0) -> Scores:
    """In float32 and finite, yet in the same order. Only scores that differ by at most `noise`, relatively, may tie."""
    exact = np.asarray(scores, np.float64)
    finite = exact[np.isfinite(exact)].clip(-_LARGEST, _LARGEST)
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    spread = (high - low) or 1
    distinct, places = np.unique(exact, return_inverse=True)
    stored = distinct.clip(low - spread, high + spread).astype(np.float32)
    for n in range(1, len(distinct)):
        is_noise = noise and distinct[n] - distinct[n - 1] <= noise * np.abs(finite).max()
        if stored[n] <= stored[n - 1]:
            stored[n] = stored[n - 1] if is_noise else np.nextafter(stored[n - 1], np.float32(np.inf))
    return np.asarray(stored[places])


def z_scores(scores: ArrayLike) -> NDArray[np.float64]:
    """Within the item, along the last axis. Equal scores all become 0."""
    values = np.asarray(scores, dtype=np.float64)
    spread = values.std(axis=-1, keepdims=True)
    varied = np.ptp(values, axis=-1, keepdims=True) > 0
    return np.asarray((values - values.mean(axis=-1, keepdims=True)) / np.where(varied, spread, np.inf))


def ensemble(members: Sequence[ArrayLike], weights: Sequence[float] | None = None) -> Scores:
    """The weighted mean of z-scores, since each member's scores have their own scale."""
    combined = members[0] if len(members) == 1 else np.average(z_scores(np.array(members)), axis=0, weights=weights)
    return np.asarray(combined, dtype=np.float32)


def hit1_and_mrr(items: Sequence[Item], scores: Sequence[Scores]) -> tuple[float, float]:
    """In percent, over all the items alike."""
    ranks = np.array(
        [rank_candidates(item, row).index(item.gold or "") + 1 for item, row in zip(items, scores, strict=True)]
    )
    return 100 * float(np.mean(ranks == 1)), 100 * float(np.mean(1 / ranks))
