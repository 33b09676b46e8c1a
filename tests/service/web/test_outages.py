"""Every failure shows, behind a real proxy that answers 502 and when the database goes away."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.service.forked import ForkedServer
from tests.service.web.browser import needs_chromium, watched_page
from tests.service.web.pages import (
    Stored,
    choose,
    eventually,
    start,
    under_review,
    visit,
    without_webgl,
)
from tests.service.web.proxy import proxy_to

pytestmark = needs_chromium


@contextmanager
def away(postgres, database):
    user = urlsplit(database).username
    postgres.execute(f"ALTER USER {user} NOLOGIN")
    postgres.execute(
        f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = '{user}'"
    )
    try:
        yield
    finally:
        postgres.execute(f"ALTER USER {user} LOGIN")


def run_until(page, look):
    """Move the page's clock through its pauses between tries."""
    return eventually(lambda: page.clock.fast_forward(2000) or look())


def test_lost_replies_make_one_session_and_their_messages_stay_in_sight(browser, server):
    def sessions():
        return [each["id"] for each in server.client.get("/v1/sessions").json()["items"]]

    with proxy_to(server) as proxy, watched_page(browser, proxy.url) as page:
        without_webgl(page)
        page.refusals.add(502)
        start(page, proxy)
        choose(page, "graph-file", "source,target\na,b\nb,c\nc,d\nd,e\n")
        choose(page, "label-file", "node,label\na,x\ne,y\n")
        page.get_by_label("As history").check()
        expect(page.locator("#classes")).to_have_value("x\ny")

        proxy.losing = {("POST", "upload")}
        with page.expect_response("**/v1/graphs?*"):
            page.locator("#begin").click()
        page.wait_for_timeout(100)
        assert page.locator("#alert").is_visible()
        assert sessions() == []

        proxy.losing = {("POST", "sessions")}
        page.locator("#begin").click()
        expect(page.locator("#connection")).to_contain_text("status 502")
        proxy.losing = set()
        session = Stored.on(page, server)
        assert (sessions(), session.labels()) == ([session.id], {"a": "x", "e": "y"})

        (node,) = session.post("checks", size=1)["sample"]
        session.post("reveal", node=node, label="x")
        page.reload()
        expect(page.locator("#known")).to_have_text("3")
        page.locator("#open-checks").click()
        proxy.losing = {("GET", "accepted.csv"), ("POST", "checks")}
        page.get_by_role("button", name="Save accepted answers").click()
        expect(page.locator("#alert")).to_contain_text("status 502")
        page.locator("#dismiss").click()  # which a dialog over it would not let through

        page.get_by_text("New check").click()
        page.get_by_role("button", name="Draw the sample").click()
        expect(page.locator("#checks h3")).to_have_count(2)
        expect(page.locator("#check-form .problem")).to_be_visible()


def test_a_lease_and_the_figures_recover_with_the_database(browser, postgres, tmp_path):
    database = postgres.new_schema()
    with (
        ForkedServer(tmp_path, database=database) as server,
        watched_page(browser, server.url) as page,
    ):
        without_webgl(page)
        page.refusals.add(503)
        page.clock.install(time=0)
        session = Stored.new(server, solver="native")
        visit(page, session, "#review")
        node = under_review(page)

        def leased_for_long():
            later = datetime.now(UTC) + timedelta(minutes=5)
            leases = session.get("/leases")["items"]
            return any(datetime.fromisoformat(each["expires"]) > later for each in leases)

        refused = []
        page.on("response", lambda reply: reply.url.endswith("/lease") and refused.append(reply))
        with away(postgres, database):
            page.clock.fast_forward(25_000)
            eventually(lambda: page.wait_for_timeout(1) or len(refused) >= 4)  # all its tries
        eventually(leased_for_long)
        assert (under_review(page), page.locator("#alert").is_visible()) == (node, False)

        held = []
        page.route("**/regret", lambda route: held.append(route), times=1)
        session.post("labels", labels=[["a" if node != "a" else "b", "x"]])
        run_until(page, lambda: held)
        with away(postgres, database):
            held[0].continue_()
            run_until(page, page.locator("#alert").is_visible)
        run_until(page, lambda: page.locator("#known").inner_text() == "1")
        expect(page.locator("#alert")).to_be_hidden()
