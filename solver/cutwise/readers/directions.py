"""Whether a file's edges have directions that the reader was not asked to keep."""

import numpy as np

from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows

_SAMPLE_ROWS = 200_000
_FEW = 0.02  # this share of the pairs may be slips


def check_directions(rows: EdgeRows) -> None:
    if rows.two_way is not None and len(rows.weights) and rows.two_way.all():
        raise InvalidInput(
            "The file says that its edges have no direction. Leave out `directed`.", "directed"
        )


def direction_notes(rows: EdgeRows, declared: bool) -> list[str]:
    """An undirected list has each pair once, or each in both directions with equal weight."""
    # Both rows of a pair are in the sample, or neither.
    step = len(rows.weights) // _SAMPLE_ROWS + 1
    chosen = ((rows.sources ^ rows.targets) % step == step // 2) & (rows.sources != rows.targets)
    if rows.two_way is not None:
        chosen &= ~rows.two_way
    sources, targets = rows.sources[chosen].astype(np.int64), rows.targets[chosen]
    keys = np.minimum(sources, targets) * len(rows.ids) + np.maximum(sources, targets)
    pairs, pair = np.unique(keys, return_inverse=True)
    way = np.sign(targets - sources)
    both = np.abs(np.bincount(pair, way)) < np.bincount(pair)
    size = np.bincount(pair, np.abs(rows.weights[chosen]))
    uneven = np.abs(np.bincount(pair, way * rows.weights[chosen])) > 1e-9 * size
    if uneven.sum() <= _FEW * len(pairs) or not (declared or both.sum() > _FEW * len(pairs)):
        return []
    return ["The edges look directed. Set `directed` to let the learner tell the two ways apart."]
