"""The docs' examples run, and print what the docs say."""

import dataclasses
import doctest
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

from cutwise.session.results import BaselineReport, Prediction, RegretReport
from cutwise.session.settings import Settings
from tests.service.server import running
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def shell_block(page, start):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    (block,) = (block for block in blocks if block.startswith(start))
    return block


def run_shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "no_proxy": "127.0.0.1"}
    return subprocess.check_output(["sh", "-ec", script], text=True, env=environment)


def run_python(page):
    found = doctest.testfile(
        str(ROOT / page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert found.attempted
    assert not found.failed


def assert_holds(reply, shown):
    for name, value in shown.items():
        if isinstance(value, dict):
            assert_holds(reply[name], value)
        else:
            assert reply[name] == (
                pytest.approx(value, abs=2e-3) if type(value) is float else value
            )


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_readme_plays_a_round_with_curl():
    block = shell_block("README.md", "API=")
    shown = [json.loads(line.replace(", ...", "")) for line in re.findall(r"^# (.*)", block, re.M)]
    with running() as server:
        script = re.sub(r"^# .*", "echo", block, flags=re.M)
        replies = run_shell(script.replace("http://127.0.0.1:8000", server.url)).splitlines()
    assert len(shown) == 3
    for reply, expected in zip(replies, shown, strict=True):
        assert_holds(json.loads(reply), expected)


def test_the_readme_commands_run_on_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(nx.karate_club_graph(), "edges.csv", delimiter=",", data=False)
    Path("labels.csv").write_text("node,label\n0,hi\n33,officer\n1,hi\n")
    assert "3 rounds" in run_shell(shell_block("README.md", "cutwise inspect"))
    assert len(Path("scores.csv").read_text().splitlines()) == 1 + 31


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/attributes.md",
        "docs/checks.md",
        "docs/live.md",
        "docs/monitoring.md",
        "docs/queue.md",
        "docs/records.md",
        "docs/teams.md",
        "docs/walkthrough.md",
    ],
)
def test_the_python_examples(page):
    run_python(page)


@pytest.mark.parametrize("result", [Settings, Prediction, RegretReport, BaselineReport])
def test_every_field_is_described(result):
    text = (ROOT / "docs/fields.md").read_text(encoding="utf-8")
    assert [each.name for each in dataclasses.fields(result) if f"`{each.name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
