"""Intervals and paired tests for means over items that come in clusters. See docs/statistics.md."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from harness.benchmarks.benchmark import Item
from harness.runs import sign_flips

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
        return self.scaled(100)

    def scaled(self, scale: float) -> "Estimate":
        # Without the rounding, 84.375 would print as 84.37 or 84.38 by the order of a sum.
        return Estimate(*(round(scale * share, 9) + 0.0 for share in (self.value, self.low, self.high)))


@dataclass(frozen=True)
class Design:
    """Each item's language and clusters. Languages count equally, whatever their size."""

    languages: Labels
    words: Labels
    pictures: Labels | None = None
    """The clusters by gold picture, which cross those by word. Only a pool and a mean of languages have them."""

    @classmethod
    def of(cls, items_by_language: Sequence[Sequence[Item]]) -> "Design":
        entries = [(number, item) for number, items in enumerate(items_by_language) for item in items]
        languages = np.array([language for language, _ in entries])
        if len(items_by_language) == 1:
            # A picture of a pool often has several captions, which fail together.
            pictures = _labels(item.gold for _, item in entries) if entries[0][1].in_pool else None
            return cls(languages, _labels(item.word for _, item in entries), pictures)
        golds: dict[tuple[int, str], set[str | None]] = defaultdict(set)
        for language, item in entries:
            golds[language, item.word].add(item.gold)
        # Words that ask for the very same pictures translate each other, so all their items go together.
        cluster_of = {word: frozenset(own) if len(own) > 1 else word for word, own in golds.items()}
        words = _labels(cluster_of[language, item.word] for language, item in entries)
        return cls(languages, words, _labels(item.gold for _, item in entries))

    @property
    def _ways(self) -> list[Labels]:
        return [self.words] if self.pictures is None else [self.words, self.pictures]

    @cached_property
    def _word_and_picture(self) -> Labels:
        return _labels(zip(*(way.tolist() for way in self._ways), strict=True))

    def weights(self, keep: NDArray[np.bool_] | None = None) -> Values:
        """Each item's share in the mean of the languages' means, over the kept items."""
        kept = np.ones(len(self.languages)) if keep is None else keep.astype(float)
        sizes = np.bincount(self.languages, kept)
        return np.asarray(kept / (len(sizes) * sizes[self.languages]))

    def mean_and_variance(self, values: Values, weights: Values) -> tuple[float, float]:
        """The variance is cluster-robust, and never below that of any one way to cluster, or of independent items."""
        means = np.bincount(self.languages, weights * values) / np.bincount(self.languages, weights)
        residuals = weights * (values - means[self.languages])

        def clustered(labels: Labels) -> float:
            count = np.count_nonzero(np.bincount(labels, weights))
            return float(np.square(np.bincount(labels, residuals)).sum() * count / max(count - 1, 1))

        variances = list(map(clustered, self._ways))
        if self.pictures is not None:
            # Both ways count the pairs of items that share a word and a picture (Cameron, Gelbach and Miller, 2011).
            variances.append(sum(variances) - clustered(self._word_and_picture))
        return float(means.mean()), max(*variances, float(np.square(residuals).sum()))

    def _effective_clusters(self, weights: Values) -> float:
        return min(float(1 / np.square(np.bincount(labels, weights)).sum()) for labels in self._ways)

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

    def p_value(self, differences: Values, keep: NDArray[np.bool_] | None = None) -> float:
        """Flipping signs is exact for one way to cluster. With two, Student's test must agree, since it knows both."""
        weights = self.weights(keep)
        p_values = [sign_flips.p_value(np.bincount(way, weights * differences).astype(float)) for way in self._ways]
        mean, variance = self.mean_and_variance(differences, weights)
        if self.pictures is not None and variance > 0:
            freedom = max(self._effective_clusters(weights) - 1, 1)
            p_values.append(2 * float(stdtr(freedom, -abs(mean) / math.sqrt(variance))))
        return max(p_values)


def _labels(keys: Iterable[Hashable]) -> Labels:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _student(clusters: float) -> float:
    return float(stdtrit(max(clusters - 1, 1), 1 - ALPHA / 2))


def holm(p_values: Values) -> Values:
    """Holm's correction for several tests."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
