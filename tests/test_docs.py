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

import pytest

from cutwise.session.results import BaselineReport, Prediction, RegretReport
from cutwise.session.settings import Settings
from tests.service.server import running
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
WITH_PYTHON = [page for page in PAGES if "```python\n>>> " in page.read_text("utf-8")]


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
        str(page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert found.attempted
    assert not found.failed


def assert_holds(reply, shown):
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_holds(reply[name], value)
    elif isinstance(shown, list):
        for pair in zip(reply, shown, strict=True):
            assert_holds(*pair)
    else:
        assert reply == (pytest.approx(shown, abs=2e-3) if type(shown) is float else shown)


def run_with_curl(block, server):
    """Each comment in the block shows part of the reply before it."""
    shown = [json.loads(line.replace(", ...", "")) for line in re.findall(r"^# (.*)", block, re.M)]
    script = re.sub(r"^# .*", "echo", block, flags=re.M)
    replies = run_shell(script.replace("http://127.0.0.1:8000", server.url)).splitlines()
    assert len(shown) > 1
    assert_holds([json.loads(reply) for reply in replies], shown)


@pytest.fixture(scope="module")
def server():
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    with running() as server:
        yield server


@pytest.mark.parametrize(
    ("page", "start"), [("README.md", "API="), ("docs/reference/http.md", "post()")]
)
def test_the_calls_with_curl(page, start, server):
    run_with_curl(shell_block(page, start), server)


def test_a_table_goes_from_its_backtest_to_the_service(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    assert "2,500" in run_shell(shell_block("docs/records.md", "python -c"))
    assert Path("backtest.html").exists()
    run_with_curl(shell_block("docs/records.md", "API="), server)


def test_the_commands_on_a_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "6 rounds" in run_shell(shell_block("docs/graphs.md", "python -c"))
    assert len(Path("scores.csv").read_text().splitlines()) == 1 + 28


@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_the_python_examples(page):
    run_python(page)


@pytest.mark.parametrize("result", [Settings, Prediction, RegretReport, BaselineReport])
def test_every_field_is_described(result):
    text = (ROOT / "docs/reference/fields.md").read_text(encoding="utf-8")
    assert [each.name for each in dataclasses.fields(result) if f"`{each.name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
