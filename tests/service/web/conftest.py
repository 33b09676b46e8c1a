import pytest

from tests.service.forked import ForkedServer
from tests.service.web.browser import chromium, watched_page


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # Tests compare the page with what they ask themselves, so no fit may take over in between.
    with ForkedServer(tmp_path_factory.mktemp("page"), wait_for_fits=True) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    with watched_page(browser, f"{server.url}/") as page:
        yield page
