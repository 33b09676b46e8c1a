"""Sessions to show, and the steps that a user takes on the page."""

import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.service.web.browser import PATIENCE_MILLISECONDS

PATH = [["a", "b"], ["b", "c"], ["c", "d"], ["d", "e"], ["e", "f"]]


class Stored:
    """A session as the API has it."""

    def __init__(self, server, id):
        self.client, self.id = server.client, id
        self.address = f"{server.url}/?session={id}"

    @classmethod
    def new(cls, server, edges=PATH, classes=("x", "y"), labels=(), name=None, **settings):
        graph = server.client.post("/v1/graphs", json={"edges": edges, "name": name}).json()
        body = {"graph": graph["id"], "classes": classes, "seed": 1, **settings}
        session = cls(server, server.client.post("/v1/sessions", json=body).json()["id"])
        if labels:
            session.post("labels", labels=labels)
        return session

    @classmethod
    def on(cls, page, server):
        page.wait_for_url(re.compile("session="))
        return cls(server, parse_qs(urlsplit(page.url).query)["session"][0])

    def get(self, path=""):
        return self.client.get(f"/v1/sessions/{self.id}{path}").raise_for_status().json()

    def post(self, path, **body):
        reply = self.client.post(f"/v1/sessions/{self.id}/{path}", json=body)
        return reply.raise_for_status().json()

    def labels(self):
        return {row["node"]: row["label"] for row in self.get("/labels")["items"]}

    def verdicts(self):
        """Every label, correction and withdrawal in the log, as (node, label)."""
        events = self.get("/events?limit=1000")["items"]
        return [(e["node"], e["label"]) for e in events if e["type"] in ("label", "correction")]

    def leased(self):
        return [lease["node"] for lease in self.get("/leases")["items"]]


def eventually(look):
    """The first true result of `look`, for what no locator can wait on."""
    deadline = time.monotonic() + PATIENCE_MILLISECONDS / 1000
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def percentages(probabilities, classes):
    shares = [probabilities[name] for name in classes]
    return ["<1%" if p < 0.01 else ">99%" if p > 0.99 else f"{p:.0%}" for p in shares]


def choose(page, field, text, name="file.csv"):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.locator(f"#{field} .drop input").set_input_files(file)


def drop(page, field, text):
    """With no `field`, the file lands beside them all."""
    make = (
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'f.csv')); return d }"
    )
    transfer = page.evaluate_handle(make, text)
    page.locator(f"#{field} .drop" if field else "body").dispatch_event(
        "drop", {"dataTransfer": transfer}
    )


def without_webgl(page):
    """Drawing in software is most of a test's cost, so those about other things do without."""
    page.add_init_script(
        """const real = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
          return kind.includes("webgl") ? null : real.call(this, kind, ...rest);
        };"""
    )


def start(page, server):
    page.goto(f"{server.url}/")
    expect(page.locator("#start")).to_be_visible()


def visit(page, session, mode=""):
    page.goto(session.address + mode)
    expect(page.locator("#rounds")).to_have_text(re.compile(r"\d"))


def find(page, node):
    page.keyboard.press("/")
    page.keyboard.insert_text(node)
    page.keyboard.press("Enter")
    expect(page.locator("#node bdi")).to_have_text(node)
    settled(page, "node")


def settled(page, panel):
    """Wait until the panel takes presses. `expect` would look too seldom, and waste the time."""
    eventually(lambda: page.locator(f"#{panel}").get_attribute("aria-busy") == "false")


def under_review(page):
    settled(page, "review")
    return page.locator("#under-review bdi").inner_text()


def tab_to(page, target):
    for _ in range(30):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def intercept(page, name, provoke):
    """The next request to this route, kept from the server."""
    caught = []
    page.route(f"**/{name}", lambda route: caught.append(route), times=1)
    provoke()
    # Playwright calls a handler only while it is itself being called.
    return eventually(lambda: page.wait_for_timeout(1) or caught)[0]


def press_in_review(page, key):
    page.keyboard.press(key)
    return under_review(page)


def graphs_named(server, name):
    graphs = server.client.get("/v1/graphs", params={"limit": 1000}).json()["items"]
    return [graph["id"] for graph in graphs if graph["name"] == name]
