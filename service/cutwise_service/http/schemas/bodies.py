"""The JSON bodies of requests."""

from typing import Annotated, Any, ClassVar

from pydantic import Field, StrictBool

from cutwise.graph import Duplicates, Wanted
from cutwise.session import (
    DEFAULT_CHECK_SIZE,
    DEFAULT_CONFIDENCE,
    DEFAULT_LEASE_SECONDS,
    LONGEST_LEASE_SECONDS,
    RuleName,
    SolveMode,
    SolverName,
)
from cutwise_service.http.schemas.fields import (
    Body,
    ClassName,
    Count,
    EdgeRow,
    LabelRow,
    ListedName,
    Long,
    Name,
    Time,
    Times,
    example,
)

Size = Annotated[float, Field(ge=0)]


class MoreGraph(Body):
    model_config = example(edges=[["0", "newcomer"], ["newcomer", "33", -0.5]], name="An example")
    LONG: ClassVar = {"edges": "max_edges", "nodes": "max_nodes"}

    edges: Long[EdgeRow] = Field(default_factory=list)
    """Rows `[u, v]`, `[u, v, weight]` or `[u, v, weight, kind]`."""
    nodes: Long[ListedName] = Field(default_factory=list)
    """Ids to include even if no edge names them."""
    name: str | None = None
    duplicates: Duplicates = "auto"
    """What rows that name the same pair come to."""
    attributes: dict[str, dict[str, Any]] | None = None
    """From a node to its values by column. Upload more than some thousands as a file."""


class NewGraph(MoreGraph):
    directed: bool = False
    """Whether the learner tells incoming from outgoing edges. An edge leads from u to v."""
    attributes_kinds: dict[str, str] | None = None
    """From a column to its kind, or to skip; else guessed."""


class Search(Body):
    model_config = example(text="3", limit=5)

    text: str
    limit: Count = 20


class Surroundings(Body):
    model_config = example(node="16", hops=1)

    node: Name | None = None
    """Left out: the whole graph if it fits, or else the surroundings of its heaviest node."""
    hops: int = Field(2, ge=0)
    limit: Count = 200
    """The most nodes to give."""


class SessionSettings(Body):
    classes: list[ClassName] = Field(["-1", "1"], min_length=2)
    """Of two, the second is the positive one."""
    rule: RuleName = "guarded"
    K: Size | None = None
    """The comparator's budget for f'Lf. Give this or `cut_fraction`."""
    cut_fraction: Size | None = None
    """The share of the total weight that the comparator may cut; 0.04 if neither is given."""
    solver: SolverName = "auto"
    solve: SolveMode = "auto"
    tolerance: float = Field(1e-3, gt=0)
    """The largest certified gap of a program."""
    seed: int | None = None
    """Random if left out."""
    shares: dict[str, Annotated[float, Field(gt=0, lt=1)]] | None = None
    """How common classes are among all nodes, for labels that are no random sample."""
    rare: StrictBool | ClassName | None = None
    """The class that most nodes are not, or false if the labels are a random sample."""
    where: dict[str, Wanted | list[Wanted]] | None = None
    """From an attribute to its value, or a list: only these nodes are queued or scored in bulk."""
    baseline: Name | None = None
    """The attribute with your present model's answers: a class, or the second class's chance."""
    costs: dict[str, Size | Annotated[str, Field(min_length=1)]] | None = None
    """What a wrong answer costs on a node of each class: a number or an attribute; else 1."""
    maturity: Name | float | None = None
    """A record of this age, such as 30d, that has no label is learned from as the usual class."""
    window: Name | float | None = None
    """Records and timed edges that are older than this, such as 90d, leave the graph."""
    name: Name | None = None


class NewSession(SessionSettings):
    model_config = example(graph="karate", classes=["Mr. Hi", "Officer"], seed=1)

    graph: str


class Rename(Body):
    model_config = example(name="Spring review")

    name: Name | None


class NewClass(Body):
    model_config = example(name="Undecided")

    name: Name


class Erase(Body):
    model_config = example(node="26")

    node: Name


class EraseEverywhere(Erase):
    model_config = example(node="2")


class Move(Body):
    model_config = example(graph="karate")

    graph: str


class _PredictionOptions(Body):
    programs: bool = False
    """Solve the two programs even if the rule has no need of them. It changes no answer."""
    peek: bool = False
    """Record nothing, and draw no label."""


class Predict(_PredictionOptions):
    model_config = example(node="8")

    node: Name


class PredictMany(_PredictionOptions):
    model_config = example(nodes=["2", "19"])
    LONG: ClassVar = {"nodes": "max_batch"}

    nodes: Long[ListedName]


class _Authored(Body):
    reviewer: Name | None = None
    """Whose work this is. With a named key it is that name, and can be left out."""


class _Verdict(_Authored):
    force: bool = False
    """Label a node even if another reviewer holds it."""


class Reveal(_Verdict):
    model_config = example(node="8", label="Mr. Hi")

    node: Name
    label: ClassName
    replace: bool = False
    """Correct the node's label if it has another."""
    replaces: ClassName | None = None
    """Correct it only if it is still this one."""
    prediction: int | None = None
    """The `id` of the prediction to score; by default the node's latest."""
    time: Time = None
    """When the label became known, as a date or a Unix time. Only later records learn from it."""


class RevealMany(_Verdict):
    model_config = example(labels=[["0", "Mr. Hi"], ["33", "Officer"]])
    LONG: ClassVar = {"labels": "max_batch", "time": "max_batch"}

    labels: Long[LabelRow]
    """Rows `[node, label]`."""
    replace: bool = False
    """Correct the labels of nodes that have another."""
    time: Times = None
    """When they became known, or a list with one for each: a date, or a Unix time."""


class Withdraw(_Authored):
    model_config = example(node="8")

    node: Name
    label: ClassName | None = None
    """If given, a label that has since been corrected to another is left alone."""


class LeaseTerms(_Authored):
    seconds: float = Field(DEFAULT_LEASE_SECONDS, gt=0, le=LONGEST_LEASE_SECONDS)


class LeaseNode(LeaseTerms):
    model_config = example(node="11", reviewer="desk-1")

    node: Name


class Claim(LeaseTerms):
    model_config = example(**{"class": "Officer"}, count=2, reviewer="desk-1")

    label: ClassName | None = Field(None, alias="class")
    """Take nodes that are likely to be this class; left out, those that would teach most."""
    count: Count = 1
    check: Count | None = None
    """Take the next nodes of this check's sample, in place of any by `class`."""
    since: str | float | None = None
    """On records, the greatest age, such as "7d", counted from the latest record."""


class NewCheck(Body):
    model_config = example(size=10)

    size: Count = DEFAULT_CHECK_SIZE
    """How many nodes are to be labelled."""
    error: float | None = Field(None, gt=0, lt=1)
    """Accept as many answers as can be with at most this share wrong; left out, measure all."""
    confidence: float = Field(DEFAULT_CONFIDENCE, gt=0, lt=1)
    label: ClassName | None = Field(None, alias="class")
    """Check only the nodes that are likely to be this class, for its precision and a threshold."""
    blind: bool = False
    """Keys below admin get null for the answer on a sampled node, until it has a label."""


class Release(Body):
    model_config = example(node="32")

    node: Name
    reviewer: Name | None = None
    """If given, a lease that has since gone to someone else is left alone."""
    force: bool = False
    """Release it whoever holds it."""


class Score(Body):
    model_config = example(nodes=["0", "2", "19"])
    LONG: ClassVar = {"nodes": "max_batch"}

    nodes: Long[ListedName]


class Explain(Body):
    model_config = example(node="19", limit=3)

    node: Name
    limit: Count = 10
    prediction: int | None = None
    """The `id` of one of its predictions, for the reasons as they were then."""
