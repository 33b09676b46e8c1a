"""What a reviewer is shown and may do: attributes, reasons, checks, keys and a graph that grows."""

import csv
import io

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from cutwise_service.cli import app
from tests.service.forked import ForkedServer
from tests.service.web.browser import needs_chromium, watched_page
from tests.service.web.pages import (
    Stored,
    find,
    press_in_review,
    under_review,
    visit,
    without_webgl,
)

pytestmark = needs_chromium


@pytest.fixture(autouse=True)
def plain(page):
    without_webgl(page)


def test_a_hub_shows_its_attributes_directions_and_totals(page, server):
    leaves = [f"n{i}" for i in range(150)]
    graph = {
        "edges": [["hub", "n0", 7], *([leaf, "hub", 1] for leaf in leaves[1:])],
        "directed": True,
        "attributes": {"hub": {"age": 1234.5, "note": "<b>new</b>"}}
        | {leaf: {"age": i % 3, "note": "old"} for i, leaf in enumerate(leaves)},
    }
    id = server.client.post("/v1/graphs", json=graph).json()["id"]
    made = server.client.post("/v1/sessions", json={"graph": id, "classes": ["x", "y", "z"]})
    session = Stored(server, made.json()["id"])
    session.post("labels", labels=[[leaf, "xxy"[i % 3]] for i, leaf in enumerate(leaves)])
    visit(page, session, "#review")
    assert under_review(page) == "hub"

    panel = page.locator("#under-review")
    expect(panel.locator(".node-heading")).to_contain_text("150 neighbours")
    expect(panel.locator(".values dd")).to_have_text(["1234.5", "<b>new</b>"])
    expect(panel.locator(".ties h3")).to_have_text(["Edges: outgoing", "Edges: incoming5 of 149"])
    expect(panel.locator(".ties li").first).to_have_text("n0x7")
    expect(panel.locator(".reasons b")).to_have_text(["100 labels", "50 labels"])
    expect(panel.locator(".reasons")).not_to_contain_text("<1%")
    weights = session.post("explain", node="hub", limit=5)["weights"]
    shown = [float(text) for text in panel.locator(".weights .share").all_inner_texts()]
    strong = [abs(each["weight"]) for each in weights if abs(each["weight"]) >= 0.005]
    assert shown == pytest.approx(strong, abs=0.006)


@pytest.mark.parametrize("width", [390, 1280])
def test_long_names_can_be_told_apart_and_an_open_node_is_in_sight(page, server, width):
    page.set_viewport_size({"width": width, "height": 700})
    classes = [f"Payment fraud by a third party, kind {i}" for i in range(12)]
    ids = [f"customers/europe/north/retail/2024/account-000000000{i}" for i in range(3)]
    edges = [[ids[0], other] for other in ids[1:]]
    visit(page, Stored.new(server, edges, classes, [[ids[1], classes[0]]]))
    find(page, ids[0])
    expect(page.locator("#node .classes button").first).to_be_in_viewport()
    expect(page.locator("#node .classes .name")).to_have_text(classes)
    cut = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
    assert page.locator("#node .name, #node .classes button").evaluate_all(cut) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_check_is_drawn_reviewed_blind_and_saved(page, server):
    session = Stored.new(server, labels=[["a", "x"], ["f", "y"]], solver="native")
    visit(page, session)
    page.locator("#open-checks").click()
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.locator("#checks")).to_contain_text("0 of 1 verdict given")  # of four nodes
    page.get_by_role("button", name="Cancel it").click()
    expect(page.locator("#checks")).to_contain_text("It was cancelled")
    page.keyboard.press("Escape")
    find(page, session.get("/checks")["items"][0]["sample"][0])
    expect(page.locator("#node .classes")).to_contain_text("%")

    page.locator("#open-checks").click()
    page.get_by_text("New check").click()
    page.locator("#check-size").fill("2")
    page.locator("#check-error").fill("")
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.locator("#checks")).to_contain_text("0 of 2 verdicts given")
    _, check = session.get("/checks")["items"]
    page.keyboard.press("Escape")
    find(page, check["sample"][0])
    expect(page.locator("#node")).to_contain_text("sample")
    expect(page.locator("#node")).not_to_contain_text("%")
    expect(page.locator("#prediction")).to_have_count(0)

    page.locator("#open-checks").click()
    page.get_by_role("button", name="Review the sample").click()
    expect(page.locator("#review")).to_be_visible()
    for node in check["sample"]:
        assert under_review(page) == node
        expect(page.locator("#under-review")).not_to_contain_text("%")
        expect(page.locator("#mistakes")).to_be_hidden()
        page.keyboard.press("1")
        expect(page.locator("#review-status")).to_have_text(f"Node {node} is x.")

    page.get_by_role("button", name="Read the result").click()
    result = session.get("/checks/2")
    expect(page.locator("#checks")).to_contain_text(f"at most {result['most_wrong']} of those")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save accepted answers").click()
    saved = csv.DictReader(io.StringIO(saving.value.path().read_text()))
    assert list(saved) == session.get("/checks/2/accepted")["items"] != []


def test_new_classes_names_and_nodes_show_without_a_reload(page, server):
    page.clock.install()
    session = Stored.new(server, solver="native")
    visit(page, session, "#review")
    node = under_review(page)
    for button, text in [("#add-class", " 1 mule "), ("#rename", "March")]:
        page.locator(button).click()
        page.locator("#name").press_sequentially(text)
        page.keyboard.press("Enter")
        expect(page.locator("#name-dialog")).to_be_hidden()
    expect(page.locator("#title")).to_have_text("March")
    expect(page.locator("#under-review .classes .name")).to_have_text(["x", "y", "1 mule"])
    under_review(page)
    press_in_review(page, "3")
    assert session.verdicts() == [(node, "1 mule")]

    more = {"edges": [["f", "late"]]}
    grown = server.client.post(f"/v1/graphs/{session.get()['graph']}/extend", json=more).json()
    session.post("move", graph=grown["id"])
    page.clock.fast_forward(10_000)
    expect(page.locator("#facts")).to_contain_text("7 nodes, 6 edges")
    find(page, "late")
    expect(page.locator("#node .ties .link")).to_have_text(["f"])


def test_a_named_key_reviews_under_its_name_and_sees_what_its_role_allows(browser, tmp_path):
    def sign_in(name, role):
        command = ["keys", "add", name, "--role", role, "--database", server.settings["database"]]
        page.locator("#key").fill(CliRunner().invoke(app, command).stdout.strip())
        page.keyboard.press("Enter")
        expect(page.locator("#me")).to_have_text(f"{name} ({role})")

    with (
        ForkedServer(tmp_path, api_key="owner") as server,
        watched_page(browser, server.url) as page,
    ):
        without_webgl(page)
        page.refusals.add(401)
        session = Stored.new(server, solver="native")
        page.goto(f"{session.address}#review")
        sign_in("desk-1", "review")
        node = under_review(page)
        press_in_review(page, "2")
        assert session.post("reveal", node=node, label="y")["reviewer"] == "desk-1"
        expect(page.locator("#add-labels")).to_be_hidden()

        page.locator("#sign-out").click()
        sign_in("guest", "read")
        expect(page.locator("#explore")).to_be_visible()
        expect(page.locator("#to-review")).to_be_hidden()
        find(page, "a" if node != "a" else "b")
        expect(page.locator("#node .classes button").first).to_be_disabled()
        assert session.leased() == []
