"""`cutwise check` and `cutwise checked`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cutwise_service.cli.options import (
    LABELS_PREFIX,
    GraphFlags,
    GraphPath,
    Json,
    LabelFileFlags,
    LabelFlags,
    LabelsPath,
)
from cutwise_service.cli.terminal import (
    check_output,
    errors_in_words,
    fail,
    print_json,
    printable,
    progress_bar,
    tell,
)

_SUFFIX = ".check.json"


def check(
    graph: GraphPath,
    labels: LabelsPath = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The CSV file to be filled in.")
    ] = Path("sample.csv"),
    size: Annotated[int, typer.Option(metavar="N", help="How many nodes to label.")] = 500,
    error: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Accept as many answers as can be with at most this share wrong, such as 0.05.",
            show_default="measure all answers",
        ),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="CLASS",
            help="Check only the nodes that are likely to be this class, for its precision.",
        ),
    ] = None,
    confidence: Annotated[float, typer.Option(help="The chance that the result holds.")] = 0.95,
    seed: Annotated[
        int | None, typer.Option(help="Makes the sample repeat.", show_default="random")
    ] = None,
    *,
    reading: GraphFlags,
    labelling: LabelFlags,
) -> None:
    """Freeze the answer for each unlabelled node, and write a random sample for you to label."""
    from cutwise import Session
    from cutwise.readers import match_class
    from cutwise.session import checked_terms, write_check, write_sample
    from cutwise.values import counted, shown
    from cutwise_service.cli.loading import load_labelled

    check_output(output, graph, labels, reading.attributes)
    frozen = output.with_suffix(_SUFFIX)
    for path in (output, frozen):
        if path.exists():
            fail(f"{path} exists, and may be part of a check under way. Delete it, or use -o.")
    with errors_in_words():  # before the files, which may take long
        checked_terms(size, error, confidence)
    file, known = load_labelled(graph, labels, reading, labelling, seed=0, lists=True)
    with errors_in_words(), progress_bar() as show:
        label = None if label is None else match_class(label, known.classes)
        session = Session(file.graph, **known.settings, seed=seed)
        show("Learning the labels", 0, 1)
        session.reveal_many(known.rows)
        drawn = session.check(size, error, confidence, label=label)
    with errors_in_words(output):
        write_check(frozen, session, drawn.id)
        write_sample(output, drawn.sample)
    words = (
        f"Drew {len(drawn.sample):,} of {counted(drawn.nodes, 'answer')}, which {frozen} keeps. "
        f"Give each row of {output} one of the labels {', '.join(map(shown, known.classes))}, "
        f"and then run: cutwise checked {output}"
    )
    typer.echo(printable(words), err=True)


def checked(
    verdicts: Annotated[Path, typer.Argument(metavar="VERDICTS", help="The sample, filled in.")],
    frozen: Annotated[
        Path | None,
        typer.Option(
            "--check",
            metavar="FILE",
            help="The frozen answers.",
            show_default=f"the {_SUFFIX} file beside VERDICTS",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the accepted answers as CSV."),
    ] = None,
    as_json: Json = False,
    *,
    reading: LabelFileFlags,
) -> None:
    """Read a check's verdicts, and tell how many answers are wrong and which may be accepted."""
    from cutwise.session import CheckFile, write_accepted
    from cutwise_service.cli.summary import print_check

    if not verdicts.is_file():
        fail(f"{verdicts} is no file. Name the sample that `cutwise check` wrote.")
    frozen = frozen or verdicts.with_suffix(_SUFFIX)
    if not frozen.is_file():
        fail(f"{frozen} is missing. Name the {_SUFFIX} file of this sample with --check.")
    check_output(output, verdicts, frozen)
    with errors_in_words(frozen):
        stored = CheckFile(frozen)
    with errors_in_words(verdicts, LABELS_PREFIX):
        found, notes = stored.verdicts(verdicts, **reading.options())
    tell(notes)
    result = found.result()
    if as_json:
        print_json({**asdict(result), "notes": [*notes, *result.notes]})
    else:
        print_check(result)
    if output:
        with errors_in_words(output):
            write_accepted(output, found.accepted())
