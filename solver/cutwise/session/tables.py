"""Scores, labels and the queue as Arrow tables, which pandas and Polars take as they are."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from cutwise.arrays import Ints
from cutwise.errors import Conflict
from cutwise.learner import blocks
from cutwise.live.ids import LiveIds
from cutwise.log.state import NONE
from cutwise.session import decide
from cutwise.session.checks import Checks
from cutwise.session.score_files import write_scores
from cutwise.values import Name

_PIECE_NODES, _PIECE_CELLS = 1 << 15, 1 << 18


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


class Tables(Checks):
    def write_scores(
        self,
        file: str | PathLike[str] | TextIO,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """Write `scores()` as CSV, or as Parquet to a `.parquet` file.

        `progress` hears how many nodes are done, and of how many.
        """

        def tables(scoring: Scoring) -> Iterator[Any]:
            while scoring.left:
                if progress:
                    progress(scoring.done, len(scoring.nodes))
                table, scoring = self.score_next(scoring)
                yield table
            if progress:
                progress(scoring.done, scoring.done)

        with self._turn():
            write_scores(file, self._state.classes, tables(self.scoring()))

    def scoring(self) -> Scoring:
        """For `score_next`, between whose calls the session may go on."""
        with self._turn():
            return Scoring(self._state.classes, self.live.nodes, self._candidates())

    def score_next(self, scoring: Scoring, limit: int = _PIECE_NODES) -> tuple[Any, Scoring]:
        """The rows of `write_scores` for up to `limit` more nodes, if they are still unlabelled,
        and how far that has come. It changes nothing, so it may be tried again."""
        with self._turn():
            state = self._state
            if state.classes != scoring.classes:
                raise Conflict("The session has gained a class, which the file lacks. Ask again.")
            nodes = scoring.nodes[scoring.done :][: min(limit, _PIECE_CELLS // len(state.classes))]
            done = scoring.done + len(nodes)
            if scoring.ids is not self.live.nodes:  # it has moved, or been loaded again
                nodes = self.live.indices(scoring.ids.names(nodes))
            nodes = nodes[(nodes != NONE) & (np.asarray(state.labels)[nodes] == NONE)]
            evidence = pa.array(state.components.have_labels(nodes))
            table = self._scores_of(nodes).append_column("evidence", evidence)
            return table, replace(scoring, done=done)

    def scores_table(self, nodes: Iterable[Name] | None = None) -> Any:
        """`node`, `label` and a `p_` column for each class, by default for `unlabelled()`.

        It has a row for each of `nodes`, in their order. A labelled one has 1 for its label.
        """
        with self._turn():
            if nodes is None:
                return self._scores_of(self._candidates())
            return self._scores_of(
                np.fromiter(map(self.live.index, decide.listed(nodes)), np.int64)
            )

    def queue_table(self, label: Name | None = None, limit: int = 20) -> Any:
        """`queue` with the columns of `scores_table`."""
        with self._turn():
            return self.scores_table([belief.node for belief in self.queue(label, limit)])

    def labels_table(self) -> Any:
        """`node`, `label` and `reviewer` for each labelled node, in graph order."""
        with self._turn():
            state, known = self._state, self._state.known()
            return pa.table(
                {
                    "node": self.live.id_column(known),
                    "label": _named(state.classes, np.asarray(state.labels)[known]),
                    "reviewer": _named(state.reviewers, np.asarray(state.authors)[known]),
                }
            )

    def _scores_of(self, nodes: Ints) -> Any:
        classes, labels = self._state.classes, np.asarray(self._state.labels)[nodes]
        chances = np.zeros((len(classes), len(nodes)))
        known = np.flatnonzero(labels != NONE)
        chances[labels[known], known] = 1.0
        for rows in blocks(np.flatnonzero(labels == NONE), len(classes)):
            chances[:, rows] = self._learner.probabilities(nodes[rows]).T
        columns = {f"p_{name}": column for name, column in zip(classes, chances, strict=True)}
        likeliest = _named(classes, chances.argmax(axis=0))
        return pa.table({"node": self.live.id_column(nodes), "label": likeliest, **columns})


def _named(names: Iterable[str], numbers: Ints) -> Any:
    return pa.array(list(names), pa.string()).take(pa.array(numbers, mask=numbers == NONE))
