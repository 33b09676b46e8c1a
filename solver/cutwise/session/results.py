"""What a session answers. The HTTP replies have the same fields."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from cutwise.bounds import Rademacher
from cutwise.graph.display import facts_of, html_table
from cutwise.learner import Weight
from cutwise.log.events import CurvePoint
from cutwise.log.ledger import CalibrationBin


class Shown:
    """A result that Jupyter shows as a table."""

    def _repr_html_(self) -> str:
        facts = facts_of(self)
        promise = facts.pop("promise", None)
        return html_table(str(promise or type(self).__name__), facts)


@dataclass(frozen=True)
class ProgramValues:
    """Val+ and Val-, the randomized probability `q` from them, and the larger certified gap."""

    val_plus: float
    val_minus: float
    q: float
    gap: float
    solver: str


@dataclass  # not frozen, which would make it three times as slow to build
class Prediction(Shown):
    """`label` is drawn from `strategy`; a peek has neither an `id` nor a `label`."""

    id: int | None
    node: str
    label: str | None
    strategy: dict[str, float]
    q: float | None
    probabilities: dict[str, float]
    evidence: bool
    overruled: bool
    programs: ProgramValues | None
    calibrated: bool


@dataclass(unsafe_hash=True)
class Outcome(Shown):
    """A node's label after a reveal or a withdrawal. `changed` is false for a repeat.

    `reviewer` is whose verdict stands, which after a repeat may be another's.
    """

    node: str
    label: str | None
    scored: bool
    correct: bool | None
    changed: bool
    reviewer: str | None = None


@dataclass(frozen=True)
class LabelCounts(Shown):
    """What a batch did: `scored` of the `added` labels answered a pending prediction."""

    added: int
    scored: int
    replaced: int
    unchanged: int


@dataclass(frozen=True)
class Belief(Shown):
    """What the session thinks of an unlabelled node; `label` has the least expected cost."""

    node: str
    label: str
    probabilities: dict[str, float]
    evidence: bool
    calibrated: bool


@dataclass(frozen=True)
class Lease(Shown):
    """A node that is out of the queue until `expires`, and the latest prediction for it."""

    node: str
    expires: datetime
    reviewer: str | None
    prediction: Prediction


@dataclass(frozen=True)
class Reason:
    """A known label's share of the weight; if not `supports`, it counts against its class."""

    node: str
    label: str
    share: float
    supports: bool
    path: list[str]


@dataclass(frozen=True)
class Explanation(Belief):
    """A belief, and the known labels, attributes and relations that weighed most in it.

    On records, `facts` says in sentences what is known of its entities.
    """

    reasons: list[Reason]
    weights: list[Weight]
    facts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BaselineReport(Shown):
    """The regret against the best of a few baselines, whose bound holds on every run.

    With `costs`, the losses, the regret and its bound are in cost. `best` is never `learner`. The
    log losses are totals over the rounds in which the user's model gave chances.
    """

    rounds: int
    expected_mistakes: float
    expected_cost: float | None
    losses: dict[str, float]
    best: str
    regret: float
    guarantee: float
    slack: float
    informative: bool
    log_loss: float | None
    baseline_log_loss: float | None


@dataclass(frozen=True)
class RegretReport(Shown):
    """Counts of mistakes over all scored rounds, and the bounds on them.

    `scored_share` is the share of the predicted nodes that have a label, on which all this rests.
    """

    rounds: int
    labels: int
    pending: int
    scored_share: float
    mistakes: int
    cost: float | None
    expected_mistakes: float
    comparator: Literal["laplacian", "experts"]
    comparator_loss: float
    regret: float
    eigenvalue_bound: float | None
    eigenvalue_bound_per_round: float | None
    eigenvalue_method: str | None
    rademacher: Rademacher | None
    guarantee: float
    slack: float
    loans: float
    informative: bool
    commonest_class_mistakes: int
    solves: int
    baselines: BaselineReport | None
    promise: str


@dataclass(frozen=True)
class Check(Shown):
    """A random `sample` to label, drawn from so many `nodes` whose answers are frozen."""

    id: int
    error: float | None
    confidence: float
    nodes: int
    sample: list[str]
    blind: bool
    label: str | None
    cancelled: bool


@dataclass(frozen=True)
class CheckResult(Shown):
    """What a check's verdicts show so far. An interval is (low, high), as a share of `nodes`.

    With `label`, it accepts the nodes whose frozen chance of that class is at least `threshold`.
    `notes` say what it does not certify.
    """

    id: int
    error: float | None
    confidence: float
    nodes: int
    size: int
    open: int
    wrong: int
    done: bool
    accuracy: tuple[float, float]
    shares: dict[str, tuple[float, float]]
    error_bound: float
    accepted: int
    most_wrong: int
    label: str | None
    threshold: float | None
    cancelled: bool
    attempt: int
    joint_confidence: float
    notes: list[str]


@dataclass(frozen=True)
class Changes:
    """The new nodes, the rows of edges and the nodes with attributes that a call brought.

    After `remove`, `edges` counts those that went. `changed` is false for a repeat under a key, and
    for a call that had nothing to do. `notes` tell what deserves a look, such as a new column.
    """

    nodes: int
    edges: int
    attributes: int
    changed: bool
    notes: tuple[str, ...] = field(default=(), compare=False, kw_only=True)

    def __repr__(self) -> str:
        told = (f"{name}={value!r}" for name, value in vars(self).items() if value != ())
        return f"{type(self).__name__}({', '.join(told)})"


@dataclass(frozen=True)
class Curve(Shown):
    points: list[CurvePoint]
    calibration: list[CalibrationBin]
