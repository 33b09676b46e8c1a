"""/docs: Swagger UI on the OpenAPI document, with nothing loaded from another host."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_ASSETS = Path(__file__).with_name("assets")
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


def install(app: FastAPI) -> None:
    @app.get("/docs", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_ASSETS / "index.html", headers={"Content-Security-Policy": _POLICY})

    app.mount("/docs", StaticFiles(directory=_ASSETS))
