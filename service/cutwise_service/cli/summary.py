"""The result of a replay, a simulation, a backtest or a check, for a person to read."""

import math

from rich import box
from rich.console import Console
from rich.table import Column, Table

from cutwise.replay import SOURCE_TITLES, Backtest, Replay, Simulation, SourceScores, TimedReplay
from cutwise.session import CheckResult
from cutwise.values import counted
from cutwise_service.cli.terminal import printable
from cutwise_service.web.backtest import backtest_table
from cutwise_service.web.simulation import simulation_table

_CLASS_COLUMNS = {
    "share": "share",
    "recall": "recall",
    "precision": "precision",
    "average\nprecision": "average_precision",
    "precision\nin top 1%": "precision_top_1_percent",
    "precision\nin top 5%": "precision_top_5_percent",
}


def _print(part: str | Table) -> None:
    """Text stays as it is, on one line."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(part, soft_wrap=isinstance(part, str))


def print_summary(result: Replay) -> None:
    report, settings = result.report, result.settings
    _print(f"{report.promise}\n")
    _print(
        f"{counted(report.rounds, 'round')} in {result.seconds:.2f} s with "
        f"{counted(report.solves, 'solve')} (rule {settings.rule}, seed {settings.seed})\n"
    )
    if isinstance(result, TimedReplay):
        time = result.time
        _print(
            f"In order of time: {time.order}. The last round saw {time.edges_seen:,} of "
            f"{counted(time.edges, 'row')} of edges.\n"
        )
    _print(_figures(result))
    _print(_by_class(result))
    if result.sources:
        _print(_by_source(result.sources, result.evaluation.rarest))
    for sentence in result.evaluation.findings:
        _print(printable(sentence))


def _figures(result: Replay) -> Table:
    report, scores = result.report, result.evaluation
    rival = "best expert" if report.comparator == "experts" else "best smooth labelling"
    table = Table.grid(Column(), Column(justify="right"), Column(style="dim"), padding=(0, 2))
    table.add_row("accuracy", f"{scores.accuracy:.4f}", counted(report.mistakes, "mistake"))
    table.add_row("  commonest class", f"{scores.commonest_class_accuracy:.4f}")
    table.add_row("  neighbour vote", f"{scores.neighbour_vote_accuracy:.4f}")
    table.add_row("log loss", f"{scores.log_loss:.4f}")
    table.add_row("calibration error", f"{result.calibration_error:.4f}")
    if report.cost is not None:
        table.add_row("cost of the mistakes", f"{report.cost:,.1f}")
    if outer := report.baselines:
        unit = "mistakes" if report.cost is None else "cost"
        if (loss := outer.losses.get("baseline")) is not None:
            classes = result.settings.classes
            taken = f"a chance is that of {printable(classes[1])}" if len(classes) == 2 else ""
            table.add_row(f"your model's {unit}", f"{loss:,.1f}", taken)
        if outer.baseline_log_loss is not None:
            totals = f"in all, against {outer.log_loss:,.1f} for Cutwise"
            table.add_row("  its log loss", f"{outer.baseline_log_loss:,.1f}", totals)
        best = f"the best, {outer.best}, lost {outer.losses[outer.best]:,.1f}"
        table.add_row("regret to baselines", f"{outer.regret:,.1f}", best)
        table.add_row("  its guarantee", _rounded_up(outer.guarantee), "on every run")
    table.add_row(
        "regret", f"{report.regret:,.1f}", f"the {rival} lost {report.comparator_loss:,.1f}"
    )
    when = "on every run" if report.comparator == "experts" else "as a mean over seeds"
    table.add_row(
        "  its guarantee",
        _rounded_up(report.guarantee),
        f"{when}, with {report.slack:,.1f} of slack",
    )
    if report.eigenvalue_bound is not None:
        method = f"{report.eigenvalue_method}, at K = {result.settings.K:g}"
        table.add_row("eigenvalue bound", f"{report.eigenvalue_bound:,.1f}", method)
    if report.rademacher:
        error = report.rademacher.stderr
        spread = "" if error is None else f"standard error {error:.2f}"
        table.add_row("Rademacher bound", f"{report.rademacher.mean:,.1f}", spread)
    return table


def _rounded_up(bound: float) -> str:
    return f"{math.ceil(bound * 10) / 10:,.1f}"


def _by_class(result: Replay) -> Table:
    columns = (Column(title, justify="right") for title in _CLASS_COLUMNS)
    table = Table(
        Column("class", overflow="fold"), *columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0)
    )
    for name, scores in result.evaluation.by_class.items():
        figures = (getattr(scores, field) for field in _CLASS_COLUMNS.values())
        table.add_row(printable(name), *("-" if x is None else f"{x:.3f}" for x in figures))
    return table


def _by_source(sources: dict[str, SourceScores], rarest: str) -> Table:
    titles = ("accuracy", "log loss", f"average precision\nof {printable(rarest)}")
    columns = (Column(title, justify="right", overflow="fold") for title in titles)
    table = Table("learning from", *columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for name, scores in sources.items():
        figures = (scores.accuracy, scores.log_loss, scores.average_precision[rarest])
        table.add_row(SOURCE_TITLES[name], *(f"{x:.4f}" for x in figures))
    return table


def print_simulation(result: Simulation) -> None:
    _print(printable(result.conclusion))
    headings, *rows = simulation_table(result)
    table = Table(*(Column(each, justify="right") for each in headings), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    _print(table)
    _print(
        f"{counted(result.history, 'label')} of history and {counted(result.candidates, 'node')} "
        f"to choose from. A claim of {result.batch} took {result.seconds_per_claim:.2f} s."
    )
    if result.belief is not None:
        rate = result.points[-1].cutwise / result.points[-1].reviews
        _print(f"Of the reviewed nodes, it expected {result.belief:.0%} and found {rate:.0%}.")


def print_backtest(result: Backtest) -> None:
    _print(printable(result.conclusion))
    headings, *rows = backtest_table(result)
    columns = (Column(title, justify="right", max_width=9) for title in headings[1:])
    table = Table("", *columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for row in rows:
        table.add_row(*row)
    _print(table)
    _print(
        f"Scored {counted(result.scored, 'row')} after {result.history:,} of history, in "
        f"{result.seconds:.1f} s."
    )
    for sentence in result.findings:
        _print(printable(sentence))


def print_check(result: CheckResult) -> None:
    _print(f"{_accepting(result)}\n")
    which = "all" if result.error is None and result.label is None else "the surest"
    _print(
        f"Of {result.size:,} sampled, {result.wrong:,} were wrong. "
        f"Among {which} {counted(result.nodes, 'answer')}, each with {_sure(result)}:"
    )
    table = Table.grid(Column(overflow="fold"), Column(), Column(style="dim"), padding=(0, 2))
    shares = [(f"class {printable(name)}", ends) for name, ends in result.shares.items()]
    for name, (low, high) in [("right", result.accuracy), *shares]:
        nodes = f"{round(low * result.nodes):,} to {counted(round(high * result.nodes), 'node')}"
        table.add_row(name, f"{math.floor(low * 1000) / 10}% to {_at_most(high)}", nodes)
    _print(table)
    if result.open:
        _print(
            f"{counted(result.open, 'node')} of the sample had no verdict, which counts against "
            "the answers. Label them to learn more."
        )
    for note in result.notes:
        _print(printable(note.replace("that `label`", "--label")))


def _accepting(result: CheckResult) -> str:
    bound = _at_most(result.error_bound)
    if result.accepted:
        which = counted(result.accepted, "answer")
        if result.label is not None:
            nodes, least = counted(result.accepted, "node"), result.threshold
            which = f"as {result.label} the {nodes} whose frozen chance is at least {least!r}"
        return printable(
            f"You may accept {which}: with {_sure(result)}, at most {result.most_wrong:,} of them "
            f"({bound}) are wrong."
        )
    if result.size == result.nodes:
        return "The sample holds every answer, so none is left to accept."
    target = "yet" if result.error is None else f"with at most {result.error * 100:g}% wrong"
    return (
        f"No answer can be accepted {target}. With {_sure(result)}, at most {bound} of the "
        f"{result.nodes - result.size:,} that were left out of the sample are wrong."
    )


def _sure(result: CheckResult) -> str:
    return f"{result.confidence * 100:g}% confidence"


def _at_most(share: float) -> str:
    return f"{math.ceil(round(share * 1000, 9)) / 10}%"
