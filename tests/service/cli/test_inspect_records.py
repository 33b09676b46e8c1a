import json
import shlex

import pytest
from typer.testing import CliRunner

from cutwise.datasets import payments
from cutwise_service.cli import app


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return payments(1500).to_pandas()


def inspect(*words, status=0):
    result = CliRunner().invoke(app, ["inspect", *words], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_records_get_a_command_that_a_shell_takes_as_meant(frame):
    frame.rename(columns={"card": "$(it's) card"}).to_csv("my file.csv", sep="|")
    found = json.loads(inspect("my file.csv", "--delimiter", "|", "--json"))["records"]
    assert (found["time"], found["id"], found["positive"]) == ("time", "id", "fraud")
    assert shlex.split(found["command"])[:7] == [
        *("cutwise", "backtest", "my file.csv"),
        *("--time", "time", "--link", "$(it's) card"),
    ]
    assert found["command"].endswith("--label-time label_time --delimiter '|'")
    assert f"try         {found['command']}\n" in inspect("my file.csv", "--delimiter", "|")


def test_what_the_table_does_not_say_is_left_to_the_user(frame):
    frame.drop(columns=["label", "label_time"]).to_parquet("p.parquet")
    shown = inspect("p.parquet")
    assert "links       card, device, merchant" in shown
    assert "--label COLUMN --positive CLASS --delay 7d" in shown


def test_nobody_is_asked_whether_the_header_of_records_is_an_edge(frame):
    frame["time"] = frame["time"].dt.strftime("%m/%d/%Y %H:%M")
    frame["amount"] = frame["amount"].map("${:.2f}".format)
    frame.loc[frame["label"] == "ok", ["label", "label_time"]] = None
    frame.to_csv("p.csv", index=False)
    assert "edge" not in inspect("p.csv")


def test_edges_are_still_shown_as_edges(frame):
    frame = frame.rename(columns={"card": "source", "merchant": "target"})
    frame[["source", "target", "time", "amount"]].to_csv("e.csv", index=False)
    plain = inspect("e.csv").splitlines()
    assert "backtest" not in "".join(plain)
    frame[["source", "target", "time", "amount", "label"]].to_csv("e.csv", index=False)
    *same, command = inspect("e.csv").splitlines()
    assert same == [line.replace("'amount'", "'amount', 'label'") for line in plain]
    assert command.startswith("as records  cutwise backtest e.csv")
    assert "no column 'x'" in inspect("e.csv", "--source", "x", status=1)
