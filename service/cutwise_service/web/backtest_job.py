"""The backtest of an uploaded table, which the server runs in a child process."""

from typing import Any, BinaryIO

from cutwise.limits import Limits


def run(file: BinaryIO, options: dict[str, Any], limits: Limits) -> dict[str, Any]:
    """The backtest as JSON, with its `table`, the data of its `charts`, and its HTML `report`."""
    # The server imports this module too, and has no use for scikit-learn's import time.
    from cutwise.replay import backtest
    from cutwise_service.web import backtest as shown

    result = backtest(file, limits=limits, **options)
    name = options["filename"] or "A table of records"
    facts = shown.backtest_facts(name, options["links"], options["label_time"], options["delay"])
    return result.as_dict() | {
        "table": shown.backtest_table(result),
        "charts": shown.chart_data(result),
        "report": shown.render_backtest(name, result, facts),
    }
