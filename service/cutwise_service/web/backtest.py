"""A backtest as a table, and as an HTML report."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from html import escape
from typing import Any

from cutwise.replay import Backtest, Figures, Period
from cutwise_service.web.document import document, findings_card, table
from cutwise_service.web.origin import Origin, redacted


def backtest_table(result: Backtest) -> list[list[str]]:
    """The headings, and then a row for the session and for each comparison."""
    headings = ["Average precision", "ROC AUC", "Precision in top 1%", "Expected", "Found"]
    headings += [] if result.cost is None else ["Cost"]

    def cells(each: Figures) -> list[str]:
        shares = each.average_precision, each.roc_auc, each.precision_top_1_percent
        totals = each.expected, each.found, each.cost
        return [*map(_share, shares), *(f"{x:,.0f}" for x in totals if x is not None)]

    return [["", *headings], *([name, *cells(each)] for name, each in result.titled.items())]


def backtest_facts(
    name: str, links: Iterable[str], label_time: str | None, delay: str | None
) -> dict[str, str]:
    """What a backtest was made from, for `render_backtest`."""
    known = f"as {label_time} says" if label_time else f"after {delay}"
    return {"Table": name, "Links": ", ".join(links), "Labels known": known}


def chart_data(result: Backtest) -> dict[str, Any]:
    """What `common/backtest.js` draws."""
    lines = [
        {
            "name": name,
            "average": each.average_precision,
            "curve": list(map(asdict, each.curve)),
            "periods": list(map(asdict, each.periods)),
        }
        for name, each in result.titled.items()
    ]
    return {"positive": result.positive, "chance": result.found / result.judged, "lines": lines}


def render_backtest(title: str, result: Backtest, facts: Mapping[str, str] | None = None) -> str:
    """`facts` tell what it was made from, each under its heading. Write the result as UTF-8."""
    titled = result.titled
    sizes = {
        "Rows of history": f"{result.history:,}",
        "Rows scored": f"{result.scored:,}",
        "Seconds": f"{result.seconds:,.1f}",
    }
    notes = redacted(result.notes, (*result.settings.classes, *result.columns))
    headings, *rows = backtest_table(result)
    periods = [
        [
            f"{place + 1}. {_span(ours)}",
            f"{ours.rows:,}",
            f"{ours.expected:,.0f}",
            f"{ours.found:,}",
            *(_share(each.periods[place].average_precision) for each in titled.values()),
        ]
        for place, ours in enumerate(result.periods)
    ]
    return document(
        title,
        Origin({**(facts or {}), **sizes}, notes),
        result.settings,
        "backtest.html",
        "report/backtest.js",
        chart_data(result),
        conclusion=escape(result.conclusion),
        compared=table([["Scores from", *headings[1:]], *rows]),
        findings=findings_card(result.findings),
        periods=table([["Period", "Rows", "Expected", "Found", *titled], *periods]),
    )


def _span(period: Period) -> str:
    if not isinstance(period.start, str):
        return f"{period.start:.15g} to {period.end:.15g}"
    start, end = period.start, str(period.end)
    if start[:10] != end[:10]:
        return f"{start[:10]} to {end[:10]}"
    return f"{start[:10]}, {start[11:16]} to {end[11:16]} UTC"


def _share(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.3f}"
