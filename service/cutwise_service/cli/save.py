"""`cutwise save`."""

from pathlib import Path
from typing import Annotated

import typer

from cutwise.options import TIME_OPTIONS
from cutwise_service.cli.options import GraphFlags, GraphPath, TimeFlags
from cutwise_service.cli.terminal import check_output, errors_in_words, printable, tell

SavedPath = Annotated[Path, typer.Argument(metavar="SAVED", help="The file to write.")]


def save(
    path: GraphPath,
    saved: SavedPath,
    time: Annotated[str | None, typer.Option(help=TIME_OPTIONS["time"].help)] = None,
    dates: Annotated[str | None, typer.Option(help=TIME_OPTIONS["dates"].help)] = None,
    *,
    reading: GraphFlags,
) -> None:
    """Load a graph, and write it to a file that any command opens at once as its GRAPH."""
    from cutwise.values import counted
    from cutwise_service.cli.loading import load_graph

    check_output(saved, path, reading.attributes)
    graph = load_graph(path, reading, TimeFlags(time, dates=dates)).graph
    tell(graph.notes)
    with errors_in_words(saved):
        graph.save(saved)
    counts = f"{counted(len(graph), 'node')} and {counted(graph.edges, 'edge')}"
    typer.echo(f"Saved {counts} to {printable(str(saved))}.")
