"""Chromium for the tests of the page and the report. Without it they are skipped."""

import re
import shutil
from base64 import b64encode
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MILLISECONDS = 120_000

needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="needs `chromium` on PATH")

_FIND_COLOUR = """async ([png, colour]) => {
  const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, image.width, image.height);
  const found = [];
  for (let at = 0; at < data.length / 4; at++) {
    if (colour.every((value, i) => Math.abs(data[4 * at + i] - value) <= 2)) {
      found.push([at % image.width, Math.floor(at / image.width)]);
    }
  }
  return found;
}"""


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        # WebGL in software, for machines with no graphics card.
        flags = ["--enable-unsafe-swiftshader"]
        with playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
            yield browser


@contextmanager
def watched_page(browser, home):
    """A page that must log no error, open no alert and request nothing outside `home`.

    Chromium logs each refused request, so a test adds the statuses or network errors that it
    provokes to `page.refusals`.
    """
    faults = []

    def on_console(message):
        provoked = any(str(refusal) in message.text for refusal in page.refusals)
        if message.type == "error" and not provoked:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith((home, "data:", "blob:")):
            faults.append(f"requested {request.url}")

    def on_dialog(dialog):
        if dialog.type != "confirm":
            faults.append(f"opened a dialog: {dialog.message}")
        dialog.accept()

    with browser.new_context(viewport={"width": 1100, "height": 720}) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.on("request", on_request)
        # Chromium begins to intercept a moment after the first route is set, and a request in that
        # moment gets past it. With this one in place from the start, a test's routes hold at once.
        context.route(re.compile(f"^(?!{re.escape(home)})"), lambda route: route.abort())
        page = context.new_page()
        page.refusals = set()
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: faults.append(str(error)))
        yield page
    assert faults == []


def pixels(locator, colour):
    """The places in an element, as it is on the screen, that have this (r, g, b) colour."""
    png = b64encode(locator.screenshot()).decode()
    return locator.page.evaluate(_FIND_COLOUR, [png, list(colour)])
