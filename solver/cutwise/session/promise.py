"""The guarantee that says most, in plain words."""

import math

from cutwise.log.standings import OTHER_BASELINES
from cutwise.session.results import BaselineReport, RegretReport
from cutwise.values import counted

_, _MODEL, _LEARNER = OTHER_BASELINES
# Frauds are reported first, so figures that rest on fewer of the predictions are not informative.
TYPICAL_SHARE = 0.5


def promise(report: RegretReport) -> str:
    if not report.rounds:
        return "The guarantee says nothing yet: no round has been scored."
    return _guarantee(report) + _coverage(report)


def _coverage(report: RegretReport) -> str:
    if report.scored_share > 0.99:
        return ""
    share = f"{report.scored_share:.0%}" if report.scored_share >= 0.01 else "under 1%"
    doubt = ", and they may not be typical of the rest" * (report.scored_share < TYPICAL_SHARE)
    return f" These figures rest on the {share} of the predictions that have a label{doubt}."


def _guarantee(report: RegretReport) -> str:
    outer, allowed = report.baselines, report.guarantee + report.comparator_loss
    if outer and outer.rounds:
        before = report.expected_mistakes - outer.expected_mistakes
        tighter = before + min(outer.losses.values()) + outer.guarantee <= allowed
        if tighter or not report.informative or report.cost is not None:
            return _against_baselines(outer, all_rounds=outer.rounds == report.rounds)
    rounds = counted(report.rounds, "round")
    commonest = f"always answering the commonest class made {report.commonest_class_mistakes:,}"
    if not report.informative:
        return (
            f"The guarantee says little: it allows {_at_most(allowed)} mistakes in {rounds}, "
            f"and {commonest}."
        )
    when, rival = "On every run", "the best of four simple predictors"
    if report.comparator == "laplacian":
        when, rival = "On average over seeds, though not on every run", "the best smooth labelling"
    return (
        f"{when}, expected mistakes exceed those of {rival} by at most "
        f"{_at_most(report.guarantee)}, which here means at most {_at_most(allowed)} in {rounds}, "
        f"where {commonest}."
    )


def _against_baselines(outer: BaselineReport, all_rounds: bool) -> str:
    simple = {name: loss for name, loss in outer.losses.items() if name not in (_MODEL, _LEARNER)}
    best = min(simple, key=simple.__getitem__)
    rivals, lost = f"the best of {len(simple)} simple predictors", ""
    if _MODEL in outer.losses:
        rivals, lost = f"your model or {rivals}", f"your model {_amount(outer.losses[_MODEL])}, "
    rounds = f"{'' if all_rounds else 'the last '}{counted(outer.rounds, 'round')}"
    most, own = _at_most(outer.guarantee), f"made {_amount(outer.expected_mistakes)}"
    claim = f"Cutwise makes at most {most} more expected mistakes in {rounds} than {rivals}"
    if outer.expected_cost is not None:
        own = f"cost {_amount(outer.expected_cost)}"
        claim = f"Cutwise's expected cost in {rounds} is at most {most} above that of {rivals}"
    return (
        f"Whatever the labels, {claim}. Here it {own}, {lost}and the best simple predictor "
        f"({best}) {_amount(simple[best])}."
    )


def _amount(mistakes: float) -> str:
    return f"{mistakes:,.{int(mistakes < 100)}f}".removesuffix(".0")


def _at_most(mistakes: float) -> str:
    """Rounded up, so that a bound stays one."""
    scale = 10 if mistakes < 100 else 1
    return _amount(math.ceil(mistakes * scale) / scale)
