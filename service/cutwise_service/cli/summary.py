"""A replay's scores, for a person to read."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from cutwise.replay import SOURCE_TITLES, Replay, SourceScores
from cutwise.values import counted
from cutwise_service.cli.terminal import printable

_CLASS_COLUMNS = {
    "share": "share",
    "recall": "recall",
    "precision": "precision",
    "average\nprecision": "average_precision",
    "precision\nin top 1%": "precision_top_1_percent",
    "precision\nin top 5%": "precision_top_5_percent",
}


def print_summary(result: Replay) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    report, settings = result.report, result.settings
    console.print(
        f"{counted(report.rounds, 'round')} in {result.seconds:.2f} s with "
        f"{counted(report.solves, 'solve')} (rule {settings.rule}, seed {settings.seed})\n"
    )
    console.print(_figures(result))
    console.print(_by_class(result))
    if result.sources:
        console.print(_by_source(result.sources, result.evaluation.rarest))
    for sentence in (_promise(result), *result.evaluation.findings):
        console.print(printable(sentence), soft_wrap=True)


def _figures(result: Replay) -> Table:
    report, scores = result.report, result.evaluation
    rival = "best expert" if report.comparator == "experts" else "best smooth labelling"
    table = Table.grid(Column(), Column(justify="right"), Column(style="dim"), padding=(0, 2))
    table.add_row("accuracy", f"{scores.accuracy:.4f}", counted(report.mistakes, "mistake"))
    table.add_row("  commonest class", f"{scores.commonest_class_accuracy:.4f}")
    table.add_row("  neighbour vote", f"{scores.neighbour_vote_accuracy:.4f}")
    table.add_row("log loss", f"{scores.log_loss:.4f}")
    table.add_row("calibration error", f"{result.calibration_error:.4f}")
    table.add_row(
        "regret", f"{report.regret:,.1f}", f"the {rival} lost {report.comparator_loss:,.1f}"
    )
    table.add_row("guarantee", f"{report.guarantee:,.1f}", f"with {report.slack:,.1f} of slack")
    if report.eigenvalue_bound is not None:
        method = f"{report.eigenvalue_method}, at K = {result.settings.K:g}"
        table.add_row("eigenvalue bound", f"{report.eigenvalue_bound:,.1f}", method)
    if report.rademacher:
        error = report.rademacher.stderr
        spread = "" if error is None else f"standard error {error:.2f}"
        table.add_row("Rademacher bound", f"{report.rademacher.mean:,.1f}", spread)
    return table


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


def _promise(result: Replay) -> str:
    report = result.report
    subject = "Regret" if report.comparator == "experts" else "Regret, as a mean over seeds,"
    promise = f"{subject} cannot pass the guarantee, whatever the labels."
    if report.informative:
        return promise
    return f"{promise} Over these rounds that is no more than guessing at random would promise."
