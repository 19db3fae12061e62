"""The KKT gap and the objective of anyone's model, recomputed in double with NumPy."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from .data import Matrix, Workload
from .ours import Model

EPSILON = 0.1


def coefficients(model: Any, w: Workload) -> Matrix:
    """A row for each training row and a column for each pair, positive for its larger label."""
    classes, numbers = np.unique(w.y, return_inverse=True)
    pairs = {pair: k for k, pair in enumerate(combinations(range(len(classes) if w.kind == "svc" else 2), 2))}
    if isinstance(model, Model):
        entries = model.coefficients()
    else:
        stored = sparse.coo_matrix(model.dual_coef_)
        entries = []
        for column, row, value in zip(stored.row, model.support_[stored.col], stored.data, strict=True):
            if w.kind == "svr":
                entries.append((row, 0, value))
                continue
            own = numbers[row]
            other = column + (column >= own)
            entries.append((row, pairs[min(own, other), max(own, other)], abs(value) * np.sign(own - other)))
    rows, outputs, values = zip(*entries, strict=True)
    return sparse.csr_matrix((values, (rows, outputs)), (len(w.y), len(pairs)), dtype=np.float64)


def certify(model: Any, w: Workload) -> tuple[float, float]:
    """The largest KKT violation and the objective, on the samples that the model was given."""
    beta = coefficients(model, w)
    support = np.flatnonzero(np.diff(beta.indptr))
    x = w.stored(np.float64, w.can_be_dense).x
    gamma = float(w.x.dtype.type(w.gamma))
    vectors, weights = x[support], beta[support].toarray()
    blocks = (rbf_kernel(x[i : i + 500], vectors, gamma=gamma) @ weights for i in range(0, len(w.y), 500))
    scores, values = np.vstack(list(blocks)), beta.toarray()
    bound = w.c * (1 - 1e-6)  # a float's C may be a little short
    if w.kind == "svr":
        b, pull = values[:, 0], w.y - scores[:, 0]
        rise = pull - np.where(b < 0, -EPSILON, EPSILON)
        fall = pull - np.where(b > 0, EPSILON, -EPSILON)
        objective = b @ (scores[:, 0] / 2 - w.y) + EPSILON * np.abs(b).sum()
        return float(rise[b < bound].max() - fall[b > -bound].min()), float(objective)
    gap, total = 0.0, 0.0
    for k, (smaller, larger) in enumerate(combinations(np.unique(w.y), 2)):
        rows = (w.y == smaller) | (w.y == larger)
        sign, b = np.where(w.y[rows] == larger, 1, -1), values[rows, k]
        pull = sign - scores[rows, k]
        can_rise, can_fall = b < np.where(sign > 0, bound, 0), b > np.where(sign > 0, 0, -bound)
        gap = max(gap, pull[can_rise].max() - pull[can_fall].min())
        total += b @ (scores[rows, k] / 2 - sign)
    return float(gap), float(total)
