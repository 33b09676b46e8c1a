"""`cutwise inspect`."""

import json
from dataclasses import asdict

import typer

from cutwise_service.cli.options import GraphFlags, GraphPath, Json


def inspect(path: GraphPath, reading: GraphFlags, as_json: Json = False) -> None:
    """Load a graph, and print its counts, its first edges and what was done to it on the way."""
    from cutwise.graph import graph_facts
    from cutwise.values import counted
    from cutwise_service.cli.loading import load_graph
    from cutwise_service.cli.terminal import printable

    file = load_graph(path, reading)
    graph, facts = file.graph, graph_facts(file.graph)
    if as_json:
        del facts["id"]
        facts = {"name": path.name, **facts, "attributes": list(file.attributes)}
        facts["first_edges"] = file.first_edges
        typer.echo(json.dumps(facts, indent=2, default=asdict))
        return
    lines = [("name", path.name)]
    lines += [(name, f"{facts[name]:,}") for name in ("nodes", "edges", "components")]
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
    lines += [("note", note) for note in graph.notes]
    for name, value in lines:
        typer.echo(f"{name:<12}{printable(value)}")
