"""The start screen: files, their questions, and the session's settings."""

import os

import pytest
from playwright.sync_api import expect

from tests.service.web.browser import needs_chromium
from tests.service.web.pages import Stored, choose, graphs_named, start, without_webgl

pytestmark = needs_chromium

EDGES = "source,target\na,b\nb,c\nc,d\n"


@pytest.fixture(autouse=True)
def at_the_start(page, server):
    without_webgl(page)
    page.refusals.update([404, 409, 422])
    start(page, server)


def test_files_dropped_together_are_sorted_and_start_one_session_with_its_settings(page, server):
    files = {
        "fraud.csv": "node,label\na,ok\nd,bad\n",
        "accounts.csv": "node,kind,model\na,shop,ok\nb,person,bad\nc,person,ok\nd,shop,bad\n",
        "payments.csv": EDGES + "a,c\nb,d\n",
    }
    make = """files => {
      const transfer = new DataTransfer();
      for (const [name, text] of files) transfer.items.add(new File([text], name));
      return transfer;
    }"""
    transfer = page.evaluate_handle(make, [list(each) for each in files.items()])
    page.locator("h1").first.dispatch_event("drop", {"dataTransfer": transfer})
    expect(page.locator(".files .drop b")).to_have_text([*reversed(files)])
    expect(page.locator("#classes")).to_have_value("bad\nok")

    page.locator("#classes").fill(" ok \nbad\n")
    page.get_by_text("Session settings").click()
    page.locator("#session-name").fill("March")
    page.locator("#baseline").select_option("model")
    page.locator("#where").select_option("kind")
    page.locator("#where-values").fill("person")
    page.get_by_label("bad, %").fill("20")
    page.get_by_label("As history").check()
    page.locator("#graph-file summary").click()
    page.locator("#graph-file [name=name]").fill("typed last")
    page.locator("#begin").click()

    session = Stored.on(page, server)
    expect(page.locator("#title")).to_have_text("March")
    made = session.get()
    assert (made["classes"], made["shares"]) == (["ok", "bad"], {"bad": 0.2})
    assert (made["where"], made["baseline"]) == ({"kind": ["person"]}, "model")
    assert graphs_named(server, "typed last") == [made["graph"]]
    assert session.labels() == {"a": "ok", "d": "bad"}


def test_start_acts_once_while_the_browser_leaves(page, server):
    choose(page, "graph-file", EDGES, "once.csv")
    page.locator("#classes").fill("x\ny")
    page.route("**/?session=*", lambda route: route.fulfill(status=204))  # the page stays
    with page.expect_response("**/?session=*"):
        page.locator("#begin").click()
    made = []
    page.on("request", lambda request: request.method == "POST" and made.append(request.url))
    page.locator("#begin").dispatch_event("click")
    with page.expect_response("**/upload"):
        choose(page, "graph-file", EDGES)
    assert made == [f"{server.url}/v1/graphs/upload"]


def test_a_table_is_settled_by_pointing_at_its_columns(page, server):
    choose(page, "graph-file", "1385982020 11 12\n1385982040 11 14\n")
    expect(page.locator(".preview tbody tr").first.locator("td")).to_have_text(
        ["1385982020", "11", "12"]
    )
    page.get_by_role("button", name="Column 2").click()
    page.locator(".preview").get_by_text("14", exact=True).click()
    expect(page.locator("#graph-file")).to_contain_text("First edges: 11 – 12 (1), 11 – 14 (1)")  # noqa: RUF001


def test_a_graph_files_attributes_give_labels_and_evidence(page, server):
    nodes = (f'node [ id {i} team "{"xy"[i % 2]}" age {20 + i} ]' for i in range(4))
    choose(page, "graph-file", f"graph [ {' '.join(nodes)} edge [ source 1 target 2 ] ]", "g.gml")
    page.get_by_label("Learn from the others").check()
    expect(page.locator("#attribute-file")).to_contain_text("2 attributes.")
    page.locator("#own-labels").select_option("team")
    expect(page.locator("#label-file")).to_contain_text("4 labels in 2 classes.")
    expect(page.locator("#attribute-file")).to_contain_text("team: left out")

    others = 'node [ id 1 team "p" age 1 ] node [ id 2 team "q" age 2 ] edge [ source 1 target 2 ]'
    choose(page, "graph-file", f"graph [ {others} ]", "g.gml")
    expect(page.locator("#classes")).to_have_value("p\nq")
    expect(page.locator("#readings")).to_be_hidden()  # those of the first file are not offered


def test_a_file_that_was_saved_again_is_named_and_can_be_removed(page, server, tmp_path):
    labels = tmp_path / "known.csv"
    labels.write_text("node,label\na,x\nb,y\n")
    page.locator("#label-file .drop input").set_input_files(labels)
    expect(page.locator("#label-file")).to_contain_text("Waiting for a graph")
    labels.write_text("node,label\na,x\nb,y\nc,y\n")
    os.utime(labels, (1e9, 1e9))
    choose(page, "graph-file", EDGES)
    expect(page.locator("#label-file .problem")).to_contain_text("known.csv has been changed")

    page.locator("#label-file").get_by_role("button", name="Remove").click()
    page.locator("#classes").fill("p\nq")
    page.locator("#begin").click()
    assert Stored.on(page, server).labels() == {}


def test_an_earlier_reading_stays_until_the_user_deletes_it(page, server):
    choose(page, "graph-file", EDGES, "twice.csv")
    page.locator("#graph-file summary").click()
    for option, value in [("duplicates", "mean"), ("directed", "true")]:
        expect(page.locator("#graph-file .outcome")).to_have_attribute("aria-busy", "false")
        page.locator(f"#graph-file [name={option}]").select_option(value)
    expect(page.locator("#readings")).to_contain_text("2 earlier readings of twice.csv")
    chosen, _, last = graphs_named(server, "twice.csv")
    server.client.post("/v1/sessions", json={"graph": chosen}).raise_for_status()
    page.locator("#delete-readings").click()
    expect(page.locator("#readings")).to_be_hidden()
    assert graphs_named(server, "twice.csv") == [chosen, last]

    row = page.locator("#graphs li").filter(has_text=last[:8])
    with page.expect_event("dialog") as question:
        row.get_by_role("button", name="Delete").click()
    assert f"{last[:8]} · no session\n4 nodes, 3 edges, directed" in question.value.message
    expect(row).to_have_count(0)
    expect(page.locator("#graph-file")).to_contain_text("twice.csv has been deleted")
    expect(page.locator("#begin")).to_be_hidden()


def test_names_tell_the_files_apart_and_the_form_refuses_in_its_own_terms(page, server):
    sort = """async (names) => {
      const { sortFiles } = await import("./assets/start/sorting.js");
      const sorted = sortFiles(names.map((name) => new File([], name)), () => false);
      return ["graph", "attributes"].map((part) => sorted.get(part).name);
    }"""
    for pair in [
        ["network_edges.csv", "network_nodes.csv"],
        ["graph_edges.csv", "graph_attributes.csv"],
        ["linkedin_edges.csv", "linkedin_users.csv"],
        ["user_graph.csv", "users.csv"],
    ]:
        assert page.evaluate(sort, pair) == page.evaluate(sort, pair[::-1]) == pair

    choose(page, "graph-file", EDGES)
    page.locator("#classes").fill("x\ny\nx")
    page.locator("#begin").click()
    expect(page.locator("#alert")).to_contain_text("“x” is listed twice")
    page.locator("#classes").fill("x\ny")
    page.get_by_text("Session settings").click()
    page.get_by_label("x, %").fill("60")
    for share, message in [("0", "above 0% and below 100%"), ("60", "add up to 120%")]:
        page.get_by_label("y, %").fill(share)
        page.locator("#begin").click()
        expect(page.locator("#alert")).to_contain_text(message)

    made = [Stored.new(server) for _ in range(9)]
    start(page, server)
    page.locator("#sessions").get_by_role("button", name="Show all").click()
    rows = page.locator("#sessions li")
    count = rows.count()
    for each in made[-2:]:
        server.client.delete(f"/v1/sessions/{each.id}")
    rows.first.get_by_role("button", name="Delete").click()
    expect(rows).to_have_count(count - 2)
    expect(page.locator("#alert")).to_be_hidden()
