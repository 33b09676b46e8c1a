"""No verdict is stored that the reviewer did not mean, and none is lost in silence.

Replies are held back, lost and failed. Where timing matters the page's clock is stopped and moved
by hand, so a slow machine changes nothing.
"""

import signal
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.service.forked import ForkedServer
from tests.service.web.browser import needs_chromium, watched_page
from tests.service.web.pages import (
    Stored,
    find,
    intercept,
    press_in_review,
    settled,
    under_review,
    visit,
    without_webgl,
)

pytestmark = needs_chromium


@pytest.fixture(autouse=True)
def plain(page):
    without_webgl(page)
    page.refusals.update([409, "net::ERR_"])
    page.clock.install(time=0)


def review(page, server, **settings):
    session = Stored.new(server, solver="native", **settings)
    visit(page, session, "#review")
    return session, under_review(page)


def stop_clock(page):
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)


def pressing(page, key):
    return lambda: page.keyboard.press(key)


def run_out(session, node):
    (name,) = (each["reviewer"] for each in session.get("/leases")["items"] if each["node"] == node)
    session.post("lease", node=node, reviewer=name, seconds=1e-4)
    assert node not in session.leased()


def choose(page, panel, text):
    button = page.locator(f"#{panel} .notice").get_by_role("button", name=text)
    expect(button).to_be_visible()
    settled(page, panel)
    button.click()


def test_a_lease_is_renewed_and_a_lost_one_stops_the_keys(page, server):
    session, node = review(page, server)
    renewal = intercept(page, "lease", lambda: page.clock.fast_forward("01:00"))
    run_out(session, node)
    assert renewal.fetch().ok
    (lease,) = session.get("/leases")["items"]
    assert lease["node"] == node
    assert datetime.fromisoformat(lease["expires"]) > datetime.now(UTC) + timedelta(minutes=5)

    def five_minutes_later():
        renewal.fulfill(json=lease)
        page.clock.fast_forward("05:00")

    renewal = intercept(page, "lease", five_minutes_later)
    run_out(session, node)
    session.post("lease", node=node, reviewer="desk-2")
    renewal.continue_()
    expect(page.locator("#review .notice")).to_contain_text("desk-2 is reviewing this node now")
    assert press_in_review(page, "1") == node
    choose(page, "review", "Next node")
    assert under_review(page) != node
    assert session.verdicts() == []


def test_a_verdict_after_the_lease_ran_out_is_a_choice(page, server):
    session, node = review(page, server)

    reveal = intercept(page, "reveal", pressing(page, "1"))
    run_out(session, node)
    session.post("lease", node=node, reviewer="desk-2")
    page.get_by_role("link", name="Explore").click()
    expect(page.locator("#explore")).to_be_visible()
    reveal.continue_()
    expect(page.locator("#alert")).to_contain_text(f"Your verdict on node {node} does not stand")
    page.get_by_role("link", name="Review").click()
    expect(page.locator("#review .notice")).to_contain_text("desk-2 is reviewing this node")
    session.post("reveal", node=node, label="y", reviewer="desk-2")
    choose(page, "review", "Label it x anyway")
    expect(page.locator("#review .notice")).to_contain_text("desk-2 has labelled this node y")
    assert session.labels() == {node: "y"}

    choose(page, "review", "Label it x anyway")
    assert under_review(page) != node
    assert session.labels() == {node: "x"}
    press_in_review(page, "u")
    assert session.labels() == {node: "y"}


def test_a_verdict_stored_as_the_server_dies_is_known_as_ones_own(browser, tmp_path):
    with ForkedServer(tmp_path) as server, watched_page(browser, server.url) as page:
        without_webgl(page)
        page.refusals.add("net::ERR_")
        session, first = review(page, server)
        second = press_in_review(page, "1")
        reveal = intercept(page, "reveal", pressing(page, "1"))
        assert reveal.fetch().ok
        server.kill()
        reveal.abort()
        expect(page.locator("#connection")).to_contain_text("The server did not answer")
        page.keyboard.press("2")
        page.keyboard.press("u")

        server.settings["port"] = urlsplit(server.url).port
        session.client = server.start().client
        assert under_review(page) == second
        expect(page.locator("#review-status")).to_have_text(
            f"Took back the label of node {second}."
        )
        expect(page.locator("#connection")).to_be_hidden()
        assert session.verdicts() == [(first, "x"), (second, "x"), (second, None)]


def test_a_verdict_that_was_stored_though_it_failed_is_ones_own_to_take_back(page, server):
    page.refusals.add(500)
    session, node = review(page, server)
    reveal = intercept(page, "reveal", pressing(page, "1"))
    reveal.fetch()
    reveal.fulfill(status=500)
    expect(page.locator("#alert")).to_contain_text(f"The verdict on node {node} is not confirmed")
    under_review(page)
    assert press_in_review(page, "u") == node
    expect(page.locator("#alert")).to_be_hidden()
    assert session.verdicts() == [(node, "x"), (node, None)]


def test_a_repeated_verdict_does_not_undo_a_colleagues_withdrawal(page, server):
    page.refusals.add(422)
    session, node = review(page, server)
    reveal = intercept(page, "reveal", pressing(page, "1"))
    reveal.fetch()
    session.post("withdraw", node=node, reviewer="desk-2")
    reveal.abort()
    expect(page.locator("#review .notice")).to_contain_text("has withdrawn this node")
    assert session.labels() == {}


def test_undo_leaves_the_same_verdict_of_a_colleague_and_the_node_before(page, server):
    session, first = review(page, server)
    second = press_in_review(page, "1")
    predict = intercept(page, "predict", pressing(page, "1"))
    session.post("reveal", node=second, label="x", reviewer="desk-2", force=True)
    predict.continue_()
    expect(page.locator("#review-status")).to_contain_text("desk-2 had already labelled")
    press_in_review(page, "u")
    assert session.labels() == {first: "x", second: "x"}


@pytest.mark.parametrize("slow", ["reveal", "claim", "node"])
def test_a_slip_is_undone_whichever_reply_is_late(page, server, slow):
    session, node = review(page, server)
    request = intercept(page, slow, pressing(page, "1"))
    for key in "2u21":  # the first and the last would be for a node that is not on show
        page.keyboard.press(key)
    request.continue_()
    following = under_review(page)
    assert session.verdicts() == [(node, "x"), (node, None), (node, "y")]
    assert session.leased() == [following]


def test_a_key_after_an_undo_that_failed_labels_no_other_node(page, server):
    session, first = review(page, server)
    press_in_review(page, "1")
    session.post("reveal", node=first, label="y", replace=True)
    request = intercept(page, "reveal", pressing(page, "u"))
    page.keyboard.press("1")
    request.continue_()
    under_review(page)
    expect(page.locator("#review-status")).to_contain_text("x was not stored")
    assert session.labels() == {first: "y"}


def test_a_second_click_and_a_held_key_act_once(page, server):
    def twice(button, redrawn):
        """Click it, and then whichever verdict's button the redrawn panel has, 300 ms later."""
        button.click()
        expect(redrawn).to_be_visible()
        page.clock.run_for(300)
        redrawn.dispatch_event("click")
        page.clock.run_for(200)

    session, first = review(page, server)
    stop_clock(page)
    classes = page.locator("#under-review .classes button")
    other = page.locator("#under-review").filter(has_not=page.locator("bdi", has_text=first))
    twice(classes.first, other.locator(".classes button").first)
    second = under_review(page)

    page.clock.resume()
    classes.last.focus()
    page.keyboard.down("Enter")
    under_review(page)
    page.keyboard.down("Enter")  # a repeat, as the key was not let go
    page.keyboard.up("Enter")
    under_review(page)
    assert session.verdicts() == [(first, "x"), (second, "y")]

    page.locator("#undo").evaluate("button => { button.click(); button.click(); }")
    assert under_review(page) == second
    assert session.labels() == {first: "x"}

    find(page, first)
    stop_clock(page)
    withdraw = page.get_by_role("button", name="Withdraw label")
    give = page.locator("#node section > .classes button").last
    twice(withdraw, give)
    twice(give, withdraw)
    settled(page, "node")
    assert session.verdicts()[3:] == [(first, None), (first, "y")]


def test_a_key_in_the_drop_down_picks_an_entry(page, server):
    session, _ = review(page, server, classes=["ok", "1st"])
    page.locator("#order").press("1")
    expect(page.locator("#order option:checked")).to_have_text("1st: likely members")
    under_review(page)
    assert session.verdicts() == []


def test_explore_asks_before_it_overwrites_a_colleague(page, server):
    session = Stored.new(server, classes=["x", "y", "z"])
    visit(page, session)
    find(page, "b")
    reveal = intercept(page, "reveal", page.locator("#node .classes button").first.click)
    session.post("reveal", node="b", label="y", reviewer="desk-2")
    reveal.continue_()
    expect(page.locator("#node .notice")).to_contain_text("desk-2 has labelled this node y")
    choose(page, "node", "Keep y")

    page.get_by_text("Correct it").click()
    settled(page, "node")
    reveal = intercept(page, "reveal", page.locator("#node .classes button").first.click)
    session.post("reveal", node="b", label="z", reviewer="desk-2", replace=True)
    reveal.continue_()
    expect(page.locator("#node .notice")).to_contain_text("desk-2 has labelled this node z")
    assert session.labels() == {"b": "z"}
    choose(page, "node", "Label it x anyway")
    expect(page.locator("#known-label .name")).to_have_text("x")
    assert session.verdicts() == [("b", "y"), ("b", "z"), ("b", "x")]


def test_a_frozen_server_shows_and_can_be_tried_again(page, server):
    session, node = review(page, server)
    server.process.send_signal(signal.SIGSTOP)
    try:
        with page.expect_request("**/predict"):
            page.keyboard.press("2")
        page.clock.fast_forward(7000)
        expect(page.locator("#busy")).to_be_visible()
        expect(page.locator("#connection")).to_contain_text("has not answered yet")
        leaving = "dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        assert page.evaluate(leaving) is False
        with page.expect_request("**/predict"):
            page.locator("#retry").click()
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert under_review(page) != node
    expect(page.locator("#connection")).to_be_hidden()
    assert session.verdicts() == [(node, "y")]
    assert page.evaluate(leaving) is True


def test_review_opens_and_skips_only_once_the_server_is_back(page, server):
    page.refusals.update([500, 502])
    session = Stored.new(server, solver="native")
    visit(page, session)
    intercept(page, "claim", page.get_by_role("link", name="Review").click).fulfill(status=500)
    expect(page.locator("#review .notice")).to_contain_text("No node could be fetched")
    choose(page, "review", "Try again")
    node = under_review(page)

    page.route("**/v1/**", lambda route: route.fulfill(status=502))
    page.keyboard.press("s")
    expect(page.locator("#connection")).to_contain_text("keeps trying")
    expect(page.locator("#review-status")).to_have_text(f"Skipping node {node}…")
    page.unroute("**/v1/**")
    assert {node, under_review(page)} == set(session.leased())
    expect(page.locator("#review-status")).to_have_text(f"Skipped node {node}.")
    expect(page.locator("#alert")).to_be_hidden()


def test_skips_the_order_and_the_node_outlast_a_search_and_a_reload(page, server):
    session, skipped = review(page, server, edges=[["a", "b"], ["b", "c"]])
    press_in_review(page, "s")
    page.locator("#order").select_option(label="y: likely members")
    node = under_review(page)
    find(page, skipped)
    page.reload()
    expect(page.locator("#node bdi")).to_have_text(skipped)
    page.get_by_role("link", name="Review").click()
    assert under_review(page) == node != skipped
    page.reload()
    assert under_review(page) == node
    expect(page.locator("#order option:checked")).to_have_text("y: likely members")

    (last,) = {"a", "b", "c"} - {skipped, node}
    session.post("lease", node=last, reviewer="desk-2")
    page.keyboard.press("1")
    expect(page.locator("#review .notice")).to_contain_text("The queue is empty")
    session.post("release", node=last)
    page.clock.fast_forward(5000)
    expect(page.locator("#under-review bdi")).to_have_text(last)
    under_review(page)
    page.keyboard.press("1")
    choose(page, "review", "Go back to 1 skipped node")
    assert under_review(page) == skipped


def test_an_ignored_key_is_told_and_undo_never_reaches_past_it(page, server):
    session, first = review(page, server)
    stop_clock(page)
    page.keyboard.press("1")
    expect(page.locator("#under-review bdi")).not_to_have_text(first)
    second = page.locator("#under-review bdi").inner_text()
    page.keyboard.press("1")
    expect(page.locator("#ignored")).to_contain_text("“x” was ignored")
    for key in "u2":
        page.keyboard.press(key)
    page.clock.resume()
    third = under_review(page)
    assert session.verdicts() == [(first, "x"), (second, "y")]

    request = intercept(page, "reveal", pressing(page, "1"))
    for key in "us":
        page.keyboard.press(key)
    request.continue_()
    assert under_review(page) != third
    expect(page.locator("#review-status")).to_have_text(f"Skipped node {third}.")

    request = intercept(page, "release", pressing(page, "u"))
    for key in "u1":
        page.keyboard.press(key)
    request.continue_()
    assert under_review(page) == second
    expect(page.locator("#ignored")).to_contain_text("“x” was ignored")
    assert session.labels() == {first: "x"}


def test_a_tap_brings_the_next_node_into_sight_and_leaves_no_button_for_space(page, server):
    page.set_viewport_size({"width": 390, "height": 600})
    session, first = review(page, server, classes=[f"A long class, kind {i}" for i in range(20)])
    page.locator("#under-review .classes button").last.click()
    second = under_review(page)
    expect(page.locator("#under-review bdi")).to_be_in_viewport()
    assert press_in_review(page, "Space") == second
    page.locator("#skip").click()
    third = under_review(page)
    assert press_in_review(page, "Space") == third
    assert list(session.labels()) == [first]


def test_corrections_show_in_the_rounds_and_are_put_down_to_their_author(page, server):
    session, first = review(page, server)
    second = press_in_review(page, "1")
    press_in_review(page, "1")
    find(page, second)
    page.get_by_text("Correct it").click()
    page.locator("#node .classes button").last.click()
    expect(page.locator("#known-label .name")).to_have_text("y")

    page.locator("#search").fill(f"{first} ")
    page.keyboard.press("Enter")
    expect(page.locator("#node bdi")).to_have_text(first)
    page.go_back()
    expect(page.locator("#node bdi")).to_have_text(second)

    page.keyboard.press("Escape")
    outcome = page.locator("#feed .share").last
    before = outcome.inner_text()
    session.post("reveal", node=first, label="y", replace=True)
    page.clock.fast_forward(10_000)
    expect(outcome).to_have_text("wrong" if before == "right" else "right")

    for name, message in [(" ", "Give the class a name"), ("x", "has the class “x” already")]:
        page.locator("#add-class").click()
        page.locator("#name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#name-form .problem")).to_contain_text(message)
        page.keyboard.press("Escape")

    page.get_by_role("link", name="Review").click()
    under_review(page)
    press_in_review(page, "u")
    expect(page.locator("#review-status")).to_contain_text(f"You have labelled node {second} y")
