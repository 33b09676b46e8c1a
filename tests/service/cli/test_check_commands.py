"""`cutwise check`, `cutwise checked` and `--baseline`."""

import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cutwise_service.cli import app
from tests.support import planted

GRAPH, ROWS = planted(400)
# Ids that a spreadsheet would run.
TRUTH = {f"={node}": label for node, label in ROWS}


def write(path, rows, **options):
    with open(path, "w", newline="", encoding=options.pop("encoding", "utf-8")) as file:
        csv.writer(file, **options).writerows(rows)


def read(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs, names = GRAPH.pairs(), [f"={node}" for node in GRAPH.nodes]
    edges = [(names[u], names[v]) for u, v in zip(pairs.low, pairs.high, strict=True)]
    write("edges.csv", [("source", "target"), *edges])
    write("labels.csv", [("node", "label"), *list(TRUTH.items())[:100]])


def run(command, status=0):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def drawn(flags=""):
    run(f"check edges.csv labels.csv --size 60 --seed 1 {flags}")
    rows = read("sample.csv")
    assert {(row["node"][:2], row["label"]) for row in rows} == {("'=", "")}
    return [(row["node"], TRUTH[row["node"][1:]]) for row in rows]


def test_the_verdicts_are_read_back_with_no_graph_however_they_were_saved():
    verdicts = drawn("--error 0.15")
    Path("edges.csv").unlink()
    write("sample.csv", [("node", "label"), *verdicts])
    said = run("checked sample.csv -o accepted.csv").stdout
    found, taken = json.loads(run("checked sample.csv --json").stdout), read("accepted.csv")
    assert said.startswith(f"You may accept {len(taken)} answers: with 95% confidence, at most")
    assert (found["done"], found["accepted"]) == (True, len(taken))
    assert {row["source"] for row in taken} == {"model"}
    assert sum(TRUTH[row["node"][1:]] != row["label"] for row in taken) <= found["most_wrong"]

    resaved = [("node", "label"), *sorted((node[1:], label.upper()) for node, label in verdicts)]
    write("mine.csv", resaved, delimiter=";", encoding="utf-8-sig")
    assert "--check" in run("checked mine.csv", 1).stderr
    assert json.loads(run("checked mine.csv --check sample.check.json --json").stdout) == found


def test_a_check_of_one_class_gives_its_threshold_in_full():
    assert "would be every node" in run("check edges.csv labels.csv --label c1", 1).stderr
    write("sample.csv", [("node", "label"), *drawn("--error 0.2 --label C1")])
    said = run("checked sample.csv -o accepted.csv").stdout
    found = json.loads(run("checked sample.csv --json").stdout)
    assert f"frozen chance is at least {found['threshold']}: with 95% confidence" in said
    assert "not of later nodes" in said
    assert [row["label"] for row in read("accepted.csv")] == ["c1"] * found["accepted"] != []


def test_rows_without_a_verdict_count_against_the_answers():
    verdicts = drawn()
    write("sample.csv", [("node", "label"), *verdicts[:50], (verdicts[50][0], "")])
    said = run("checked sample.csv").stdout
    assert said.startswith("No answer can be accepted yet.")
    assert "10 nodes of the sample had no verdict" in said


def test_mistakes_are_named_and_no_verdict_is_overwritten():
    assert "For 5%, give 0.05" in run("check edges.csv labels.csv --error 5", 1).stderr
    verdicts = drawn()
    assert "sample.csv exists" in run("check edges.csv labels.csv", 1).stderr
    write("sample.csv", [("node", "label"), (verdicts[0][0], "unsure")])
    assert "no class 'unsure'" in run("checked sample.csv", 1).stderr
    assert "input files" in run("checked sample.csv -o sample.csv", 1).stderr
    assert "This is no check" in run("checked sample.csv --check labels.csv", 1).stderr


def test_evaluate_leads_with_the_promise_against_the_baseline():
    write("old.csv", [("node", "model"), *TRUTH.items()])
    command = "evaluate edges.csv labels.csv --attributes old.csv --limit 20 --baseline"
    first = run(f"{command} model").stdout.splitlines()[0]
    assert first.startswith("Whatever the labels, Cutwise makes at most ")
    assert 2 < float(first.split()[7]) <= 10.7  # which is the bound for the worst 20 labels
    assert "your model 0, " in first
    assert "`baseline` is --baseline" in run(f"{command} other", 1).stderr
