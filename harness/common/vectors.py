"""Rows of numbers in float64, which is what methods compute in."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float64]


def unit(vectors: Vectors) -> Vectors:
    """Scaled to length 1, along the last axis."""
    return np.asarray(vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-12)[..., None])


def softmax(logits: Vectors) -> Vectors:
    """Weights that sum to 1."""
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())
