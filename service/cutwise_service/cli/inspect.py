"""`cutwise inspect`."""

import shlex
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cutwise.options import RECORD_OPTIONS
from cutwise_service.cli.options import GraphFlags, Json
from cutwise_service.cli.terminal import errors_in_words, print_json, printable, progress_bar

if TYPE_CHECKING:
    from cutwise.readers import GraphFile, Suggestion

_Lines = list[tuple[str, str]]


def inspect(
    path: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="An edge table, a graph file or a table of records."),
    ],
    reading: GraphFlags,
    as_json: Json = False,
) -> None:
    """Load a graph, and print its counts, its first edges and what was done to it on the way.

    For a table of records, suggest its links and a backtest.
    """
    from cutwise.errors import InvalidInput
    from cutwise.readers import read_graph, suggest_layout

    defaults = asdict(GraphFlags())
    given = {name: value for name, value in asdict(reading).items() if value != defaults[name]}
    suggestion = None
    # A flag for edges says that the file holds edges, and a pipe can be read only once.
    if given.keys() <= RECORD_OPTIONS.keys() and (path.is_file() or path.is_dir()):
        with suppress(InvalidInput):
            suggestion = suggest_layout(path, **given)
    facts: dict[str, Any] = {"name": path.name}
    lines, file = [("name", path.name)], None
    with errors_in_words(path), progress_bar() as show:
        try:
            file = read_graph(path, progress=show, **asdict(reading))
        except InvalidInput as error:
            if not suggestion:
                raise
            # To be asked for the two ends of an edge, or if the header is one, would only confuse.
            helps = {"source", "header"}.isdisjoint(error.options)
            facts["notes"] = [f"Not read as edges: {error}"] * helps
    if file:
        lines += _describe_graph(file, facts)
    elif suggestion:
        lines += _describe_records(suggestion) + [("note", note) for note in facts["notes"]]
    if suggestion:
        command = _backtest(path, suggestion, given)
        facts["records"] = _layout(suggestion) | {"command": command}
        lines.append(("as records" if file else "try", command))
    if as_json:
        print_json(facts)
        return
    for name, value in lines:
        typer.echo(f"{name:<12}{printable(value)}")


def _describe_graph(file: "GraphFile", facts: dict[str, Any]) -> _Lines:
    """The lines to print. `facts` gains the same for JSON."""
    from cutwise.graph import graph_facts
    from cutwise.values import counted

    graph = file.graph
    facts |= graph_facts(graph)
    facts |= {"attributes": list(file.attributes), "first_edges": file.first_edges}
    del facts["id"]
    lines = [(name, f"{facts[name]:,}") for name in ("nodes", "edges", "components")]
    lines.append(("signed", "yes" if graph.signed else "no"))
    lines.append(("first ids", ", ".join(map(repr, graph.ids[:5]))))
    lines += [("edge", f"{u!r} - {v!r}, weight {w:g}") for u, v, w in file.first_edges]
    if file.attributes:
        lines.append(("attributes", ", ".join(file.attributes)))
    for column in facts["columns"]:
        missing = f"; {column.missing:,} missing" if column.missing else ""
        lines.append(
            ("column", f"{column.name}: {column.kind or 'left out'}, {column.about}{missing}")
        )
    lines += [
        ("relation", f"{name}: {counted(n, 'edge')}") for name, n in facts["relations"].items()
    ]
    return lines + [("note", note) for note in graph.notes]


def _layout(suggestion: "Suggestion") -> dict[str, Any]:
    """By the names of the flags of `cutwise backtest`."""
    names = ("links", "time", "id", "label", "label_time")
    layout = {name: getattr(suggestion.layout, name) for name in names}
    return layout | {"positive": suggestion.positive}


def _links(suggestion: "Suggestion") -> list[str]:
    links = suggestion.layout.links.items()
    return [column if kind == column else f"{column}={kind}" for column, kind in links]


def _describe_records(suggestion: "Suggestion") -> _Lines:
    found = _layout(suggestion) | {"links": ", ".join(_links(suggestion))}
    lines = [("records", "This looks like a table of records. Check these guesses.")]
    lines += [(name.replace("_", " "), value) for name, value in found.items() if value]
    if not found["label"]:
        lines.append(("note", "No column looks like labels. Put yours for COLUMN and CLASS."))
    if not found["label_time"]:
        lines.append(("note", "Set --delay to how long after its record a label becomes known."))
    return lines


def _backtest(path: Path, suggestion: "Suggestion", reading: dict[str, Any]) -> str:
    """The command for a POSIX shell."""
    layout = suggestion.layout
    flags: list[tuple[str, Any]] = [("time", layout.time)]
    flags += [("link", link) for link in _links(suggestion)]
    flags += [("id", layout.id), ("label", layout.label or "COLUMN")]
    flags += [("positive", suggestion.positive or "CLASS"), ("label-time", layout.label_time)]
    flags += [] if layout.label_time else [("delay", "7d" if suggestion.dated else "1")]
    words = ["cutwise", "backtest", "./" * str(path).startswith("-") + str(path)]
    for name, value in [*flags, *reading.items()]:
        if isinstance(value, bool):
            words.append(f"--{name}" if value else f"--no-{name}")
        elif value is not None:
            words += [f"--{name}", value]
    return shlex.join(words)
