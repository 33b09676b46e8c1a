"""The page and the explorer behind a proxy that serves them under a path of its own."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.service.forked import ForkedServer
from tests.service.web.browser import needs_chromium, watched_page
from tests.service.web.proxy import proxy_to

pytestmark = needs_chromium

KEY = "right-key"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A proxy that drops the first two parts of a path, such as /tools/cutwise."""
    with (
        ForkedServer(tmp_path_factory.mktemp("prefix"), api_key=KEY) as server,
        proxy_to(server, depth=2) as proxy,
    ):
        yield proxy.url


def test_the_explorer_keeps_its_requests_and_the_key_under_the_prefix(browser, host):
    home = f"{host}/tools/cutwise/"
    with watched_page(browser, home) as page:
        page.goto(f"{home}docs")
        page.get_by_role("button", name="Authorize").click()
        page.locator(".modal-ux input").fill(KEY)
        page.locator(".modal-ux .authorize").click()
        page.locator(".modal-ux .btn-done").click()
        route = page.locator("#operations-Rounds-predict")
        route.locator(".opblock-summary-control").click()
        with page.expect_response("**/predict") as answered:
            route.get_by_role("button", name="Execute").click()
        assert answered.value.url.startswith(f"{home}v1/sessions/")
        assert answered.value.status == 200
        (server,) = page.request.get(f"{home}openapi.json").json()["servers"]
        assert urljoin(f"{home}openapi.json", server["url"]) == home


def test_the_page_keeps_its_requests_and_the_key_under_the_prefix(browser, host):
    home = f"{host}/tools/cutwise/"
    with watched_page(browser, f"{host}/tools/") as page:
        page.refusals.add(401)
        requests = []
        page.on("request", lambda request: requests.append(request))
        page.goto(home)
        page.locator("#key").fill(KEY)
        page.locator("#key").press("Enter")
        page.get_by_role("button", name="Play the karate club").click()
        page.wait_for_url(f"{home}?session=*")
        expect(page.locator("canvas").first).to_be_attached()

        page.goto(f"{host}/tools/another/")
        expect(page.locator("#key")).to_be_visible()
        keyed = {request.url for request in requests if "authorization" in request.headers}
        assert {url[: len(home)] for url in keyed} == {home}
