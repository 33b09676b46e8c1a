"""The web page and the HTML report. Only the page needs FastAPI, so it is imported on use."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

ASSETS = Path(__file__).parent / "assets"


def install(app: FastAPI) -> None:
    """Serve the page at `/` and its files under `/assets`, outside the OpenAPI schema."""
    from cutwise_service.web.page import PageFiles, index

    app.add_api_route("/", index, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/assets", PageFiles(directory=ASSETS), name="assets")
