"""The events of a session's log. This is a stored format: old logs must always decode.

An event holds all that the scores and the guarantee need, so that they never depend on the
learner's code or on solving a program again. Lists over classes are in the declared order,
and lists over experts in the order in which the `graph` event names them.

A field's default is what the formats that lacked the field meant.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import msgspec

from cutwise.errors import CutwiseError
from cutwise.schema import Field

FORMAT = 6
NAMELESS = ""  # replaces an erased id in a list whose positions are referred to

# A baseline's answer: a class's number, each class's chance, or None if it has no answer.
Vote: TypeAlias = int | list[float] | None


class _Event(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    format: int = FORMAT
    number: int
    time: float  # seconds since 1970, UTC


class GraphSet(_Event, frozen=True, kw_only=True, tag="graph"):
    """The ledger starts: on the first graph, and after a move, a new class or an erasure.

    `slack` is the regret that earlier rounds carry over.
    """

    graph: str
    K: float
    solver: Literal["cvxpy", "native"]
    solve: Literal["always", "when-needed"]
    slack: float
    # A session keeps its first experts, since one that joined later would have no past losses.
    experts: tuple[str, ...] = ("neighbours", "far walk", "near walk", "commonest class")
    added_classes: tuple[str, ...] = ()  # all so far; they follow the declared ones
    erasure: bool = False  # whether the events and graphs before it were rewritten
    # If so, two counts that those events no longer add up to: the changes, by which the draws are
    # keyed, and the nodes that left with a prediction and no label.
    changes: int = 0
    unanswered: int = 0


class SolvedPair(msgspec.Struct, frozen=True, gc=False):
    """The certified values of the two programs of a round."""

    val_plus: float
    val_minus: float
    q: float
    gap_plus: float
    gap_minus: float
    solver: str


class Predicted(_Event, frozen=True, kw_only=True, tag="prediction"):
    """A prediction as it was shown, with the audit and the loan that the guard took for it."""

    node: str
    label: str
    strategy: list[float]
    probabilities: list[float]
    evidence: bool
    overruled: bool
    commonest: str
    votes: list[list[float]] | None  # a row for each expert, where they are the comparator
    programs: SolvedPair | None
    direct: bool  # whether the rule itself needed the pair, so that it may earn a credit
    audit: float | None  # the credit for all labels that had none
    loan: float
    solves: int
    learner: str = "walks 6"  # the version behind `probabilities` and `votes`
    # For the outer guard: the experts' answers unless `votes` has them, and then those of the
    # attributes alone, of the user's model and of the inner guard.
    baselines: list[Vote] | None = None
    costs: list[float] | None = None  # of a wrong answer if the node is of each class; or else 1
    # The learner's probabilities and the user's model's, if `probabilities` is their mixture.
    mixed: list[list[float]] | None = None


class Labelled(_Event, frozen=True, kw_only=True, tag="label"):
    """A node's first label. With no `credit` yet, it waits for an audit."""

    node: str
    label: str
    prediction: int | None
    credit: float | None
    slack: float
    batch: int = 1  # the labels that its command changed
    reviewer: str | None = None
    known: float | None = None  # when it became known, among the graph's times, if that was given


class Corrected(_Event, frozen=True, kw_only=True, tag="correction"):
    """A label is replaced or, with None, withdrawn. `answered` is the round to score again."""

    node: str
    label: str | None
    answered: Predicted | None
    slack: float
    batch: int = 1
    reviewer: str | None = None
    known: float | None = None


class Leased(_Event, frozen=True, kw_only=True, tag="lease"):
    """A node is out of the queue until `expires`."""

    node: str
    expires: float
    reviewer: str | None


class Released(_Event, frozen=True, kw_only=True, tag="release"):
    """A lease ends early."""

    node: str


class CheckDrawn(_Event, frozen=True, kw_only=True, tag="check"):
    """A random sample of `nodes` answers, which follow in `pages` events, the surest first."""

    id: int
    error: float | None
    confidence: float
    nodes: int
    pages: int
    sample: list[str]
    places: list[int]  # of the sample among the answers
    answers: list[int]  # for the sample
    # With `error`, rising pairs: where at most so many sampled answers of a head are wrong, at
    # most so many of its others are.
    limits: list[tuple[int, int]]
    known: list[int] | None  # labels within `where` by class, if no unlabelled node was left out
    blind: bool = False  # whether reviewers are kept from the answers for its sample
    label: str | None = None  # the one class that all its answers are


class Frozen(_Event, frozen=True, kw_only=True, tag="answers"):
    """A page of a check's answers."""

    check: int
    nodes: list[str]
    answers: list[int]
    chances: list[float | None] | None = None  # of the check's `label`; None for an erased node


class Cancelled(_Event, frozen=True, kw_only=True, tag="cancellation"):
    """A check ends, and accepts nothing."""

    check: int


class Added(_Event, frozen=True, kw_only=True, tag="addition"):
    """The graph changes: `removed` pairs go, the rest comes, and edges with a time `before` go.

    If its nodes or edges do, the inner books start again, with `slack` for the past.
    """

    nodes: list[str]  # all that are new
    sources: list[str]
    targets: list[str]
    weights: list[float]
    kinds: list[str] | None
    times: list[float | None] | None
    # Attributes that are new or change their kind, with that and their width. Unless the old values
    # stay as they are, all of them go, and `attributes` has them in the new kind.
    columns: dict[str, tuple[str, int]]
    attributes: dict[str, dict[str, float | str | list[Any] | None]]
    removed: list[tuple[str, str]]
    before: float | None
    slack: float
    key: str | None  # a digest of the idempotency key, which may spell out an id
    digest: str | None  # of what was asked under that key
    fields: dict[str, Field] = {}  # for the attributes that are read otherwise from now on
    gone: int = 0  # the edges that it removes
    unchanged: list[str] = []  # the other nodes named under the key, whose erasure must find it
    # If it adds records: the first one's number and the next free one. Their predictions follow.
    records: tuple[int, int] | None = None
    # Under a window on edges, the latest time so far, from which its key and its nodes grow old.
    latest: float | None = None

    @property
    def last_prediction(self) -> int:
        """The number of the event that predicts its last record, or its own if it has none."""
        first, after = self.records or (0, 0)
        return self.number + after - first


class Folded(_Event, frozen=True, kw_only=True, tag="fold"):
    """The graph and its changes become one again, and the inner books start with `slack`.

    Under a window, the nodes that have `left` go with their labels, predictions and leases, and
    so do the keys from `before` this time. Their scored rounds still count.
    """

    left: list[str]
    before: float | None
    slack: float


@dataclass(frozen=True)
class CurvePoint:
    """The main figures of the regret report as they stood after `rounds` scored rounds."""

    rounds: int
    mistakes: int
    expected_mistakes: float
    commonest_class_mistakes: int
    regret: float
    guarantee: float
    eigenvalue_bound: float | None
    calibration_error: float | None
    baselines_regret: float | None
    baselines_guarantee: float | None


class Charted(_Event, frozen=True, kw_only=True, tag="curve"):
    """The curve's points for the events before `until`, so that their graphs need not be kept."""

    until: int
    points: list[CurvePoint]


class Refit(_Event, frozen=True, kw_only=True, tag="fit"):
    """When the learner's fits take over. Without such events, each does as soon as it is due.

    From "defer" until "wait", a fit sees the log up to a "begin", and answers from the "take over"
    whose `until` is the number of that one.
    """

    step: Literal["defer", "begin", "take over", "wait"]
    until: int | None = None


class Losses(msgspec.Struct, frozen=True, gc=False):
    """What one round added to the scores."""

    mistakes: int
    expected_mistakes: float
    commonest_mistakes: int
    confidence: float  # of the learner in its likeliest class
    right: bool  # whether that was the label
    experts: list[float]
    baselines: list[float] | None
    with_attributes: int
    with_model: int
    cost: float = 1.0  # of a mistake, in which the losses above are counted
    log_losses: list[float] | None = None  # of `probabilities`, and of its two `mixed` parts


class Erased(_Event, frozen=True, kw_only=True, tag="erased"):
    """The tombstone of an event about an erased node."""

    solves: int = 0
    changed: bool = False  # whether it changed a label, since the draws are keyed by their count
    losses: Losses | None = None
    undone: Losses | None = None  # what a correction took back first


Event: TypeAlias = (
    GraphSet
    | Predicted
    | Labelled
    | Corrected
    | Leased
    | Released
    | CheckDrawn
    | Frozen
    | Cancelled
    | Erased
    | Added
    | Folded
    | Charted
    | Refit
)


def widened(prediction: Predicted, classes: int) -> Predicted:
    """A prediction that gives no chance to the classes that came after it."""
    if not (zeros := [0.0] * (classes - len(prediction.strategy))):
        return prediction
    return msgspec.structs.replace(
        prediction,
        strategy=prediction.strategy + zeros,
        probabilities=prediction.probabilities + zeros,
        costs=prediction.costs and prediction.costs + [1.0] * len(zeros),
        mixed=prediction.mixed and [part + zeros for part in prediction.mixed],
        votes=prediction.votes and [vote + zeros for vote in prediction.votes],
        baselines=prediction.baselines
        and [vote + zeros if isinstance(vote, list) else vote for vote in prediction.baselines],
    )


_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


# One line of JSON in UTF-8, from which `decode` gets the same event, bit for bit.
encode: Callable[[Event], bytes] = msgspec.json.encode


def decode(data: bytes | str) -> Event:
    advice = "It may come from a later release of Cutwise: upgrade."
    try:
        event = _DECODER.decode(data)
    except msgspec.DecodeError as error:
        raise CutwiseError(f"An event of the log cannot be read ({error}). {advice}") from None
    if event.format > FORMAT:
        raise CutwiseError(f"Event {event.number} has format {event.format}. {advice}")
    return event
