"""Users' rows of labels, checked and numbered all at once."""

from typing import NamedTuple

import numpy as np

from cutwise.arrays import Ints
from cutwise.errors import Conflict, CutwiseError, InvalidInput
from cutwise.learner import learning_ranks
from cutwise.log.state import NONE, State
from cutwise.session import decide
from cutwise.values import LabelRows, Name, as_text, numbered_labels, shown


class Rows(NamedTuple):
    names: list[str]
    nodes: Ints
    labels: Ints

    def take(self, places: Ints) -> "Rows":
        names = list(map(self.names.__getitem__, places.tolist()))
        return Rows(names, self.nodes[places], self.labels[places])

    def between(self, start: int, stop: int) -> "Rows":
        return Rows(self.names[start:stop], self.nodes[start:stop], self.labels[start:stop])


def checked_rounds(state: State, given: LabelRows) -> Rows:
    """Rounds to play in order, each on another unlabelled node."""
    rows, _ = _numbered(state, given)
    if (known := np.asarray(state.labels)[rows.nodes] != NONE).any():
        decide.unlabelled(state, rows.names[known.argmax()])
    if (again := _first_rows(rows.nodes) != np.arange(len(known))).any():
        raise Conflict(f"The node {shown(rows.names[again.argmax()])} can be played only once.")
    return rows


def checked_batch(state: State, given: LabelRows) -> tuple[Rows, Ints]:
    """Each node of a batch once, with its class, in the order in which they are learned.

    It also gives the place of each among the rows, from 0.
    """
    rows, places = _numbered(state, given)
    first = _first_rows(rows.nodes)
    if (differs := rows.labels != rows.labels[first]).any():
        row = differs.argmax()
        node, (one, other) = rows.names[row], rows.labels[[first[row], row]]
        error = InvalidInput(
            f"The node {shown(node)} is given both {shown(state.classes[one])} and "
            f"{shown(state.classes[other])}. Keep one."
        )
        raise _at(error, places[row], node)
    once = np.flatnonzero(first == np.arange(len(first)))
    if not state.graph.schema.records:  # where a label's place follows from its time
        once = once[np.argsort(learning_ranks(rows.names)[once], kind="stable")]
    return rows.take(once), np.array(places, np.int64)[once] - 1


def _numbered(state: State, given: LabelRows) -> tuple[Rows, list[int]]:
    """The rows that have a label, and their places among all."""
    names, labels, places = [], [], []
    for place, (node, label) in numbered_labels(given):
        try:
            names.append(node if type(node) is str else as_text(node))
            labels.append(decide.class_number(state, label))
        except CutwiseError as error:
            raise _at(error, place, node) from None
        places.append(place)
    nodes = state.graph.indices(names)
    if (unknown := nodes < 0).any():
        try:
            state.graph.require(names)
        except CutwiseError as error:
            raise _at(error, places[unknown.argmax()], names[unknown.argmax()]) from None
    return Rows(names, nodes, np.array(labels, np.int64)), places


def _first_rows(nodes: Ints) -> Ints:
    """For each row, the first that has its node."""
    _, first, inverse = np.unique(nodes, return_index=True, return_inverse=True)
    found: Ints = first[inverse]
    return found


def _at(error: CutwiseError, place: int, node: Name) -> CutwiseError:
    return error.at(f"Label {place}, for the node {shown(node)}")
