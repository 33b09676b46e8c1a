"""Ridge regression, with the penalty that generalised cross-validation picks."""

from __future__ import annotations

import numpy as np

from cutwise.arrays import Floats, Singles
from cutwise.jit import kernel

_PENALTIES = np.geomspace(1e-3, 1e3, 19)  # times the rows' mean squared length
_OVERFIT = 1.2  # degrees of freedom count this much, since few rows tempt the criterion to fit all
_SINGLE_FROM = 256  # columns, from which single precision is worth its rounding


class Ridge:
    """`left_out` has each row's scores from a fit to all the other rows."""

    def __init__(self, rows: Singles, scales: Floats, targets: Floats) -> None:
        """Columns are multiplied by `scales`. The columns of `targets` have mean 0."""
        used, n = np.flatnonzero(scales), len(rows)
        real = np.float32 if len(used) >= _SINGLE_FROM else np.float64
        centre = rows.mean(axis=0, dtype=np.float64)
        x = (rows[:, used] - centre[used].astype(real)) * scales[used].astype(real)
        # x = left @ diag(sqrt(sizes)) @ right.T, from the smaller of the two Gram matrices.
        tall = n > len(used)
        sizes, vectors = np.linalg.eigh((x.T @ x if tall else x @ x.T).astype(np.float64))
        kept = sizes > max(100 * np.finfo(real).eps * sizes.max(initial=0), 1e-6)
        sizes, vectors = sizes[kept], vectors[:, kept].astype(real)
        roots = np.sqrt(sizes).astype(real)
        left, right = (x @ vectors / roots, vectors) if tall else (vectors, x.T @ vectors / roots)
        along = left.T @ targets.astype(real)

        passed = sizes / (sizes + _PENALTIES[:, None] * sizes.sum() / n)  # [penalty, direction]
        errors = (targets**2).sum() - (passed * (2 - passed)) @ (along**2).sum(axis=1)
        freedom = np.maximum(n - 1 - _OVERFIT * passed.sum(axis=1), 1e-9)
        best = passed[np.argmin(np.maximum(errors, 1e-9) / freedom**2)].astype(real)

        self._weights = np.zeros((len(scales), targets.shape[1]))
        self._weights[used] = scales[used, None] * (right @ (along * (best / roots)[:, None]))
        self._intercept = -centre @ self._weights
        residuals = targets - left @ (along * best[:, None])
        leverage = np.minimum(np.square(left) @ best + 1 / n, 0.999)[:, None]
        # The others' mean is left out too: it is lower where a row's own target is higher.
        self.left_out: Floats = targets * n / (n - 1) - residuals / (1 - leverage)

    def scores(self, rows: Singles) -> Floats:
        out: Floats = self._intercept[None].repeat(len(rows), axis=0)
        _times(np.ascontiguousarray(rows), self._weights, out)
        return out


@kernel()
def _times(rows: Singles, weights: Floats, out: Floats) -> None:
    """Add rows [node, column] @ weights [column, class] to `out`. Unlike BLAS, it gives a row the
    same bits in any batch."""
    for i in range(len(rows)):
        for column in range(len(weights)):
            for c in range(weights.shape[1]):
                out[i, c] += rows[i, column] * weights[column, c]
