"""`cutwise predict`."""

import io
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cutwise_service.cli.options import GraphFlags, GraphPath, LabelFlags, LabelsPath
from cutwise_service.cli.terminal import check_output, errors_in_words, progress_bar


def predict(
    graph: GraphPath,
    labels: LabelsPath = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A CSV or .parquet file.", show_default="standard output"
        ),
    ] = None,
    *,
    reading: GraphFlags,
    labelling: LabelFlags,
) -> None:
    """Write every unlabelled node with its likeliest class, probabilities and evidence."""
    from cutwise import Session
    from cutwise.values import counted
    from cutwise_service.cli.loading import load_labelled

    output = None if output == Path("-") else output
    check_output(output, graph, labels, reading.attributes)
    file, known = load_labelled(graph, labels, reading, labelling, seed=0, lists=True)
    with errors_in_words(), progress_bar() as show:
        session = Session(file.graph, **known.settings)
        show("Learning the labels", 0, 1)
        session.reveal_many(known.rows)
    if output is None and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    # A bar would be drawn across rows that go to the terminal.
    with errors_in_words(output), progress_bar(bool(output) or not sys.stdout.isatty()) as show:
        session.write_scores(output or sys.stdout, partial(show, "Scoring"))
    scored = counted(len(session.scoring().nodes), "unlabelled node")
    typer.echo(f"Scored {scored} from {counted(len(known.rows), 'label')}.", err=True)
