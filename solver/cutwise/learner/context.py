"""The features of a live graph. They are made on one version, and follow later ones for a while."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.graph import Graph, Where, within
from cutwise.learner.calibration.sampling import TINY_GRAPH
from cutwise.learner.features.edge_changes import Relation
from cutwise.learner.features.history import History
from cutwise.learner.features.live_table import LiveTable
from cutwise.learner.features.relations import most_nodes, relation_graphs, relations_of, room_for
from cutwise.learner.features.table import table_of
from cutwise.learner.features.walk_graph import WalkGraph
from cutwise.learner.labels import NONE
from cutwise.learner.parameters import ENSEMBLE, TABLE
from cutwise.live import LiveGraph, Version


class LabelState(NamedTuple):
    """All that a context holds about some nodes' labels."""

    nodes: Ints
    labels: Ints
    picked_at: Ints
    predicted: Singles  # [node, walk, rank, 2]


class Context:
    """What the models read, with the labels that the trainer has put in so far.

    Its arrays over nodes have room for more.
    """

    def __init__(self, live: LiveGraph, made: Version, classes: int, where: Where | None) -> None:
        self._live, self._where, self.classes = live, where, classes
        self.graph = graph = live.packed(made)
        self.table, size = LiveTable(live, graph, made), room_for(len(graph))
        # The walks on the whole graph come first, and then those on single relations.
        self.walks = [WalkGraph(graph, classes, size, made.signed, Relation())]
        self.relation_names = list(relation_graphs(graph).values())
        for each, (name, *_) in relation_graphs(graph).items():
            kind, reverse, *_ = relations_of(graph, live.kinds)[name]
            relation = Relation(kind) if len(each) < size else Relation(kind, reverse, True, size)
            self.walks.append(
                WalkGraph(each, classes, size + relation.shift, made.signed, relation)
            )
        self.labels, self.picked_at = self.walks[0].known.labels, np.zeros(size, np.int32)
        self._within = within(graph.attributes, len(graph), where)
        self._few_within = self._within.sum() < TINY_GRAPH[1]
        self.among = np.pad(self._within, (0, size - len(graph)))  # the nodes within `where`
        self.log_degrees = np.frexp(np.diff(graph.indptr))[1].astype(np.int8).tobytes()
        self._hashes = np.zeros(size, np.uint64)  # 0 until one is needed
        self._made = made
        self._history: History | None = None

    def follow(self, version: Version) -> None:
        live, since = self._live, self.table.version
        self.table.version = version
        for walks in self.walks if version != since else ():
            walks.change_edges(live.log.rows[since.rows : version.rows])
        self.among[since.nodes : version.nodes] = not self._where
        if self._where and (nodes := live.updated[since.updates : version.updates]):
            columns = live.attributes(nodes, self._where, version)
            self.among[nodes] = within(columns, len(nodes), self._where)

    def move_to(self, live: LiveGraph) -> None:
        """Go on with the graph of which it has had a snapshot so far."""
        self._live = self.table.live = live
        if self._history:
            self._history.live = live

    def numbers(self, name: str, nodes: Ints) -> Floats:
        return self._live.numbers(name, nodes, self.table.version)

    def history(self) -> History:
        """The times of the edges up to now. They are read only if they are asked for."""
        self._history = self._history or History(self._live, self._made, len(self.among))
        self._history.follow(self.table.version)
        return self._history

    def touched(self, since: Version) -> Ints:
        """The nodes whose edges or attributes have changed since then."""
        return self._live.touched(since, self.table.version)

    def population(self) -> Mask:
        """The nodes that stand for the ordinary ones: those within `where`, unless they are few."""
        if self._few_within:
            return np.arange(len(self.among)) < self.table.version.nodes
        return self.among

    @cached_property
    def shuffled(self) -> Ints:
        """The population as it was when the context was made, in a fixed random order."""
        return np.random.default_rng(0).permutation(np.flatnonzero(self._within | self._few_within))

    def known(self) -> Ints:
        return np.flatnonzero(self.labels != NONE)

    def label_count(self) -> int:
        return int(self.walks[0].known.counts.sum())

    def hashes(self, nodes: Ints) -> NDArray[np.uint64]:
        new = nodes[self._hashes[nodes] == 0]
        self._hashes[new] = learning_ranks(self._live.names(new))
        return self._hashes[nodes]

    def set_labels(self, nodes: Ints, labels: Ints, picked_at: Ints) -> None:
        self.picked_at[nodes] = picked_at
        for walks in self.walks:
            walks.set_labels(nodes, labels)

    def label_state(self, nodes: Ints) -> LabelState:
        predicted = np.stack([walks.known.predicted[nodes] for walks in self.walks], axis=1)
        return LabelState(nodes, self.labels[nodes], self.picked_at[nodes], predicted)

    def earliest(self, states: Sequence[LabelState | list[int]]) -> LabelState:
        """Each node as the first of these states has it. A list names nodes without a label."""
        parts = [self.label_state(np.empty(0, np.int64))]
        for state in states:
            if isinstance(state, list):
                state = self.label_state(np.array(state))
                state.labels[:], state.picked_at[:] = NONE, 0
            parts.append(state)
        joined = LabelState(*map(np.concatenate, zip(*parts, strict=True)))
        first = np.unique(joined.nodes, return_index=True)[1]
        return LabelState._make(column[first] for column in joined)

    def restore(self, state: LabelState) -> None:
        self.picked_at[state.nodes] = state.picked_at
        for i, walks in enumerate(self.walks):
            walks.set_labels(state.nodes, state.labels, state.predicted[:, i])


def learning_ranks(nodes: Iterable[str]) -> NDArray[np.uint64]:
    """Sort by these to learn labels in an order that has nothing to do with how they came.

    The seed stays out of it, so `probabilities` never depend on the seed: labels may then react
    to them without harm to the guarantee.
    """
    digests = b"".join([blake2b(node.encode(), digest_size=12).digest() for node in nodes])
    return np.frombuffer(digests, ">u8, >u4")["f0"].astype(np.uint64)


def paying_rows(labels: int) -> int:
    """Under a window, the rows of changes to the edges over which a relearning is amortised."""
    return TABLE.rows_per_label * min(labels, ENSEMBLE.most_rows)


def outgrown(made: Version, before: Version, now: Version, paying: int) -> bool:
    """Whether a context that was `made` at one version should not take the step from `before`."""
    most = max(TABLE.changed_at_once * made.edges, TABLE.few_changes, paying)
    return now.rows - before.rows > most or cannot_follow(made, now) or is_ageing(made, now, paying)


def cannot_follow(made: Version, now: Version) -> bool:
    room = made.nodes if made.nodes < TINY_GRAPH[1] else room_for(made.nodes)
    is_alike = (now.kinds, now.columns, now.signed) == (made.kinds, made.columns, made.signed)
    return now.nodes > room or not is_alike


def is_ageing(made: Version, now: Version, paying: int) -> bool:
    """With `paying` rows only growth counts, since a fold follows the edges that are replaced."""
    share, few = TABLE.changed_share, TABLE.few_changes
    changed = now.edges - made.edges if paying else now.rows - made.rows
    return (
        now.nodes > most_nodes(made.nodes)
        or changed > max(share * made.edges, few, paying)
        or now.updates - made.updates > max(share * made.nodes, few)
    )


def forget(graph: Graph) -> None:
    """Free what was made for a graph once nothing uses it: a log keeps every graph of its past."""
    table_of.forget(graph)
    relation_graphs.forget(graph)
