"""Time and memory of reading numeric attributes: python -m benchmarks.load_attributes"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.load import resident_megabytes
from cutwise import Graph

WRITERS = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}


def write(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    values = {f"x{place}": rng.normal(size=rows).round(5) for place in range(columns)}
    WRITERS[path.suffix[1:]](pa.table({"node": rng.permutation(rows)} | values), path)


def measure(path: Path, rows: int) -> str:
    graph = Graph.from_edges([], nodes=range(rows))
    start = time.process_time()
    graph = graph.with_attributes(path)
    seconds = time.process_time() - start
    peak, after = resident_megabytes()
    return f"{path.stat().st_size / 1e6:,.0f} | {seconds:.1f} | {peak:,.0f} | {after:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=50)
    given = parser.parse_args()
    print("| form | file, MB | CPU s | peak MB | MB afterwards |")
    print("| --- |" + " ---: |" * 4)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for form in WRITERS:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / f"attributes.{form}"
                fresh.submit(write, path, given.rows, given.columns).result()
                print(
                    f"| {form} | {fresh.submit(measure, path, given.rows).result()} |", flush=True
                )


if __name__ == "__main__":
    main()
