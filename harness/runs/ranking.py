"""From scores to the one ranking that metrics and prediction files share."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.benchmarks.benchmark import Item
from harness.benchmarks.pool import Pool

Scores = NDArray[np.float32]
GoldRanks = tuple[int | None, ...]
"""The place of each of an item's golds, from 1. None is for one that a system did not rank."""
KEPT_OF_A_POOL = 100
_LARGEST = 1e37


class Shortlist(NamedTuple):
    """What is kept of a pool's scores: the best pictures with theirs, and the exact ranks of the golds."""

    ranking: tuple[str, ...]
    scores: Scores
    gold_ranks: GoldRanks


def _tie_break(item: Item, name: str) -> bytes:
    """A hash, which knows neither the candidates' order nor the gold."""
    return hashlib.sha256(f"{item.phrase.text}\t{name}".encode()).digest()


def rank_candidates(item: Item, scores: Scores) -> tuple[str, ...]:
    """Returns them with the best first."""
    score = dict(zip(item.candidates, scores.tolist(), strict=True))
    names = list(item.candidates)
    if len(set(score.values())) < len(names):
        names.sort(key=lambda name: _tie_break(item, name))
    return tuple(sorted(names, key=score.__getitem__, reverse=True))


def ranks_in(item: Item, ranking: Sequence[str]) -> GoldRanks:
    """Returns where a ranking has each gold."""
    return tuple([ranking.index(name) + 1 if name in ranking else None for name, _ in item.golds])


def shortlist(item: Item, scores: Scores, length: int = KEPT_OF_A_POOL) -> Shortlist:
    """Gives the start of `rank_candidates`' order, without sorting the rest."""
    pool = item.candidates if isinstance(item.candidates, Pool) else Pool(item.candidates)
    first_kept = max(len(scores) - length, 0)
    (best,) = (scores >= np.partition(scores, first_kept)[first_kept]).nonzero()
    best = best[scores[best].argsort()[::-1]]
    names, top = pool.array[best].tolist(), scores[best]
    for score in set(top[1:][top[1:] == top[:-1]].tolist()):
        start, *_, last = np.flatnonzero(top == score).tolist()
        names[start : last + 1] = sorted(names[start : last + 1], key=lambda name: _tie_break(item, name))
    gold_ranks = tuple([_rank_of(name, item, scores) for name, _ in item.golds])
    return Shortlist(tuple(names[:length]), top[:length], gold_ranks)


def _rank_of(name: str, item: Item, scores: Scores) -> int:
    score = scores[item.candidates.index(name)]
    ahead = int(np.count_nonzero(scores > score))
    (equals,) = (scores == score).nonzero()
    if len(equals) > 1:
        own = _tie_break(item, name)
        ahead += sum(_tie_break(item, item.candidates[place]) < own for place in equals.tolist())
    return 1 + ahead


def as_stored(scores: ArrayLike, noise: float = 0) -> Scores:
    """In float32 and finite, yet in the same order. Only scores that differ by at most `noise`, relatively, may tie."""
    exact = np.asarray(scores, np.float64)
    finite = exact[np.isfinite(exact)].clip(-_LARGEST, _LARGEST)
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    spread = (high - low) or 1
    distinct, places = np.unique(exact, return_inverse=True)
    stored = distinct.clip(low - spread, high + spread).astype(np.float32)
    n = 0
    for collision in (np.flatnonzero(stored[1:] <= stored[:-1]) + 1).tolist():
        # Raising one score may bring it level with the next.
        n = max(n, collision)
        while n < len(distinct) and stored[n] <= stored[n - 1]:
            is_noise = noise and distinct[n] - distinct[n - 1] <= noise * max(abs(low), abs(high))
            stored[n] = stored[n - 1] if is_noise else np.nextafter(stored[n - 1], np.float32(np.inf))
            n += 1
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
