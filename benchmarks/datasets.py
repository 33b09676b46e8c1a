"""Where the public graphs are, and generated ones."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

DATA = Path(os.environ.get("CUTWISE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def files(name: str) -> tuple[Path, Path]:
    """The edge file and the label file of a public graph."""
    folder = DATA / "graphs" / name
    if not folder.exists():
        raise SystemExit(f"{folder} is missing. Set CUTWISE_DATA to the folder of the data sets.")
    return folder / "edges.csv", folder / "labels.csv"


def write_two_groups(folder: Path, n: int, m: int, across: float = 0.2) -> tuple[Path, Path]:
    """Write m uniformly random edges on two equal groups, and all labels in random order."""
    rng = np.random.default_rng(0)
    group = rng.permutation(n).reshape(2, -1)
    side = rng.integers(2, size=m)
    other = side ^ (rng.random(m) < across)
    edges = {
        "source": group[side, rng.integers(n // 2, size=m)],
        "target": group[other, rng.integers(n // 2, size=m)],
    }
    order = rng.permutation(n)
    labels = {"node": group.ravel()[order], "label": order // (n // 2)}
    paths = folder / "edges.csv", folder / "labels.csv"
    for columns, path in zip((edges, labels), paths, strict=True):
        pyarrow.csv.write_csv(pa.table(columns), path)
    return paths
