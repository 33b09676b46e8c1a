"""The kind of each edge, from a column of text."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from cutwise.arrays import Ints
from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.limits import Limits


class EdgeKinds:
    """Collects the cells batch by batch, so that too many kinds are refused early."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._numbers: dict[str, int] = {}
        self._parts: list[Ints] = []

    def add(self, cells: Any, unit: str, lines: Any) -> None:
        if (row := pc.index(cells, "").as_py()) >= 0:
            raise InvalidInput(
                f"{unit} {lines[row]}: the edge has no kind. Give it one, or check `relation`.",
                "relation",
            )
        encoded = cells.dictionary_encode()
        names = encoded.dictionary.to_pylist()
        numbers = [self._numbers.setdefault(name, len(self._numbers)) for name in names]
        self._limits.check("max_relations", len(self._numbers), "kinds of edge or more")
        self._limits.check("max_id_length", max(map(len, names)), "characters in a kind of edge")
        self._parts.append(np.array(numbers, np.int32)[encoded.indices.to_numpy()])

    def given_to(self, rows: EdgeRows) -> EdgeRows:
        if not self._parts:
            return rows
        return replace(rows, kinds=np.concatenate(self._parts), kind_names=list(self._numbers))
