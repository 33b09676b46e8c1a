"""`cutwise inspect`."""

import json

import typer

from cutwise_service.cli.options import GraphFlags, GraphPath, Json


def inspect(path: GraphPath, reading: GraphFlags, as_json: Json = False) -> None:
    """Load a graph, and print its counts and what was done to it on the way."""
    from cutwise_service.cli.loading import load_graph
    from cutwise_service.cli.terminal import printable

    file = load_graph(path, reading)
    graph = file.graph
    counts = {"nodes": len(graph), "edges": graph.edges, "components": graph.components}
    if as_json:
        facts = {"name": path.name, **counts, "signed": graph.signed, "notes": graph.notes}
        typer.echo(json.dumps({**facts, "attributes": list(file.attributes)}, indent=2))
        return
    lines = [("name", path.name), *((name, f"{count:,}") for name, count in counts.items())]
    lines.append(("signed", "yes" if graph.signed else "no"))
    lines.append(("first ids", ", ".join(map(repr, graph.nodes[:5]))))
    if file.attributes:
        lines.append(("attributes", ", ".join(file.attributes)))
    lines += [("note", note) for note in graph.notes]
    for name, value in lines:
        typer.echo(f"{name:<12}{printable(value)}")
