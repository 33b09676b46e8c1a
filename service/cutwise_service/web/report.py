"""A replay as an HTML report."""

import math
from dataclasses import asdict
from html import escape

from cutwise.replay import SOURCE_TITLES, Evaluation, Replay
from cutwise.session import Curve
from cutwise_service.web.document import definitions, document, findings_card, percent, table
from cutwise_service.web.origin import Origin

_SHADES = 5
_RARE = 0.4  # of an even share: 20% of the labels, with two classes
_CLASS_COLUMNS = {
    "Share": "share",
    "Recall": "recall",
    "Precision": "precision",
    "Average precision": "average_precision",
    "Neighbour vote's average precision": "neighbour_vote_average_precision",
    "Precision in top 1%": "precision_top_1_percent",
    "Precision in top 5%": "precision_top_5_percent",
}


def render_report(title: str, replay: Replay, curve: Curve, origin: Origin | None = None) -> str:
    """The figures, curves, table by class and confusion matrix. Write the result as UTF-8."""
    return document(
        title,
        origin,
        replay.settings,
        "report.html",
        "report/main.js",
        {"report": asdict(replay.report), "curve": asdict(curve), "rule": replay.settings.rule},
        promise=escape(replay.report.promise),
        figures=definitions(_figures(replay)),
        findings=findings_card(replay.evaluation.findings),
        sources=_sources(replay),
        by_class=_by_class(replay.evaluation),
        confusion=_confusion(replay.settings.classes, replay.evaluation.confusion),
    )


def _figures(replay: Replay) -> dict[str, str]:
    evaluation, cost, first = replay.evaluation, replay.report.cost, {}
    rarest = evaluation.by_class[name := evaluation.rarest]
    # Never naming a rare class is accurate, so accuracy alone would say nothing.
    if 0 < rarest.share < _RARE / len(evaluation.by_class):
        first[f"Precision, {name}"] = percent(rarest.precision)
        first[f"Recall, {name}"] = percent(rarest.recall)
    if cost is not None:
        first["Cost"] = f"{cost:,.0f}"
    return first | {
        "Rounds": f"{replay.report.rounds:,}",
        "Mistakes": f"{replay.report.mistakes:,}",
        "Accuracy": percent(evaluation.accuracy),
        "Commonest-class accuracy": percent(evaluation.commonest_class_accuracy),
        "Neighbour-vote accuracy": percent(evaluation.neighbour_vote_accuracy),
        "Calibration error": percent(replay.calibration_error),
        "Log loss": f"{evaluation.log_loss:.3f}",
    }


def _sources(replay: Replay) -> str:
    if not replay.sources:
        return ""
    rarest = replay.evaluation.rarest
    rows = {
        SOURCE_TITLES[name]: f"<td>{percent(scores.accuracy)}</td><td>{scores.log_loss:.3f}</td>"
        f"<td>{percent(scores.average_precision[rarest])}</td>"
        for name, scores in replay.sources.items()
    }
    cells = table(["Learning from", "Accuracy", "Log loss", f"Average precision of {rarest}"], rows)
    return (
        '<section class="card stack"><h2>What edges and attributes are worth</h2>'
        f'<div class="scroll" tabindex="0"><table id="sources">{cells}</table></div></section>'
    )


def _by_class(evaluation: Evaluation) -> str:
    rows = {
        name: f"<td>{scores.rows:,}</td>"
        + "".join(
            f"<td>{percent(getattr(scores, field))}</td>" for field in _CLASS_COLUMNS.values()
        )
        for name, scores in evaluation.by_class.items()
    }
    return table(["Class", "Rounds", *_CLASS_COLUMNS], rows)


def _confusion(classes: tuple[str, ...], confusion: list[list[int]]) -> str:
    def cells(row: list[int]) -> str:
        total = max(sum(row), 1)
        return "".join(
            f'<td class="shade-{math.ceil(_SHADES * n / total)}">{n:,}</td>' for n in row
        )

    return table(["True class", *classes], dict(zip(classes, map(cells, confusion), strict=True)))
