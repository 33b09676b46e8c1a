"""What a session needs of a learner. tests/library/learner/test_protocol.py has the checks."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar, Literal, Protocol, Self

from cutwise.arrays import Arrays, Floats, Ints, Mask
from cutwise.graph import Graph, Where
from cutwise.learner.attributes import LiveTable
from cutwise.learner.picking import Ties
from cutwise.live import LiveGraph

NO_SHARES: Mapping[int, float] = MappingProxyType({})


@dataclass(frozen=True)
class Influence:
    """A known label that the walks from a node reached. Nodes and classes are indices."""

    node: int
    label: int
    share: float  # of the weight of all the labels reached
    supports: bool  # False if most of it arrives over an odd number of negative edges
    path: tuple[int, ...]  # along edges, from the node asked about to `node`


@dataclass(frozen=True)
class Weight:
    """By how much an attribute or a relation raises the log odds of a node's likeliest class."""

    kind: Literal["attribute", "relation"]
    name: str
    weight: float


class Learner(Protocol):
    """Beliefs that follow, bit for bit, from the labels given to it: looking changes nothing.

    Nodes and classes are indices. It has one caller at a time, and never sees the seed.
    """

    VERSION: ClassVar[str]  # another for every change in its answers or in `state`
    EXPERTS: ClassVar[tuple[str, ...]]  # the names of its first rows of votes
    interrupted: bool  # True if Ctrl-C or a fault cut it short while it caught up with its labels

    def __init__(
        self,
        graph: Graph | LiveGraph,
        classes: int,
        shares: Mapping[int, float] = NO_SHARES,
        where: Where | None = None,
    ) -> None:
        """`shares` says how common some classes are among the nodes within `where`."""

    @property
    def among(self) -> Mask:
        """The nodes within `where`."""

    def terrain(self) -> tuple[Ties, LiveTable]:
        """What it knows of the nodes, for picking some. The ties hold until the graph changes, and
        the table until it makes its model anew."""

    def assess(self, node: int) -> tuple[Floats, Floats]:
        """An unlabelled node's probabilities [class], and the votes [expert, class].

        With attributes, one more row is the vote of a model on those alone: all 0 if it has none.
        """

    def probabilities(self, nodes: Ints) -> Floats:
        """[node, class]: exactly what `assess` gives."""

    def explain(self, node: int, limit: int) -> list[Influence]:
        """Up to `limit` labels that weigh most in a node's probabilities, heaviest first."""

    def weigh(self, node: int, limit: int) -> list[Weight]:
        """Up to `limit` attributes and relations that weigh most there, for or against."""

    def nearby(self, node: int, limit: int) -> Ints:
        """Up to `limit` unlabelled nodes that a label on `node` moves most, strongest first."""

    def learn(
        self, node: int, label: int, scored: bool = True, batch: int = 1, picked: bool = False
    ) -> None:
        """Take a new label: in a round or as history, among how many, and whether on a lease."""

    def learn_history(self, nodes: Ints, labels: Ints, batch: int) -> None:
        """`learn` each of different nodes, unscored and unpicked, among so many labels."""

    def relabel(self, node: int, label: int, batch: int = 1) -> None:
        """Correct a known label, or withdraw it with -1."""

    def play(
        self, nodes: Sequence[int], labels: Sequence[int], picked: Container[int] = ()
    ) -> tuple[Floats, Floats]:
        """`assess` and then `learn` each node in turn. Gives what `assess` gave, stacked."""

    def grow(self) -> None:
        """Take note that its live graph has changed. The labels so far can no longer be undone."""

    def moved(self, graph: Graph | LiveGraph, places: Ints) -> Self:
        """A new learner on `graph`, in which node i of the old graph is `places[i]`."""

    def set_shares(self, shares: Mapping[int, float]) -> None:
        """Go on with other shares. The labels so far can no longer be undone exactly."""

    def state(self) -> Arrays:
        """Copies of all that `restore` needs, with no Python objects in them."""

    @classmethod
    def restore(
        cls,
        graph: Graph | LiveGraph,
        classes: int,
        shares: Mapping[int, float],
        state: Arrays,
        where: Where | None = None,
    ) -> Self:
        """One that goes on as the giver of `state` would. ValueError or KeyError if it misfits."""

    @classmethod
    def warm_up(cls, attributes: bool = True) -> None:
        """Compile all that it needs, or all but what attributes need, so that no round waits."""
