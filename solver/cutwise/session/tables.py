"""Scores, labels and the queue as Arrow tables, which pandas and Polars take as they are."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from cutwise.arrays import Floats, Ints
from cutwise.learner import blocks
from cutwise.live.ids import LiveIds
from cutwise.log.state import NONE
from cutwise.session.core import Core

PIECE_NODES, _PIECE_CELLS = 1 << 15, 1 << 18


@dataclass(frozen=True)
class Scoring:
    """How far the scoring of the `nodes` that were unlabelled at its start has come."""

    classes: tuple[str, ...]
    ids: LiveIds
    nodes: Ints
    done: int = 0

    @property
    def left(self) -> int:
        return len(self.nodes) - self.done


def scoring(core: Core) -> Scoring:
    return Scoring(core.state.classes, core.state.graph.nodes, core.candidates())


def pieces(core: Core, progress: Callable[[int, int], None] | None) -> Iterator[Any]:
    """The scores of all unlabelled nodes, a table at a time."""
    rest = scoring(core)
    while rest.left:
        if progress:
            progress(rest.done, len(rest.nodes))
        table, rest = next_piece(core, rest, PIECE_NODES)
        yield table
    if progress:
        progress(rest.done, rest.done)


def next_piece(core: Core, scoring: Scoring, limit: int) -> tuple[Any, Scoring]:
    state = core.state
    nodes = scoring.nodes[scoring.done :][: min(limit, _PIECE_CELLS // len(state.classes))]
    done = scoring.done + len(nodes)
    if scoring.ids is not state.graph.nodes:  # it has moved, or been loaded again
        nodes = state.graph.indices(scoring.ids.names(nodes))
    nodes = nodes[(nodes != NONE) & (np.asarray(state.labels)[nodes] == NONE)]
    evidence = pa.array(state.components.have_labels(nodes))
    table = scores(core, nodes, scoring.classes).append_column("evidence", evidence)
    return table, replace(scoring, done=done)


def scores(core: Core, nodes: Ints, classes: tuple[str, ...] = ()) -> Any:
    """With the `classes` of an earlier time, the probabilities are conditional on those."""
    classes, labels = classes or core.state.classes, np.asarray(core.state.labels)[nodes]
    chances = np.zeros((len(classes), len(nodes)))
    known = np.flatnonzero(labels != NONE)
    chances[labels[known], known] = 1.0
    for rows in blocks(np.flatnonzero(labels == NONE), len(classes)):
        chances[:, rows] = core.beliefs.probabilities(nodes[rows]).T[: len(classes)]
    if classes != core.state.classes:
        chances /= chances.sum(axis=0)
    answers = _named(classes, core.beliefs.answers(nodes, chances.T))
    return scores_table(core.state.graph.id_column(nodes), answers, classes, chances)


def scores_table(nodes: Any, labels: Any, classes: tuple[str, ...], chances: Floats) -> Any:
    """`chances` is [class, node]."""
    names = ["node", "label", *(f"p_{name}" for name in classes)]
    return pa.Table.from_arrays([nodes, labels, *map(pa.array, chances)], names)


def labels(core: Core) -> Any:
    state, known = core.state, core.state.known()
    return pa.table(
        {
            "node": state.graph.id_column(known),
            "label": _named(state.classes, np.asarray(state.labels)[known]),
            "reviewer": _named(state.reviewers, np.asarray(state.authors)[known]),
        }
    )


def _named(names: Iterable[str], numbers: Ints) -> Any:
    return pa.array(list(names), pa.string()).take(pa.array(numbers, mask=numbers == NONE))
