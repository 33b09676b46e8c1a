"""`cutwise backtest`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cutwise_service.cli.options import Json, LayoutFlags, RecordSettingFlags, Report, TableFlags
from cutwise_service.cli.terminal import (
    check_output,
    errors_in_words,
    fail,
    print_json,
    progress_bar,
    tell,
    write_report,
)


def backtest(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A table with a row for each payment, review or so."),
    ],
    positive: Annotated[
        str, typer.Option(metavar="CLASS", help="The class to find. All others are merged.")
    ],
    as_json: Json = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write each scored row's chances, as CSV or .parquet."),
    ] = None,
    report: Report = None,
    *,
    layout: LayoutFlags,
    flags: RecordSettingFlags,
    reading: TableFlags,
) -> None:
    """Replay a table of records in order of time, with labels that come late.

    The first half of the rows is history. Each later row is scored as it comes.
    """
    from cutwise import replay
    from cutwise_service.cli.loading import class_settings
    from cutwise_service.cli.summary import print_backtest
    from cutwise_service.web.backtest import backtest_facts, render_backtest

    if Path("-") in (output, report):
        fail("Standard output has the figures. Give --output and --report the name of a file.")
    check_output(output, file)
    check_output(report, file)
    if output and report and output.resolve() == report.resolve():
        fail("--output and --report name one file. Give each its own.")
    settings = asdict(flags) | class_settings(flags)
    del settings["no_rare"]
    with errors_in_words(file), progress_bar() as show:
        result = replay.backtest(
            file,
            positive=positive,
            on_progress=show,
            on_note=lambda note: tell([note]),
            **asdict(layout),
            **settings,
            **asdict(reading),
        )
    if as_json:
        print_json(result.as_dict())
    else:
        print_backtest(result)
    if output:
        with errors_in_words(output):
            result.write_scores(output)
    if report:
        facts = backtest_facts(file.name, layout.links, layout.label_time, layout.delay)
        write_report(report, render_backtest(file.name, result, facts))
