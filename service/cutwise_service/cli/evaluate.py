"""`cutwise evaluate`."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cutwise_service.cli.options import (
    GraphFlags,
    GraphPath,
    Json,
    LabelFlags,
    LabelsPath,
    Report,
    SettingFlags,
    TimeFlags,
)
from cutwise_service.cli.terminal import (
    check_output,
    errors_in_words,
    fail,
    print_json,
    progress_bar,
    write_report,
)

if TYPE_CHECKING:
    from cutwise.graph import Graph
    from cutwise.replay import Simulation

_ORDERED = {("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes")}
_loop = partial(
    typer.Option, rich_help_panel="The queue, in place of the labels' order", show_default=False
)


@dataclass
class LoopFlags:
    """The options of `rehearse`."""

    budget: Annotated[
        int | None, _loop(min=1, metavar="N", help="Let the queue choose N nodes to be labelled.")
    ] = None
    find: Annotated[
        str | None,
        _loop(metavar="CLASS", help="Look for this class. Left out, label for accuracy."),
    ] = None
    batch: Annotated[
        int | None, _loop(min=1, metavar="N", help="Nodes in a claim: up to 50 by default.")
    ] = None
    history: Annotated[
        int, _loop(min=0, metavar="N", help="The first N labels are known from the start.")
    ] = 0


def evaluate(
    graph: GraphPath,
    labels: LabelsPath = None,
    as_json: Json = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Play only the first N labels.")
    ] = None,
    draws: Annotated[
        int, typer.Option(min=0, metavar="N", help="Estimate the Rademacher bound from N solves.")
    ] = 0,
    report: Report = None,
    *,
    timing: TimeFlags,
    loop: LoopFlags,
    flags: SettingFlags,
    reading: GraphFlags,
    labelling: LabelFlags,
) -> None:
    """Play the labels in order: predict each node, then reveal it. Print the scores.

    With --time, edges and labels come in order of time, and the graph grows as it did.

    With --budget, the queue chooses the nodes, beside random picks and the neighbour vote.
    """
    from cutwise import Session
    from cutwise.readers import Stream
    from cutwise.replay import Replay, replay, replay_in_time
    from cutwise.schema import Duration
    from cutwise.session import Settings
    from cutwise_service.cli.loading import load_labelled
    from cutwise_service.web.origin import Origin

    check_output(report, graph, labels, reading.attributes)
    if loop.budget is None and loop != LoopFlags():
        fail("--find, --batch and --history need a --budget.")
    if loop.budget and (limit or draws):
        fail("--limit and --draws do not go with --budget.")
    if timing.time is None and timing != TimeFlags():
        fail("--after, --delay, --labels-time, --window and --dates need --time.")
    if timing.time is not None and loop.budget:
        fail("--time does not go with --budget: the queue is rehearsed on the whole graph.")
    if timing.time is not None and labelling.label_attribute is not None:
        fail("--time does not go with --label-attribute. Give the labels in a LABELS file.")
    with errors_in_words():  # before the files, which may take long
        Duration.of(timing.after or 0, "after")
        Duration.of(timing.delay or 0, "delay")
        flags.seed = Settings.of(**asdict(flags), window=timing.window).seed
    file, known = load_labelled(
        graph, labels, reading, labelling, flags.seed % 2**64, timing=timing
    )
    if timing.after and len(known.times) == len(known.rows):
        fail("Every label has a time of its own. Leave out --after, or add --labels-time none.")
    settings = {**known.settings, **asdict(flags)}
    if flags.baseline and labelling.positive is None and not labelling.classes:
        _check_chances(file.graph, flags.baseline, known.classes)
    about = {"labels_outside": known.outside, "notes": known.notes}
    files = {"Graph": graph, "Labels": labels, "Attributes": reading.attributes}
    origin = Origin.of(file.graph, files, known.notes, known.classes)
    if loop.budget:
        from cutwise_service.cli.summary import print_simulation
        from cutwise_service.web.simulation import render_simulation

        simulation = _simulate(file.graph, known.rows, settings, loop)
        if as_json:
            print_json({**asdict(simulation), "conclusion": simulation.conclusion, **about})
        else:
            print_simulation(simulation)
        if report:
            write_report(report, render_simulation(graph.name, simulation, origin))
        return
    with errors_in_words(), progress_bar() as show:
        compares = file.graph.attributes and not timing.time

        def on_round(played: int, rounds: int) -> None:
            if played == rounds:
                show("Comparing" if compares else "Working out the bounds", 0, 1)
            else:
                show("Playing", played, rounds)

        show("Preparing", 0, 1)
        result: Replay
        if isinstance(file, Stream):
            result = timed = replay_in_time(
                file,
                known.rows,
                known.times,
                after=timing.after or None,
                delay=timing.delay or None,
                window=timing.window,
                limit=limit,
                draws=draws,
                on_round=on_round,
                **settings,
            )
            session = timed.session
            origin = replace(origin, facts={**origin.facts, "In order of time": timed.time.order})
        else:
            session = Session(file.graph, **settings)
            # Labels outside `where` are evidence, and no rounds.
            asked = set(session.unlabelled())
            session.reveal_many([row for row in known.rows if row[0] not in asked])
            rows = [row for row in known.rows if row[0] in asked][:limit]
            result = replay(session, rows, lambda n: on_round(n, len(rows)), draws, compare=True)
        curve = session.curve() if report else None

    if as_json:
        print_json({**result.as_dict(), **about})
    else:
        from cutwise_service.cli.summary import print_summary

        print_summary(result)
    if report and curve:
        from cutwise_service.web.report import render_report

        write_report(report, render_report(graph.name, result, curve, origin))


def _simulate(
    graph: "Graph", rows: list[tuple[str, str]], settings: dict[str, Any], loop: LoopFlags
) -> "Simulation":
    from cutwise.readers import match_class
    from cutwise.replay import rehearse

    # The picks do not depend on the programs, so none is solved for show.
    if settings["solve"] == "auto":
        settings = {**settings, "solve": "when-needed"}
    with errors_in_words(), progress_bar() as show:
        if loop.find is not None:
            loop.find = match_class(loop.find, settings["classes"])
        show("Reviewing", 0, loop.budget or 0)
        on_review = partial(show, "Reviewing")
        return rehearse(graph, rows, on_review=on_review, **asdict(loop), **settings)


def _check_chances(graph: "Graph", name: str, classes: tuple[str, ...]) -> None:
    """Classes that were only sorted as text do not say whose chances a column holds."""
    column = graph.attributes.get(name)
    chances = column is not None and column.kind == "number" and (column.values % 1 > 0).any()
    if chances and len(classes) == 2 and tuple(map(str.lower, classes)) not in _ORDERED:
        fail("--baseline holds chances. Say of which class with --positive.")
