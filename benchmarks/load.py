"""Time and memory of reading a graph file: python -m benchmarks.load [--edges N ...] [--forms ...]

Each file is written, and then read, by a process of its own, so that peak memory is the reader's.
"""

import argparse
import gzip
import json
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.datasets import write_two_groups
from cutwise.readers import read_graph

FORMS = (
    "csv",
    "weighted",
    "mirrored",
    "quoted",
    "gzip",
    "parquet",
    "mtx",
    "pajek",
    "graphml",
    "gexf",
    "gml",
    "json",
    "xlsx",
)

# The text before the nodes, of a node, between nodes and edges, of an edge, and at the end.
TEMPLATES = {
    "mtx": (
        "%%MatrixMarket matrix coordinate pattern general\n{n} {n} {m}\n",
        "",
        "",
        "{} {}\n",
        "",
    ),
    "pajek": ("*Vertices {n}\n", '{0} "v{0}"\n', "*Edges\n", "{} {}\n", ""),
    "graphml": (
        "<graphml><graph>\n",
        '<node id="{}"/>\n',
        "",
        '<edge source="{}" target="{}"/>\n',
        "</graph></graphml>",
    ),
    "gexf": (
        "<gexf><graph><nodes>\n",
        '<node id="{}"/>\n',
        "</nodes><edges>\n",
        '<edge source="{}" target="{}"/>\n',
        "</edges></graph></gexf>",
    ),
    "gml": ("graph [\n", "node [ id {} ]\n", "", "edge [ source {} target {} ]\n", "]"),
}


def write(folder: Path, form: str, m: int) -> Path:
    """A file of m random edges on a tenth as many nodes."""
    n = m // 10
    plain, _ = write_two_groups(folder, n, m)
    if form == "csv":
        return plain
    path, table = folder / f"edges.{form}", pyarrow.csv.read_csv(plain)
    if form == "weighted":
        weights = pa.array(np.random.default_rng(0).normal(size=m))
        pyarrow.csv.write_csv(table.append_column("weight", weights), path)
    elif form == "mirrored":
        half = table.slice(0, m // 2)
        back = half.select([1, 0]).rename_columns(half.column_names)
        pyarrow.csv.write_csv(pa.concat_tables([half, back]), path)
    elif form == "quoted":
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="all_valid"))
    elif form == "gzip":
        with plain.open("rb") as text, gzip.open(path, "wb", compresslevel=1) as packed:
            shutil.copyfileobj(text, packed)
    elif form == "parquet":
        pyarrow.parquet.write_table(table, path)
    elif form == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [table.column_names, *zip(*table.to_pydict().values(), strict=True)]:
            sheet.append(row)
        book.save(path)
    else:
        ends = [(column.to_numpy() + 1).tolist() for column in table.columns]
        path.write_text(as_text(form, range(1, n + 1), *ends))
    return path


def as_text(form: str, nodes: range, sources: list[int], targets: list[int]) -> str:
    if form == "json":
        links = [{"source": u, "target": v} for u, v in zip(sources, targets, strict=True)]
        return json.dumps({"nodes": [{"id": node} for node in nodes], "links": links})
    start, node, middle, edge, end = TEMPLATES[form]
    start = start.format(n=len(nodes), m=len(sources))
    return "".join(
        [start, *map(node.format, nodes), middle, *map(edge.format, sources, targets), end]
    )


def resident_megabytes() -> tuple[float, float]:
    """The peak and the present size of this process, on Linux."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024e-6, int(status["VmRSS"].split()[0]) * 1024e-6


def measure(path: Path) -> str:
    start = time.process_time()
    graph = read_graph(path).graph
    seconds = time.process_time() - start
    peak, after = resident_megabytes()
    size = path.stat().st_size / 1e6
    return f"{graph.edges:,} | {size:,.0f} | {seconds:.1f} | {peak:,.0f} | {after:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, nargs="+", default=[1_000_000])
    parser.add_argument(
        "--forms", nargs="+", choices=FORMS, default=["csv", "parquet", "graphml", "json"]
    )
    arguments = parser.parse_args()
    print("| form | rows | edges kept | file, MB | CPU s | peak MB | MB after |")
    print("| --- |" + " ---: |" * 6)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for form in arguments.forms:
            for m in arguments.edges:
                with tempfile.TemporaryDirectory() as folder:
                    path = fresh.submit(write, Path(folder), form, m).result()
                    print(
                        f"| {form} | {m:,} | {fresh.submit(measure, path).result()} |", flush=True
                    )


if __name__ == "__main__":
    main()
