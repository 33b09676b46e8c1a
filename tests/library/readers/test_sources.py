"""What holds for every format: opening, limits and progress."""

import gzip
import io
import subprocess
import sys
import tarfile

import numpy as np
import pyarrow as pa
import pytest

from cutwise.errors import InvalidInput, LimitExceeded
from cutwise.limits import Limits
from cutwise.options import FORMATS, LAYOUTS
from cutwise.readers import read_graph
from tests.library.readers.files import load, parquet, stream
from tests.library.readers.test_graph_formats import DIALECTS
from tests.support import ROOT

EDGES = b"source,target\n" + b"".join(b"%d,%d\n" % (i, i + 1) for i in range(300))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InvalidInput, match="There is no file .*missing.csv"):
        read_graph(tmp_path / "missing.csv")
    with pytest.raises(InvalidInput, match="is a folder"):
        read_graph(tmp_path)
    with pytest.raises(InvalidInput, match="binary mode"):
        read_graph(io.StringIO("a,b"))


def tarred():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("edges.csv"))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (gzip.compress(EDGES)[:-20], "damaged or cut short"),
        (gzip.compress(EDGES)[:-8] + bytes(8), "damaged or cut short"),
        (parquet({"source": [1], "target": [2]})[:-9], "cannot be read as Parquet"),
        (EDGES + b"\xe9,b", "Line 302 is not UTF-8"),
        (EDGES + b"a,b\xc3", "Line 302 is not UTF-8"),
        (b"a,b\nb\0,c", "Line 2 holds a NUL"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (b"digraph G {\na -> b\n}", "DOT"),
        (tarred(), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    with pytest.raises(InvalidInput, match=message):
        load(content)


@pytest.mark.parametrize(
    "option",
    ["format", "header", "skip", "duplicates", "encoding", "delimiter", "decimal", "comments"],
)
def test_a_wrong_option_is_named(option):
    with pytest.raises(InvalidInput, match=f"`{option}`"):
        load(EDGES, **{option: "hex"})


@pytest.mark.parametrize("format", [name for name in FORMATS[3:] if name not in LAYOUTS])
def test_a_table_is_refused_under_another_format(format):
    with pytest.raises(InvalidInput, match="`format`"):
        load(EDGES, format=format)


@pytest.mark.parametrize("name", ["max_nodes", "max_edges", "max_id_length", "max_unpacked_bytes"])
def test_every_format_keeps_the_limits(name):
    contents = [DIALECTS[dialect][0] for dialect in ("igraph", "GEXF", "GML", "Pajek", "Cytoscape")]
    matrix = "%%MatrixMarket matrix coordinate pattern general\n10 10 2\n1 2\n2 3"
    table = parquet({"source": [10, 11], "target": [11, 12]})
    for content in [EDGES, gzip.compress(EDGES), table, matrix, *contents]:
        with pytest.raises(LimitExceeded, match=name):
            load(content, limits=Limits(**{name: 1}))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("*Vertices 99999999999\n", "max_nodes"),
        ("%%MatrixMarket matrix coordinate real general\n9999999999 9999999999 0", "max_nodes"),
        ("%%MatrixMarket matrix coordinate real general\n5 5 99999999999", "max_edges"),
        ("%%MatrixMarket matrix array real general\n999999 999999", "max_edges"),
        ("[" * 5000, "max_nesting"),
        ("graph [ " + "a [ " * 5000, "max_nesting"),
        ("<graphml>" + "<a>" * 5000, "max_nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_small_file_that_declares_too_much(content, name):
    with pytest.raises(LimitExceeded, match=name):
        load(content)


def test_parquet_is_refused_by_its_count_before_any_row_is_read():
    table = parquet({"source": [1] * 20_000, "target": [2] * 20_000})
    with pytest.raises(LimitExceeded, match="20,000 rows"):
        load(table, limits=Limits(max_edges=10))


def test_bombs_are_refused():
    zeros = np.zeros(3_000_000, np.int8)
    long = pa.DictionaryArray.from_arrays(zeros[:5000], ["x" * 1_000_000])
    keys = "".join(f'<key id="{i}"><default>x</default></key>' for i in range(1000))
    nodes = "".join(f'<node id="{i}"/>' for i in range(2000))
    for bomb in (
        gzip.compress(b"a,b\n" * 250_000) * 100,
        parquet({"source": zeros, "target": zeros}),
        parquet({"source": long, "target": long}),
        f"<graphml>{keys}<graph>{nodes}</graph></graphml>",
    ):
        with pytest.raises(LimitExceeded, match="max_unpack"):
            load(bomb)


def test_a_line_without_end_is_refused():
    with pytest.raises(LimitExceeded, match="Line 2 is longer"):
        load(b"a,b\n" + b"x" * 6_000_000)


@pytest.mark.parametrize("root", ["graphml", "gexf"])
def test_xml_entities_are_never_expanded(root, tmp_path):
    (tmp_path / "name").write_text("Ann")
    for entity in ('"Ann"', f'SYSTEM "{(tmp_path / "name").as_uri()}"'):
        content = f'<!DOCTYPE x [<!ENTITY e {entity}>]><{root}><node id="a">&e;</node></{root}>'
        with pytest.raises(InvalidInput, match="never expanded"):
            load(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_progress_ends_each_stage_and_the_stream_stays_open(pack):
    file, stages = stream(pack(EDGES)), {}
    read_graph(file, progress=lambda stage, done, total: stages.update({stage: (done, total)}))
    assert stages["Reading"] == (len(EDGES), len(EDGES))
    assert all(done == total for done, total in stages.values())
    assert not file.closed


def test_a_table_needs_no_library_of_another_format():
    code = (
        "import io, sys; from cutwise.readers import read_graph; read_graph(io.BytesIO(b'1,2'));"
        "print({'networkx', 'scipy.io', 'pyarrow.parquet', 'xml.etree'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.strip() == "set()"


@pytest.mark.parametrize(
    "text",
    ["%%MatrixMarket matrix coordinate real general\n{0} {0} 1\n1 2 1\n", "*Vertices {0}\n*Arcs\n"],
)
def test_a_tiny_file_cannot_declare_millions_of_nodes(text):
    with pytest.raises(LimitExceeded, match="20,000,000 nodes it declares") as raised:
        read_graph(io.BytesIO(text.format(20_000_000).encode()))
    assert raised.value.limit == "max_unpack_ratio"
    assert len(read_graph(io.BytesIO(text.format(5000).encode())).graph) == 5000
