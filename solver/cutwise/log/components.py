"""Which nodes are connected to a label, in a graph that grows."""

from array import array
from collections.abc import Iterable

import numpy as np

from cutwise.arrays import Ints, Mask


class Components:
    """A union-find over the components that the graph had when it was made, and each later node."""

    def __init__(self, component_of: Ints, labelled: Ints) -> None:
        count = int(component_of.max()) + 1
        self._of, self._shift = component_of, count - len(component_of)
        self._labels = array("q", np.bincount(component_of[labelled], minlength=count).tobytes())
        self._parents = array("q", np.arange(count).tobytes())

    def has_label(self, node: int) -> bool:
        return self._labels[self.root(node)] > 0

    def have_labels(self, nodes: Ints, in_turn: bool = False) -> Mask:
        """`has_label` for each node. With `in_turn`, each counts as labelled for those after it."""
        roots = self._roots(nodes)
        found: Mask = np.asarray(self._labels)[roots] > 0
        if in_turn and len(lacking := np.flatnonzero(~found)):
            found[np.delete(lacking, np.unique(roots[lacking], return_index=True)[1])] = True
        return found

    def count_label(self, node: int, more: int) -> None:
        self._labels[self.root(node)] += more

    def count_labels(self, nodes: Ints) -> None:
        np.add.at(np.asarray(self._labels), self._roots(nodes), 1)

    def grow(self, nodes: int, edges: Iterable[tuple[int, int]]) -> None:
        self._parents.extend(range(len(self._labels), len(self._labels) + nodes))
        self._labels.extend([0] * nodes)
        for one, other in edges:
            older, newer = self.root(one), self.root(other)
            if older != newer:
                older, newer = (older, newer) if older < newer else (newer, older)
                self._parents[newer] = older
                self._labels[older] += self._labels[newer]

    def root(self, node: int) -> int:
        root: int = self._of.item(node) if node < len(self._of) else node + self._shift
        parents = self._parents
        while parents[root] != root:
            parents[root] = parents[parents[root]]
            root = parents[root]
        return root

    def _roots(self, nodes: Ints) -> Ints:
        old, parents = nodes < len(self._of), np.asarray(self._parents)
        roots = np.where(old, self._of.take(nodes, mode="clip"), nodes + self._shift)
        while (parents[roots] != roots).any():
            parents[roots] = parents[parents[roots]]
            roots = parents[roots]
        return roots
