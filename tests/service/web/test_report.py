"""The report as a colleague opens it: one file, with no server."""

import re
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, date, datetime
from html import unescape

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from cutwise import Session
from cutwise.datasets import payments
from cutwise.replay import backtest, rehearse, replay
from cutwise_service.cli import app
from cutwise_service.web.backtest import render_backtest
from cutwise_service.web.report import render_report
from cutwise_service.web.simulation import render_simulation
from tests.service.web.browser import needs_chromium, pixels, watched_page
from tests.support import planted

MARKUP = "</script><img src=x onerror=alert(1)> $title"
CLASSES = ["10", MARKUP, "2"]


@pytest.fixture(scope="module")
def played():
    graph, rows = planted(150, classes=3)
    session = Session(graph, classes=CLASSES, seed=1)
    result = replay(session, [(node, CLASSES[int(label[1])]) for node, label in rows])
    return result, session.curve()


@pytest.fixture
def show(browser, tmp_path):
    file = tmp_path / "report.html"
    with watched_page(browser, file.as_uri()) as page:

        def show(result, curve):
            file.write_text(render_report(MARKUP, result, curve), encoding="utf-8")
            page.goto(file.as_uri())
            return page

        yield show


def test_importing_the_report_does_not_import_the_server():
    code = "import sys, cutwise_service.web.report; sys.exit('fastapi' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@needs_chromium
def test_the_report_shows_the_curves_and_tables_with_names_as_text(show, played):
    result, curve = played
    evaluation = replace(result.evaluation, findings=[MARKUP])
    page = show(replace(result, evaluation=evaluation), curve)

    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".findings li")).to_have_text([MARKUP])
    expect(page.locator("[data-chart=mistakes] b")).to_have_text(
        [str(result.report.mistakes), str(result.report.commonest_class_mistakes)]
    )
    expect(page.locator("canvas")).to_have_count(4)
    regret, guarantee = page.locator("[data-chart=baselines] b").all_inner_texts()
    outer = result.report.baselines
    assert float(regret.replace("\N{MINUS SIGN}", "-")) == pytest.approx(outer.regret, abs=0.051)
    assert outer.guarantee <= float(guarantee) <= outer.guarantee + 0.1
    assert pixels(page.locator("[data-chart=mistakes] canvas"), (28, 36, 48))
    expect(page.locator("#by-class tbody th")).to_have_text(CLASSES)
    expect(page.locator("#by-class td:nth-of-type(3)")).to_have_text(
        [f"{row[i] / 50:.1%}" for i, row in enumerate(evaluation.confusion)]
    )
    expect(page.locator("#confusion thead th")).to_have_text(["True class", *CLASSES])
    expect(page.locator("#confusion td")).to_have_text(
        [str(count) for row in evaluation.confusion for count in row]
    )
    expect(page.locator("img")).to_have_count(0)


@needs_chromium
def test_the_report_leads_with_the_promise(show, played):
    result, curve = played
    page = show(result, curve)
    expect(page.locator("[aria-label=Summary] > :first-child")).to_have_text(result.report.promise)


@needs_chromium
@pytest.mark.parametrize("find", [MARKUP, None])
def test_a_simulation_shows_its_curve(browser, tmp_path, find):
    graph, rows = planted(150, classes=3)
    rows = [(node, CLASSES[int(label[1])]) for node, label in rows]
    result = rehearse(graph, rows, 30, find=find, classes=CLASSES, seed=1)
    file = tmp_path / "report.html"
    file.write_text(render_simulation(MARKUP, result), encoding="utf-8")
    with watched_page(browser, file.as_uri()) as page:
        page.goto(file.as_uri())
        expect(page.locator("#conclusion")).to_have_text(result.conclusion)
        expect(page.locator("[data-chart] h2")).to_have_text(
            f"Found: {find}" if find else "Accuracy"
        )
        last = page.locator("#points tr").last.locator("td").all_inner_texts()
        shown = page.locator("[data-chart] b").all_inner_texts()
        assert [float(x.rstrip("%")) for x in shown] == [float(x.rstrip("%")) for x in last]


@pytest.mark.parametrize("more", [[], ["--budget", "2"]], ids=["replay", "simulation"])
def test_a_report_says_what_it_was_made_from_and_names_no_node(tmp_path, more):
    edges, labels, report = (tmp_path / name for name in ("a&b.csv", "known.csv", "out.html"))
    edges.write_text("source,target,via\nO'Hara,o'hara,bus\no'hara,c,bus\nc,d,car\nd,d,car\n")
    labels.write_text("node,label\nO'Hara,x\nc,y\nd,y\n")
    before = datetime.now(UTC).date()
    command = ["evaluate", str(edges), str(labels), "--report", str(report), *more]
    done = CliRunner().invoke(app, command)
    assert done.exit_code == 0
    assert "O'Hara" in done.stderr

    text = report.read_text("utf-8")
    facts = dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", text))
    assert (facts["Graph"], facts["Labels"]) == ("a&amp;b.csv", "known.csv")
    assert facts["Size"] == "4 nodes, 3 edges"
    assert before <= date.fromisoformat(facts["Made"][:10]) <= datetime.now(UTC).date()
    notes = re.search('id="notes">(.*)</ul>', text)[1]
    assert "self-loop" in notes
    assert "…" in notes
    assert "Ignored column 'via'" in unescape(notes)
    assert "hara" not in notes.lower()
    assert str(tmp_path) not in text


def test_a_report_leads_with_the_precision_and_recall_of_a_rare_class(tmp_path):
    edges, labels, report = (tmp_path / name for name in ("edges.csv", "labels.csv", "out.html"))
    edges.write_text("source,target\n" + "".join(f"n{i},n{i + 1}\n" for i in range(19)))
    for members, first in [(3, ["Precision, y", "Recall, y"]), (8, ["Rounds", "Mistakes"])]:
        rows = (f"n{i},{'y' if i < members else 'x'}\n" for i in range(20))
        labels.write_text("node,label\n" + "".join(rows))
        command = ["evaluate", str(edges), str(labels), "--report", str(report)]
        assert CliRunner().invoke(app, command).exit_code == 0
        assert re.findall("<dt>(.*?)</dt>", report.read_text("utf-8"))[:2] == first


@needs_chromium
def test_the_report_of_a_backtest_shows_its_curves_with_names_as_text(browser, tmp_path):
    table = payments(600, seed=1).to_pydict()
    table["label"] = [MARKUP if label == "fraud" else label for label in table["label"]]
    table["old"] = [min(amount / 500, 1) for amount in table["amount"]]
    table["card"][0] = "NULL"
    result = backtest(table, ["card"], "time", "label", MARKUP, delay="14d", baseline="old")
    file = tmp_path / "report.html"
    file.write_text(render_backtest(MARKUP, result), encoding="utf-8")
    with watched_page(browser, file.as_uri()) as page:
        page.goto(file.as_uri())
        expect(page.locator("#conclusion")).to_have_text(result.conclusion)
        expect(page.locator("#compared tbody th")).to_have_text(list(result.titled))
        expect(page.locator("[data-chart=average] b")).to_have_text(
            [f"{each.average_precision:.3f}" for each in result.titled.values()]
        )
        expect(page.locator("canvas")).to_have_count(3)
        expect(page.locator(".findings li").first).to_contain_text("'label_time' gives")
        expect(page.locator("#notes")).to_contain_text("Took … in column 'card' as no link")
