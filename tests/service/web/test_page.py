"""The page in a real browser, against a real server.

Every test also fails on a console error, an alert, or a request to anywhere else.
"""

import re
from statistics import median

import pytest
from playwright.sync_api import expect

from cutwise_service.http.schemas.forms import GraphUpload, LabelFile
from tests.service.forked import ForkedServer
from tests.service.web.browser import needs_chromium, pixels, watched_page
from tests.service.web.pages import (
    PATH,
    Stored,
    choose,
    drop,
    eventually,
    find,
    intercept,
    percentages,
    press_in_review,
    settled,
    start,
    tab_to,
    under_review,
    visit,
    without_webgl,
)

pytestmark = needs_chromium

MARKUP = "<img src=x onerror=alert(1)>"
BLUE, ORANGE = (0, 114, 178), (230, 159, 0)


def test_one_click_plays_the_built_in_graph_and_a_reload_keeps_its_place(page, server):
    start(page, server)
    page.get_by_role("button", name="Play the karate club").click()
    session = Stored.on(page, server)
    under_way = re.compile(r"^[1-9]\d? of 34")
    expect(page.locator("#played")).to_have_text(under_way)

    page.refusals.add(409)  # a reveal sent before the reload may arrive after it
    page.reload()
    expect(page.locator("#played")).to_have_text(under_way)
    expect(page.locator("#play")).to_have_text("Play")
    page.locator("#pace").select_option(label="Flat out")
    page.locator("#play").click()
    expect(page.locator("#played")).to_have_text("34 of 34")

    report = session.get("/regret")
    assert report["rounds"] == 34
    assert session.labels() == dict(server.client.get("/v1/examples/karate").json()["labels"])
    expect(page.locator("#rounds")).to_have_text("34")
    expect(page.locator("[data-chart=mistakes] b")).to_have_text(
        [str(report["mistakes"]), str(report["commonest_class_mistakes"])]
    )
    expect(page.locator("[data-chart=regret]")).to_contain_text("Eigenvalue bound 19.7")
    expect(page.locator("#guarantee")).to_have_text(report["promise"])


def test_dropped_files_show_their_notes_and_play_round_by_round(page, server):
    without_webgl(page)
    start(page, server)
    drop(page, "label-file", "node,label\nc,y\na,x\n")
    expect(page.locator("#label-file")).to_contain_text("Waiting for a graph")
    drop(page, "graph-file", "source,target\na,b\nb,c\nb,b\n")
    expect(page.locator("#graph-file")).to_contain_text("3 nodes, 2 edges, 1 component.")
    expect(page.locator("#graph-file .notes")).to_contain_text("self-loop")
    expect(page.locator("#classes")).to_have_value("x\ny")
    page.locator("#begin").click()

    session = Stored.on(page, server)
    expect(page.locator("#feed .link")).to_have_text(["a", "c"])
    assert session.get("/regret")["rounds"] == 2


def test_an_ambiguous_file_opens_the_option_that_settles_it(page, server):
    without_webgl(page)
    page.refusals.add(422)
    start(page, server)
    choose(page, "graph-file", "payer,payee\na,b\nb,c\n")
    expect(page.locator("#graph-file .problem")).to_contain_text("a header or an edge?")
    expect(page.locator("#graph-file .asked").first).to_have_attribute("name", "header")
    page.locator("#graph-file [name=header]").select_option("true")
    expect(page.locator("#graph-file")).to_contain_text("3 nodes, 2 edges")

    choose(page, "label-file", "node,team,floor\na,x,up\nb,x,down\nc,y,up\n")
    expect(page.locator("#label-file .asked")).to_have_attribute("name", "label")
    page.locator("#begin").click()
    expect(page.locator("#alert")).to_contain_text("file.csv is not read yet")
    page.locator("#label-file [name=label]").fill("floor")
    page.keyboard.press("Enter")
    page.get_by_label("As history").check()
    page.locator("#begin").click()

    session = Stored.on(page, server)
    expect(page.locator("#known")).to_have_text("3")
    expect(page.locator("#guarantee")).to_contain_text("says nothing yet: no round")
    assert session.labels() == {"a": "up", "b": "down", "c": "up"}
    assert session.get("/regret")["rounds"] == 0


def test_a_table_of_attributes_goes_with_the_graph_file(page, server):
    start(page, server)
    choose(page, "graph-file", "source,target\na,b\nb,c\n")
    expect(page.locator("#graph-file")).to_contain_text("3 nodes, 2 edges")
    choose(page, "attribute-file", "node,age\na,31\nb,40\nd,25\n")
    expect(page.locator("#attribute-file")).to_contain_text("age: number, from 25 to 40, 1 missing")
    expect(page.locator("#graph-file")).to_contain_text("4 nodes, 2 edges")


def test_labels_can_come_from_an_attribute_of_the_graph_file(page, server):
    page.refusals.add(422)
    gml = 'graph [ node [ id 1 team "x" ] node [ id 2 team "y" ] edge [ source 1 target 2 ] ]'
    start(page, server)
    choose(page, "graph-file", gml)
    choose(page, "label-file", gml)
    page.locator("#label-file .asked[name=attribute]").fill("team")
    page.keyboard.press("Enter")
    expect(page.locator("#label-file")).to_contain_text("2 labels in 2 classes.")


def test_the_reading_options_are_those_of_the_api(page, server):
    def offered(field):
        return set(page.locator(f"#{field} [name]").evaluate_all("all => all.map(e => e.name)"))

    start(page, server)
    of_graph = offered("graph-file") | offered("attribute-file")
    assert of_graph == set(GraphUpload.model_fields) - {"file", "attributes"}
    assert offered("label-file") <= set(LabelFile.model_fields)


def test_looking_records_nothing_and_a_given_label_is_scored(page, server):
    without_webgl(page)
    session = Stored.new(server, labels=[["a", "x"], ["f", "y"]])
    events = session.get()["events"]
    visit(page, session)
    find(page, "b")

    peek = session.post("predict", node="b", peek=True, programs=True)
    expect(page.locator(".programs dd")).to_have_count(3)
    shown = [float(text) for text in page.locator(".programs dd").all_inner_texts()]
    values = [peek["programs"][name] for name in ("val_plus", "val_minus", "q")]
    assert shown == pytest.approx(values, abs=2e-3)
    expect(page.locator("#node .classes b")).to_have_text(
        percentages(peek["probabilities"], ["x", "y"])
    )
    expect(page.locator("#node .reasons .link")).to_have_text(["a", "f"])
    assert session.get()["events"] == events

    page.locator("#node .classes button").nth(1).click()
    expect(page.locator("#known-label")).to_contain_text("Node b is y. Cutwise had answered x.")
    expect(page.locator("#mistakes")).to_have_text("1")

    page.get_by_text("Correct it").click()
    settled(page, "node")
    page.locator("#node .classes button").first.click()
    expect(page.locator("#mistakes")).to_have_text("0")
    expect(page.locator("#known-label .name")).to_have_text("x")
    settled(page, "node")
    page.get_by_role("button", name="Withdraw label").click()
    expect(page.locator("#rounds")).to_have_text("0")
    assert session.labels() == {"a": "x", "f": "y"}


def test_known_labels_are_solid_and_a_click_opens_the_node(page, server):
    page.clock.install()
    session = Stored.new(server, edges=[*PATH, ["a", "f", -1]], labels=[["c", "y"]])
    visit(page, session)
    drawing = page.locator("#drawing")
    orange = eventually(lambda: pixels(drawing, ORANGE))
    assert pixels(drawing, BLUE) == []
    expect(page.locator("#negative-mark")).to_be_visible()

    centre = {"x": median(x for x, _ in orange), "y": median(y for _, y in orange)}

    def ringed():
        """Whether there is ink above the node, where its id is not written."""
        ink = pixels(drawing, (28, 36, 48))
        return any(abs(x - centre["x"]) < 2 and 9 < centre["y"] - y < 25 for x, y in ink)

    drawing.hover(position=centre)
    expect(drawing).to_have_class("pointing")
    assert not ringed()
    drawing.click(position=centre)
    eventually(ringed)
    expect(page.locator("#node bdi")).to_have_text("c")
    find(page, "f")
    page.locator("#node .classes button").first.click()
    eventually(lambda: pixels(drawing, BLUE))

    session.post("add", edges=[["a", "b", -2]])  # which changes a sign, and no count
    with page.expect_response("**/neighbourhood") as drawn:
        page.clock.fast_forward(10_000)
    assert ["a", "b", -1] in drawn.value.json()["edges"]


def test_odd_ids_and_classes_are_text_and_keep_their_order(page, server):
    classes = ["10", "__proto__", "2", MARKUP]
    edges = [[MARKUP, "__proto__"], ["__proto__", "constructor"], ["constructor", "a/b#?"]]
    labels = [[MARKUP, "__proto__"]]
    session = Stored.new(server, edges, classes, labels, name=MARKUP)
    visit(page, session)
    expect(page.locator("#title")).to_have_text(MARKUP)
    expect(page.locator("#class-legend button")).to_have_text(classes)
    eventually(lambda: pixels(page.locator("#drawing"), ORANGE))

    find(page, "__proto__")
    belief = session.post("explain", node="__proto__")["probabilities"]
    expect(page.locator("#node .classes .name")).to_have_text(classes)
    expect(page.locator("#node .classes b")).to_have_text(percentages(belief, classes))
    expect(page.locator("#node .reasons .link")).to_have_text([MARKUP])
    page.locator("#node .classes button").last.click()
    expect(page.locator("#known-label .name")).to_have_text(MARKUP)
    find(page, MARKUP)

    page.get_by_role("link", name="Review").click()
    node = under_review(page)
    page.keyboard.press("3")
    expect(page.locator("#known")).to_have_text("3")
    assert session.labels() == {MARKUP: "__proto__", "__proto__": MARKUP, node: "2"}
    expect(page.locator("main img")).to_have_count(0)

    start(page, server)
    expect(page.locator("#sessions a").first).to_have_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)


def test_review_by_keyboard_with_skip_and_undo(page, server):
    without_webgl(page)
    history = {"a": "x", "f": "y"}
    session = Stored.new(server, labels=list(history.items()))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, session, "#review")
    first = under_review(page)
    assert session.leased() == [first]

    page.keyboard.press("2")
    expect(page.locator("#rounds")).to_have_text("1")
    second = under_review(page)
    assert session.labels() == history | {first: "y"}

    page.keyboard.press("s")
    assert under_review(page) not in (first, second)
    page.keyboard.press("u")
    assert under_review(page) == second
    page.keyboard.press("u")
    assert under_review(page) == first
    expect(page.locator("#rounds")).to_have_text("0")
    assert session.labels() == history

    page.locator("#order").select_option(label="y: likely members")
    assert [under_review(page)] == session.leased() == ["e"]
    assert [url for url in asked if "/queue" in url] == []
    page.get_by_role("link", name="Explore").click()
    eventually(lambda: session.leased() == [])


def test_a_label_is_given_and_withdrawn_by_keyboard_alone(page, server):
    without_webgl(page)
    session = Stored.new(server, labels=[["a", "x"]])
    visit(page, session)
    expect(page.locator("#guarantee")).to_contain_text("says nothing yet")
    find(page, "b")
    expect(page.locator(".programs")).to_be_visible()
    tab_to(page, page.locator("#node .classes button").last)
    page.keyboard.press("Enter")
    expect(page.locator("#known-label .name")).to_have_text("y")
    assert session.labels() == {"a": "x", "b": "y"}

    tab_to(page, page.get_by_role("button", name="Withdraw label"))
    settled(page, "node")
    page.keyboard.press("Space")
    expect(page.locator("#known")).to_have_text("1")
    page.keyboard.press("Escape")
    expect(page.locator("#node")).to_be_hidden()


def test_escape_closes_the_node_from_the_graph(page, server):
    visit(page, Stored.new(server))
    find(page, "b")
    page.locator("#drawing").press("Escape")
    expect(page.locator("#node")).to_be_hidden()


@pytest.mark.parametrize("key", ["1", "s"], ids=["label", "skip"])
def test_undo_leases_the_node_that_it_brings_back(page, server, key):
    without_webgl(page)
    session = Stored.new(server)
    visit(page, session, "#review")
    first = under_review(page)
    assert press_in_review(page, key) != first
    assert [press_in_review(page, "u")] == session.leased() == [first]


def test_undo_does_not_show_a_node_that_a_colleague_has_taken(page, server):
    without_webgl(page)
    page.refusals.add(409)
    session = Stored.new(server)
    visit(page, session, "#review")
    first, second = under_review(page), press_in_review(page, "s")
    session.post("release", node=first, reviewer=session.get("/leases")["items"][0]["reviewer"])
    session.post("lease", node=first, reviewer="colleague")
    assert press_in_review(page, "u") == second
    expect(page.locator("#review-status")).to_contain_text("someone else")
    assert set(session.leased()) == {first, second}


def test_undo_and_withdraw_leave_a_colleagues_correction(page, server):
    without_webgl(page)
    page.refusals.add(409)
    session = Stored.new(server)
    visit(page, session, "#review")
    first, second = under_review(page), press_in_review(page, "1")
    session.post("reveal", node=first, label="y", replace=True)
    assert [press_in_review(page, "u")] == session.leased() == [second]
    expect(page.locator("#review-status")).to_contain_text(f"node {first} y, and that stays")
    expect(page.locator("#undo")).to_be_disabled()
    assert session.labels() == {first: "y"}

    find(page, first)
    expect(page.locator("#known-label .name")).to_have_text("y")
    held = intercept(page, "withdraw", page.get_by_role("button", name="Withdraw label").click)
    session.post("reveal", node=first, label="x", replace=True)
    held.continue_()
    expect(page.locator("#node .notice")).to_contain_text("has labelled this node x meanwhile")
    settled(page, "node")
    page.get_by_role("button", name="Keep x").click()
    expect(page.locator("#known-label .name")).to_have_text("x")
    assert session.labels() == {first: "x"}


@pytest.mark.parametrize("way", ["link", "close"])
def test_leaving_the_page_releases_its_leases_and_no_others(page, server, way):
    without_webgl(page)
    session = Stored.new(server)
    session.post("lease", node="c", reviewer="colleague")
    visit(page, session, "#review")
    under_review(page)
    press_in_review(page, "s")
    assert len(session.leased()) == 3
    if way == "link":
        page.get_by_role("link", name="All sessions").click()
    else:
        page.close(run_before_unload=True)
    eventually(lambda: session.leased() == ["c"])


def test_a_label_file_with_one_class_asks_for_another(page, server):
    without_webgl(page)
    start(page, server)
    choose(page, "graph-file", "source,target\na,b\nb,c\n")
    choose(page, "label-file", "node,label\na,x\nb,x\n")
    expect(page.locator("#class-advice")).to_contain_text("only the class “x”")
    page.locator("#begin").click()
    expect(page.locator("#alert")).to_contain_text("at least two classes")
    page.locator("#classes").fill("x\ny")
    expect(page.locator("#class-advice")).to_be_hidden()
    page.get_by_label("As history").check()
    page.locator("#begin").click()
    session = Stored.on(page, server)
    assert session.get()["classes"] == ["x", "y"]

    start(page, server)
    facts = f"{session.id[:8]} · {session.get()['events']} events"
    expect(page.locator("#sessions li").first).to_contain_text(facts)


@pytest.mark.parametrize("weight", [1, -1])
def test_a_large_graph_is_drawn_with_the_paths_to_its_reasons(page, server, weight):
    ring = [[f"n{i}", f"n{(i + 1) % 3001}", weight if i == 1502 else 1] for i in range(3001)]
    session = Stored.new(server, ring, ["x", "y", "z"], [["n1504", "y"]], rule="experts")
    visit(page, session)
    find(page, "n1500")
    expect(page.locator("#node .reasons .link")).to_have_text(["n1504"])
    expect(page.locator("#scope")).to_have_text("7 of 3,001 nodes, around n1500")
    eventually(lambda: pixels(page.locator("#drawing"), ORANGE))


def test_a_large_graph_is_drawn_around_the_chosen_node(page, server):
    ring = [[f"n{i}", f"n{(i + 1) % 3001}"] for i in range(3001)]
    visit(page, Stored.new(server, ring, rule="experts", classes=["x", "y", "z"]))
    find(page, "n1500")
    expect(page.locator("#scope")).to_have_text("5 of 3,001 nodes, around n1500")


def test_labels_can_be_added_to_a_session_and_scores_saved(page, server):
    without_webgl(page)
    session = Stored.new(server, labels=[["a", "x"]])
    visit(page, session)
    page.locator("#add-labels").click()
    choose(page, "more-labels", "node,label\nb,x\nc,other\n")
    page.locator("#labels-play").click()
    expect(page.locator("#more-labels .problem")).to_contain_text("the class “other”")

    choose(page, "more-labels", "node,label\na,x\nb,x\n")
    expect(page.locator("#more-labels")).to_contain_text("2 labels in 1 class.")
    page.locator("#labels-play").click()
    expect(page.locator("#played")).to_have_text("2 of 2")
    page.locator("#add-labels").click()
    choose(page, "more-labels", "node,label\nf,y\n")
    page.locator("#labels-history").click()
    expect(page.locator("#known")).to_have_text("3")
    expect(page.locator("#rounds")).to_have_text("1")

    with page.expect_download() as saving:
        held = intercept(page, "scores.csv", page.locator("#download").click)
        expect(page.locator("#download")).to_have_text("Saving…")
        held.continue_()
    expected = server.client.get(f"/v1/sessions/{session.id}/scores.csv").content
    assert saving.value.path().read_bytes() == expected


def test_stored_graphs_and_sessions_can_be_opened_and_deleted(page, server):
    without_webgl(page)
    page.refusals.add(404)
    old = Stored.new(server, [["p", "q"]], name="two nodes")
    start(page, server)
    page.locator("#graphs").get_by_role("button", name="two nodes").click()
    page.keyboard.insert_text("no\nyes")
    page.locator("#begin").press("Enter")
    new = Stored.on(page, server)
    assert (new.get()["graph"], new.get()["classes"]) == (old.get()["graph"], ["no", "yes"])

    page.get_by_role("link", name="All sessions").click()
    page.locator("#sessions li").first.get_by_role("button", name="Delete").click()
    expect(page.locator("#sessions a").first).to_have_attribute("href", f"?session={old.id}")
    page.goto(new.address)
    told = f"There is no session '{new.id}'. It may have been deleted."
    expect(page.locator("#alert-text")).to_have_text(told)


def test_a_failed_round_is_told_in_words_and_can_be_tried_again(page, server):
    without_webgl(page)
    page.refusals.add(500)
    session = Stored.new(server)
    visit(page, session)
    find(page, "a")
    page.route("**/reveal", lambda route: route.fulfill(status=500, body="<h1>Bad</h1>"), times=1)
    page.locator("#node .classes button").first.click()
    expect(page.locator("#alert")).to_contain_text("The server could not do that (status 500).")
    settled(page, "node")
    page.locator("#node .classes button").first.click()
    expect(page.locator("#rounds")).to_have_text("1")
    expect(page.locator("#alert")).to_be_hidden()


def test_a_narrow_window_without_webgl_still_works(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    without_webgl(page)
    long = "n" * 200
    visit(page, Stored.new(server, [[long, "b"]], classes=["c" * 200, "y"], name=long))
    expect(page.locator("#drawing")).to_contain_text("no WebGL")
    find(page, long)
    expect(page.locator(".programs")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_key_is_asked_for_until_it_is_right_and_then_kept(browser, tmp_path):
    with (
        ForkedServer(tmp_path, api_key="open-sesame") as server,
        watched_page(browser, f"{server.url}/") as page,
    ):
        without_webgl(page)
        page.refusals.add(401)
        page.goto(server.url)
        page.locator("#key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#key-refused")).to_be_visible()
        page.locator("#key").fill("open-sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#graphs")).to_contain_text("34 nodes")

        visit(page, Stored.new(server))
        expect(page.locator("#key-dialog")).to_be_hidden()
