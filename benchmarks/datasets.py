"""Where the public graphs are, and generated ones."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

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


def write_heavy_tailed(
    folder: Path, n: int, m: int, text: bool = False, weighted: bool = False
) -> tuple[Path, Path]:
    """Write m edges on n nodes as Parquet, and all labels in random order.

    Each node is the source of an edge. Other ends are drawn with a power law of exponent 2.5, as
    in Chung and Lu's model. A tenth of the nodes are frauds, and four edges in five stay within
    their source's class. Ids are 10-digit numbers, or `text` of 16 characters.
    """
    rng, step = np.random.default_rng(0), 1 << 20
    numbers = 10**9 + 400 * rng.permutation(n) + rng.integers(400, size=n)
    ids = pa.array(numbers)
    if text:
        ids = pc.binary_join_element_wise("acct-", ids.cast(pa.string()), "x", "")

    def drawn(size: int) -> np.ndarray:
        return (n * rng.random(size) ** 3).astype(np.int64)

    def some_edges(start: int) -> pa.Table:
        rows = np.arange(start, min(start + step, m))
        sources, targets = np.where(rows < n, rows, drawn(len(rows))), drawn(len(rows))
        # A node's last digit tells its class, and 0 is fraud.
        alike = np.where(sources % 10, np.maximum(targets % 10, 1), 0) + targets - targets % 10
        targets = np.where(rng.random(len(rows)) < 0.8, np.minimum(alike, n - 1), targets)
        more = {"weight": rng.lognormal(3, 1, len(rows)).round(2) + 0.01} if weighted else {}
        return pa.table({"source": ids.take(sources), "target": ids.take(targets), **more})

    paths, first = (folder / "edges.parquet", folder / "labels.parquet"), some_edges(0)
    with pyarrow.parquet.ParquetWriter(paths[0], first.schema) as writer:
        writer.write_table(first)
        for start in range(step, m, step):
            writer.write_table(some_edges(start))
    order = rng.permutation(n)
    classes = pa.array(["fine", "fraud"]).take((order % 10 == 0).astype(np.int8))
    pyarrow.parquet.write_table(pa.table({"node": ids.take(order), "label": classes}), paths[1])
    return paths
