import json
import shlex

import pyarrow.compute as pc
import pytest
from pyarrow import csv, parquet
from typer.testing import CliRunner

from cutwise.datasets import payments
from cutwise_service.cli import app

FLAGS = "--time time --link card --link device --label label --positive fraud"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = payments(600, seed=1)
    table = table.set_column(0, "id", pc.binary_join_element_wise("=", table["id"], ""))
    csv.write_csv(table, "payments.csv")
    return table


def run(words, status=0):
    result = CliRunner().invoke(app, shlex.split(words), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_json_the_scores_and_the_report_name_a_leak(tmp_path):
    outputs = "--json -o scores.csv --report out.html"
    result = run(f"backtest payments.csv {FLAGS} --id id --delay 14d --seed 3 {outputs}")
    found, scores = json.loads(result.stdout), csv.read_csv("scores.csv")
    figures = {"scored", "average_precision", "roc_auc", "expected", "found", "seconds"}
    assert figures <= found.keys() & found["compared"]["own_columns"].keys()
    assert (found["scored"], found["settings"]["seed"]) == (len(scores), 3)
    assert scores.column_names == ["node", "p_ok", "p_fraud"]
    assert scores["node"][0].as_py() == "'=p300"
    assert pc.sum(scores["p_fraud"]).as_py() == pytest.approx(found["expected"])
    assert list(found["giveaways"]) == ["label_time"]
    for text in (result.stderr, (tmp_path / "out.html").read_text()):
        assert "gives the label away" in text


def test_the_command_that_inspect_suggests_runs(table):
    command = json.loads(run("inspect payments.csv --json").stdout)["records"]["command"]
    told = run(command.removeprefix("cutwise") + " --maturity 14d -o scores.parquet").stdout
    assert "Scored 300 rows after 300 of history" in told
    assert "Trees on own columns" in told
    assert parquet.read_table("scores.parquet")["node"].to_pylist() == table["id"][300:].to_pylist()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "`label_time` is --label-time"),
        ("--delay soon", "`delay` is --delay"),
        ("--delay 7d --link phone", "`links` is --link"),
        ("--delay 7d --maturity old", "`maturity` is --maturity"),
        ("--delay 7d --kinds amount=big", "`kinds` is --kinds"),
        ("--delay 7d --rare fraud --no-rare", "not both"),
        ("--delay 7d -o payments.csv", "one of the input files"),
        ("--delay 7d -o -", "the name of a file"),
        ("--delay 7d -o out --report out", "name one file"),
    ],
)
def test_refusals(flags, words):
    assert words in run(f"backtest payments.csv {FLAGS} {flags}", 1).stderr


def test_costs_give_each_source_of_scores_a_total():
    command = f"backtest payments.csv {FLAGS} --label-time label_time"
    found = json.loads(run(f"{command} --cost fraud=amount --cost ok=5 --json").stdout)
    assert found["settings"]["costs"] == {"ok": 5, "fraud": "amount"}
    assert min(found["cost"], found["cost_of_misses"], found["compared"]["own_columns"]["cost"]) > 0
    assert "such as ok=5" in run(f"{command} --cost 5", 1).stderr
    assert "--cost" in run(f"{command} --cost fraud=price", 1).stderr
