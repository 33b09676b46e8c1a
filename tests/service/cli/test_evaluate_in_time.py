import json

import pytest
from typer.testing import CliRunner

from cutwise import Graph
from cutwise_service.cli import app


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = {
        "edges": ["source,target,amount,how,day"]
        + [f"n{i},n{i + 2},{i},{'pq'[i > 5]},{i}/03/2024" for i in range(1, 13)],
        "labels": ["node,label,day,seen"]
        + [f"n{i},{'abc'[i % 3]},2024-03-{i + 1:02},{i}/03/2024" for i in range(1, 13)],
        "nodes": ["node,kind,old"]
        + [f"n{i},{'uv'[i % 4 == 0]},{'ab'[i % 2]}" for i in range(1, 15)],
    }
    for name, lines in tables.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))


def run(flags, status=0):
    command = f"evaluate edges.csv labels.csv {flags}".split()
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_other_flags_go_with_it(tmp_path):
    flags = "--time day --dates dmy --directed --relation how --weight amount --positive a"
    flags += " --attributes nodes.csv --where kind=u --baseline old --limit 7 --draws 2"
    found = json.loads(run(f"{flags} --json --report out.html").stdout)
    assert (found["rounds"], found["labels"], found["sources"]) == (7, 9, None)
    assert found["settings"]["classes"] == ["not a", "a"]
    assert [found["time"][k] for k in ("own_times", "edges_seen", "edges")] == [7, 9, 12]
    assert "each label at its own time" in (tmp_path / "out.html").read_text()


def test_a_graph_is_saved_with_its_times():
    command = "save edges.csv saved --time day --dates dmy --weight amount --relation how"
    assert CliRunner().invoke(app, command.split()).exit_code == 0
    assert len(Graph.read("saved").timed) == 12


def test_the_summary_says_when_the_labels_were_played():
    told = run("--time day --dates dmy --labels-time none --after 1d --limit 1").stdout
    assert "each label 1d after its node's first edge. The last round saw 2 of 12" in told
    told = run("--time day --dates dmy --labels-time seen --delay 2d").stdout
    assert "each label at its own time, and revealed 2d later." in told
    assert "no edge yet" not in told


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--after 7d", "need --time"),
        ("--time day --budget 3", "does not go with --budget"),
        ("--time day --label-attribute kind", "does not go with --label-attribute"),
        ("--time day --duplicates mean", "`duplicates` is --duplicates"),
        ("--time day --after soon", "`after` is --after"),
        ("--time day --delay soon", "`delay` is --delay"),
        ("--time day --dates dmy --delay 7", "`delay` needs a unit"),
        ("--time day", "`dates` is --dates"),
        ("--time when", "`time` is --time"),
        ("--time day --dates dmy --labels-time when", "`time` is --labels-time"),
        ("--time day --dates dmy --after 7d", "add --labels-time none"),
    ],
)
def test_refusals(flags, words):
    assert words in run(flags, 1).stderr
