"""Requests and replies for looking at a session's graph."""

from dataclasses import dataclass

from pydantic import Field

from cutwise.browse import EntityRecords, Ties, Value
from cutwise.session import Explanation
from cutwise_service.http.schemas.bodies import Surroundings
from cutwise_service.http.schemas.fields import Body, Name, example


class SessionSurroundings(Surroundings):
    also: list[Name] = Field(default_factory=list, max_length=1000)
    """Nodes to add wherever they are, such as those on an explanation's paths."""


class Look(Body):
    model_config = example(node="19", limit=3)

    node: Name
    limit: int = Field(5, ge=1, le=100)
    """The most reasons and weights, and the most neighbours in each relation."""
    records: int = Field(10, ge=0, le=50)
    """For each entity of a record, the most earlier records. Half as many later ones come too."""
    explain: bool = True
    """False leaves out all that the learner thinks, as for a check's sample."""


@dataclass(frozen=True)
class SessionGraph:
    """The graph that a session is on now. `name` and `notes` are those of the stored one.

    `version` is another text after a change of its nodes or edges. For a table of records, `links`
    are its columns that name entities, and `time` is the attribute with each record's time.
    `dated` is false only if those times are plain numbers.
    """

    id: str
    name: str | None
    nodes: int
    edges: int
    signed: bool
    directed: bool
    notes: tuple[str, ...]
    version: str
    links: list[str]
    time: str | None
    dated: bool


@dataclass(frozen=True)
class Total:
    """The `count` and the summed `share` of the reasons that have one `label` and `supports`."""

    label: str
    supports: bool
    count: int
    share: float


@dataclass(frozen=True)
class NodeFacts:
    """All about one node. `degree` counts its neighbours, and `labels` are those of the listed.

    A node with a `label` has no `belief`. `totals` sum its 2,000 heaviest reasons. On a table
    of records, `linked` has the records that share an entity with it, nearest in time.
    """

    node: str
    label: str | None
    degree: int
    attributes: list[Value]
    ties: list[Ties]
    labels: list[tuple[str, str]]
    belief: Explanation | None
    totals: list[Total]
    linked: list[EntityRecords]
