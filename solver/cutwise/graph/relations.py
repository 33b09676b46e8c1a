"""The edges again, told apart by direction and by kind. Only the learner looks at these."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows, check_total, merge_rows
from cutwise.limits import Limits
from cutwise.options import Duplicates
from cutwise.schema.columns import bytes_of
from cutwise.values import perhaps_meant, shown

_MOST_NOTES = 5


class Relations(Mapping[str, Any]):
    """From a name to a SciPy CSR array [node, neighbour] of signed weights.

    `by_kind` has one array for each kind of edge, or one under "" if edges have no kinds. If they
    are `directed` it is [source, target], and else symmetric. With their `transposes`, all
    arrays are taken as they are.
    """

    def __init__(
        self,
        by_kind: Mapping[str, Any] | None = None,
        directed: bool = False,
        transposes: Mapping[str, Any] | None = None,
    ) -> None:
        given = sorted((by_kind or {}).items())
        self.by_kind = {kind: array if transposes else _tidy(array) for kind, array in given}
        self.directed = directed
        self._arrays = {}
        for kind, array in self.by_kind.items():
            if directed:
                prefix = f"{kind}, " if kind else ""
                self._arrays[f"{prefix}outgoing"] = array
                self._arrays[f"{prefix}incoming"] = (
                    transposes[kind] if transposes else _tidy(array.T)
                )
            else:
                self._arrays[kind] = array

    @classmethod
    def from_rows(cls, rows: EdgeRows, duplicates: Duplicates, limits: Limits) -> "Relations":
        """From rows whose ids are in the order of the graph's nodes."""
        if rows.kinds is None:
            by_kind = {"": _merged(rows, slice(None), duplicates)} if rows.directed else {}
            return cls(by_kind, rows.directed)
        limits.check("max_relations", len(rows.kind_names), "kinds of edge")
        by_kind = {
            name: _merged(rows, rows.kinds == number, duplicates)
            for number, name in enumerate(rows.kind_names)
        }
        return cls(by_kind, rows.directed)

    def __getitem__(self, name: str) -> Any:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<Relations {list(self)}>"

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(filter(None, self.by_kind))

    @property
    def nbytes(self) -> int:
        return sum(map(bytes_of, self.values()))

    def incoming(self) -> list[Any]:
        """The transposes of `by_kind`, if it is directed."""
        return list(self.values())[1::2] if self.directed else []


def check_kinds(rows: EdgeRows, kinds: Sequence[str]) -> list[str]:
    """New edges have kinds exactly if the present ones do. Gives a note on each new kind."""
    if kinds and rows.kinds is None and len(rows.weights):
        raise InvalidInput(
            f"The graph's edges have kinds, such as {kinds[0]!r}. Give each new edge as "
            "[u, v, weight, kind]."
        )
    if not kinds and rows.kinds is not None:
        raise InvalidInput("The graph's edges have no kinds. Give each new edge as [u, v, weight].")
    new = [kind for kind in rows.kind_names if kind not in kinds][:_MOST_NOTES]
    return [f"Added the kind of edge {shown(kind)}.{perhaps_meant(kind, kinds)}" for kind in new]


def _merged(rows: EdgeRows, chosen: Any, duplicates: Duplicates) -> Any:
    n = len(rows.ids)
    sources, targets, weights = rows.sources[chosen], rows.targets[chosen], rows.weights[chosen]

    def upper(which: Any, duplicates: Duplicates) -> Any:
        pairs, _ = merge_rows(n, sources[which], targets[which], weights[which], duplicates)
        return sparse.csr_array((pairs.weights, (pairs.low, pairs.high)), shape=(n, n))

    if not rows.directed:
        half = upper(slice(None), duplicates)
        return half + half.T
    both = False if rows.two_way is None else rows.two_way[chosen]
    rule: Duplicates = "mean" if duplicates == "mean" else "sum"
    return upper((sources < targets) | both, rule) + upper((sources > targets) | both, rule).T


def _tidy(array: Any) -> Any:
    """In the types of the graph's own matrix, sorted, without zeros and read-only."""
    array = sparse.csr_array(array, dtype=np.float64, copy=True)
    check_total(np.abs(array.data).max(initial=0))
    array.sum_duplicates()
    array.eliminate_zeros()
    array.indices = array.indices.astype(np.int32, copy=False)
    array.indptr = array.indptr.astype(np.int32, copy=False)
    for part in (array.data, array.indices, array.indptr):
        part.flags.writeable = False
    return array
