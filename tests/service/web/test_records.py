"""From a table of records to a review by value."""

import io
import json

import pytest
from playwright.sync_api import expect
from pyarrow import csv

from cutwise.datasets import payments
from tests.service.http.test_records import listed, upload
from tests.service.web.browser import needs_chromium
from tests.service.web.pages import (
    Stored,
    choose,
    drop,
    intercept,
    press_in_review,
    start,
    under_review,
    visit,
    without_webgl,
)

pytestmark = needs_chromium

TABLE = payments(1000, seed=1)


@pytest.fixture(autouse=True)
def plain(page):
    without_webgl(page)


def test_a_table_is_pointed_at_backtested_and_started(page, server):
    def point(role, *columns):
        page.locator("#roles .row").get_by_text(f"{role}:", exact=True).click()
        for column in columns:
            page.locator("#roles th").get_by_text(column, exact=True).first.click()

    def text(table):
        csv.write_csv(table, file := io.BytesIO())
        return file.getvalue().decode()

    start(page, server)
    drop(page, None, text(TABLE[:300]))
    expect(page.locator("#roles .row")).to_contain_text("Link:card, device")
    names = ["id", "when", "p", "q", "r", "amount", "truth", "after"]
    choose(page, "table-file", text(TABLE[:600].rename_columns(names)), "march.csv")
    expect(page.locator("#table-file")).to_contain_text("600 rows, 8 columns")
    expect(page.locator("#graph-file")).to_be_hidden()
    for role in ("Time", "Link", "Id"):  # take back all that was suggested
        point(
            role, *page.locator(f"#roles th:has(.hint:text-is('{role}')) .name").all_inner_texts()
        )
    page.locator("#begin").click()
    expect(page.locator("#alert")).to_contain_text("Click the column with each row")
    page.locator("#roles td").nth(1).click()
    point("Link", "p", "q")
    point("Label", "truth")
    point("Left out", "after")
    expect(page.locator("#classes")).to_have_value("ok\nfraud")
    page.locator("#delay").fill("2d")
    page.locator("#rare").select_option("fraud")
    page.get_by_label("If it is ok").fill("5")
    page.get_by_label("If it is fraud").fill("amuont")
    page.locator("#try").click()
    expect(page.locator("#alert")).to_contain_text("or one of amount")
    page.get_by_label("If it is fraud").fill("amount")
    stored = listed(server.client)
    page.refusals.add("net::ERR_")
    intercept(page, "backtest", page.locator("#try").click)
    page.locator("#backtest-stop").click()
    expect(page.locator("#backtesting")).to_be_hidden()
    expect(page.locator("#alert")).to_be_hidden()

    with page.expect_response("**/backtest") as answered:
        page.locator("#try").click()
    result = answered.value.json()
    assert listed(server.client) == stored
    assert result["found"] == TABLE["label"][300:600].to_pylist().count("fraud")
    expect(page.locator("#conclusion")).to_have_text(result["conclusion"])
    expect(page.locator("#compared tbody tr").first.locator("td")).to_have_text(
        result["table"][1][1:]
    )
    expect(page.locator("#backtest canvas")).to_have_count(3)
    assert (result["positive"], result["giveaways"]) == ("fraud", {})
    with page.expect_download() as saving:
        page.locator("#save-report").click()
    assert saving.value.path().read_text("utf-8") == result["report"]

    page.locator("#begin").click()
    session = Stored.on(page, server)
    made, graph = session.get(), session.get("/graph")
    assert (made["rare"], made["costs"]) == ("fraud", {"ok": 5, "fraud": "amount"})
    assert (graph["links"], graph["time"]) == (["p", "q"], "when")
    expect(page.locator("#known")).to_have_text("600")


def test_a_record_is_reviewed_beside_its_entities_records_and_the_weeks_are_told(page, server):
    settings = {"rare": "fraud", "costs": {"fraud": "amount", "ok": 5}}
    session = Stored(server, upload(server.client, settings, TABLE[:600]).json()["id"])
    rows = json.loads(json.dumps(TABLE[600:].to_pylist(), default=str))
    answers = session.post("records", records=rows)["items"]
    session.post("labels", labels=[[row["id"], row["label"]] for row in rows[:300]])
    visit(page, session, "#review&find=fraud&since=30d")
    node = under_review(page)
    expect(page.locator("#order option:checked")).to_have_text("fraud: most at stake")
    expect(page.locator("#since option:checked")).to_have_text("The last 30 days")

    pairs = [(each["label"], row["label"]) for each, row in zip(answers, rows[:300], strict=False)]
    right = pairs.count(("fraud", "fraud"))
    for figure, side in [("precision", 0), ("recall", 1)]:
        shown = float(page.locator(f"#{figure}").inner_text().rstrip("%"))
        assert shown == pytest.approx(
            100 * right / sum(p[side] == "fraud" for p in pairs), abs=0.06
        )
    expect(page.locator("#accuracy")).to_be_hidden()
    expect(page.locator("[data-chart=baselines]")).to_contain_text("Expected cost beyond")
    expect(page.locator("[data-chart=mistakes]")).to_contain_text("75% of the predictions")
    page.locator("#period").select_option("1d")
    days = session.get("/performance?period=1d")["items"]
    expect(page.locator("#periods tbody td:first-of-type")).to_have_text(
        [str(day["predictions"]) for day in reversed(days)]
    )
    expect(page.locator("#performance canvas")).to_have_count(4)

    by_id = {row["id"]: row for row in TABLE.to_pylist()}
    own, facts = by_id[node], session.post("explain", node=node)["facts"]
    expect(page.locator("#under-review .stakes dd").first).to_have_text(f"{own['amount']:,.2f}")
    assert facts
    expect(page.locator("#under-review .facts li")).to_have_text(facts)
    for link in page.locator("#linked [aria-pressed=true] .name").all_inner_texts():
        if link != "card":
            page.locator("#linked .row").get_by_role("button", name=link).click()
    linked = page.locator("#linked tbody td:last-child").all_inner_texts()
    cards = [id for id, row in by_id.items() if row["card"] == own["card"]]
    first = cards.index(linked[0])
    assert linked == cards[first : first + len(linked)]
    assert node in linked[1:]

    page.locator("#review").focus()
    press_in_review(page, "2")
    page.goto(f"{session.address}#explore&node={node}")
    page.locator("#node .history summary").click()
    history = page.locator("#node .history .rows > li")
    expect(history.first).to_contain_text("Arrived")
    expect(history.last).to_contain_text("Labelled fraud by you")
    history.get_by_role("button", name="Its reasons then").first.click()
    expect(page.locator("#node .history .notes li").first).to_be_visible()
