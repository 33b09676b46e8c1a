"""What the OpenAPI document says beyond the routes: the address, the errors and the key."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from cutwise_service.http.blinding import NULLED
from cutwise_service.http.problems import MEDIA_TYPE, Problem

DESCRIPTION = """
Online node classification with a regret guarantee: predict a node, reveal its label, and go on.

Every example can be run as it stands. On this page, `my-session`, `my-records` and `my-graph` stand
for the newest session, session on records and graph that the page has made; if there is none, it
makes one first.
"""

_PROBLEM = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
_NULL = {"type": "null"}
_ERRORS = {
    "4XX": {"description": "The request was refused, and nothing has changed.", **_PROBLEM},
    "503": {"description": "The database is away, or the server is at a limit.", **_PROBLEM},
}


def install(app: FastAPI, needs_key: Callable[[], bool]) -> None:
    generate = app.openapi

    def complete() -> dict[str, Any]:
        document, has_key = generate(), needs_key()
        # Relative to the document. The default is the host's root, outside of a proxy's prefix.
        document["servers"] = [{"url": "."}]
        components = document["components"]
        for unused in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(unused, None)
        problem = TypeAdapter(Problem).json_schema(ref_template="#/components/schemas/{model}")
        components["schemas"] |= problem.pop("$defs") | {"Problem": problem}
        for name, schema in components["schemas"].items():
            schema["title"] = name  # generators name classes by it, and pages would share one
        _describe_tuples_as_lists(components["schemas"])
        _allow_null_where_withheld(components["schemas"])
        if has_key:
            components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["responses"].pop("422", None)
                operation["responses"].update(_ERRORS)
                if has_key and path != "/healthz":
                    operation["security"] = [{"key": []}]
        return document

    app.openapi = complete  # type: ignore[method-assign]


def _allow_null_where_withheld(schemas: dict[str, Any]) -> None:
    for kind, names in NULLED.items():
        fields = schemas[kind.__name__]["properties"]
        for name in names:
            if _NULL not in fields[name].get("anyOf", ()):
                fields[name] = {"anyOf": [fields[name], _NULL]}


def _describe_tuples_as_lists(part: Any) -> None:
    """Not every tool reads `prefixItems` in a reply: Schemathesis, for one, does not."""
    if not isinstance(part, dict):
        return
    if "prefixItems" in part and part["minItems"] == part["maxItems"]:
        cells = part.pop("prefixItems")
        kinds = [cell for place, cell in enumerate(cells) if cell not in cells[:place]]
        part["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    for inner in part.values():
        _describe_tuples_as_lists(inner)
