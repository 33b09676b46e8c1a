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
    rows = [["Learning from", "Accuracy", "Log loss", f"Average precision of {rarest}"]]
    for name, each in replay.sources.items():
        average = percent(each.average_precision[rarest])
        rows.append([SOURCE_TITLES[name], percent(each.accuracy), f"{each.log_loss:.3f}", average])
    return (
        '<section class="card stack"><h2>What edges and attributes are worth</h2>'
        f'<div class="scroll" tabindex="0"><table id="sources">{table(rows)}</table></div>'
        "</section>"
    )


def _by_class(evaluation: Evaluation) -> str:
    rows = [["Class", "Rounds", *_CLASS_COLUMNS]]
    for name, scores in evaluation.by_class.items():
        shares = (getattr(scores, field) for field in _CLASS_COLUMNS.values())
        rows.append([name, f"{scores.rows:,}", *map(percent, shares)])
    return table(rows)


def _confusion(classes: tuple[str, ...], confusion: list[list[int]]) -> str:
    rows, shades = [["True class", *classes]], []
    for name, counts in zip(classes, confusion, strict=True):
        total = max(sum(counts), 1)
        rows.append([name, *(f"{n:,}" for n in counts)])
        shades.append([math.ceil(_SHADES * n / total) for n in counts])
    return table(rows, shades)
