"""Intervals and paired tests for means over items that come in clusters. See docs/statistics.md."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from harness.benchmarks.benchmark import Item
from harness.benchmarks.selecting import parallel_groups

ALPHA = 0.05
_Z = 1.959963984540054

Values = NDArray[np.float64]
Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def percent(self) -> "Estimate":
        # Without the rounding, 84.375 would print as 84.37 or 84.38 by the order of a sum.
        return Estimate(*(round(100 * share, 9) + 0.0 for share in (self.value, self.low, self.high)))


@dataclass(frozen=True)
class Design:
    """Each item's language and cluster. Languages count equally, whatever their size."""

    languages: Labels
    clusters: Labels

    @classmethod
    def of(cls, items_by_language: Sequence[Sequence[Item]]) -> "Design":
        """A word's items are a cluster. So are parallel items, which ask for one picture in several languages."""
        parent: dict[Hashable, Hashable] = {}

        def root(word: Hashable) -> Hashable:
            while (above := parent.setdefault(word, word)) != word:
                word = above
            return word

        entries = [(number, item) for number, items in enumerate(items_by_language) for item in items]
        first_seen: dict[Hashable, tuple[int, str]] = {}
        for language, item in entries:
            twin = first_seen.setdefault((item.gold, frozenset(item.candidates)), (language, item.word))
            if twin[0] != language:
                parent[root((language, item.word))] = root(twin)
        language_of = {id(item): language for language, item in entries}
        for first, *others in parallel_groups([item for _, item in entries]):
            for item in others:
                parent[root((language_of[id(item)], item.word))] = root((language_of[id(first)], first.word))
        numbers: dict[Hashable, int] = {}
        clusters = [numbers.setdefault(root((language, item.word)), len(numbers)) for language, item in entries]
        return cls(np.array([language for language, _ in entries]), np.array(clusters))

    def weights(self, keep: NDArray[np.bool_] | None = None) -> Values:
        """Each item's share in the mean of the languages' means, over the kept items."""
        kept = np.ones(len(self.languages)) if keep is None else keep.astype(float)
        sizes = np.bincount(self.languages, kept)
        return np.asarray(kept / (len(sizes) * sizes[self.languages]))

    def mean_and_variance(self, values: Values, weights: Values) -> tuple[float, float]:
        """The cluster-robust variance, but never below that of independent items."""
        means = np.bincount(self.languages, weights * values) / np.bincount(self.languages, weights)
        residuals = weights * (values - means[self.languages])
        count = np.count_nonzero(np.bincount(self.clusters, weights))
        clustered = np.square(np.bincount(self.clusters, residuals)).sum() * count / max(count - 1, 1)
        return float(means.mean()), float(max(clustered, np.square(residuals).sum()))

    def _effective_clusters(self, weights: Values) -> float:
        return float(1 / np.square(np.bincount(self.clusters, weights)).sum())

    def interval(self, values: Values, keep: NDArray[np.bool_] | None = None) -> Estimate:
        """Wilson's 95% interval for a mean of values in [0, 1], at the sample size that the variance implies."""
        weights = self.weights(keep)
        mean, variance = self.mean_and_variance(values, weights)
        clusters = self._effective_clusters(weights)
        # Where all items agree, the variance says nothing; each cluster then counts as one observation.
        size, quantile = (mean * (1 - mean) / variance, _student(clusters)) if variance > 1e-20 else (clusters, _Z)
        pull = quantile**2 / size
        centre = (mean + pull / 2) / (1 + pull)
        margin = quantile * math.sqrt(max(mean * (1 - mean), 0) / size + pull / (4 * size)) / (1 + pull)
        return Estimate(mean, max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin)))

    def gain(self, differences: Values, keep: NDArray[np.bool_] | None = None) -> Estimate:
        """Student's 95% interval for a paired difference."""
        weights = self.weights(keep)
        mean, variance = self.mean_and_variance(differences, weights)
        margin = _student(self._effective_clusters(weights)) * math.sqrt(variance)
        return Estimate(mean, max(-1.0, mean - margin), min(1.0, mean + margin))

    def cluster_sums(self, differences: Values, keep: NDArray[np.bool_] | None = None) -> Values:
        return np.asarray(np.bincount(self.clusters, self.weights(keep) * differences), dtype=np.float64)


def _student(clusters: float) -> float:
    return float(stdtrit(max(clusters - 1, 1), 1 - ALPHA / 2))


def holm(p_values: Values) -> Values:
    """Holm's correction for several tests."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
