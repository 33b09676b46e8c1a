"""A graph renumbered and packed for sweeps.

Nodes are grouped by colour, so that no two in a group are neighbours and a whole group can be
updated at once. Their neighbours are stored in four lanes, which gives the processor four sums to
work on. A *bundle* is up to four nodes with a lane each, or one of high degree across all four.
This is the sliced ELLPACK format for sparse matrices (SELL-C), with bundles as slices of height 4.
A *strip* is a run of bundles of one colour and one shape, which one tight loop goes through.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints, Mask
from cutwise.graph import Graph
from cutwise.jit import kernel
from cutwise.programs.certificate import EPS, weight_unit

# Numba checks a signed index for being negative at every access.
Places: TypeAlias = NDArray[np.uint32]

LANES = 4  # the sweeps keep each lane's sum in a variable of its own
WIDE = 24  # from this many neighbours up, a node has a bundle to itself
# Vectors end in zeros: empty lanes read them, and a short bundle's spare sums land there. They also
# keep vectors far enough apart that compiled loops take the same path wherever they are allocated.
SPARE = 32


class Csr(NamedTuple):
    """The graph's adjacency matrix in compressed sparse rows, in the graph's order and units."""

    indptr: Ints  # (nodes + 1,)
    indices: Ints  # (2 edges,)
    weights: Floats  # (2 edges,)
    unit: float  # `Layout.unit`


class Lanes(NamedTuple):
    """What a sweep reads. Weights are divided by `Layout.unit`. Each list of starts has an end."""

    leaves: int  # how many nodes of the first colour have one neighbour; they come first
    groups: Places  # (colours + 1,): the first strip of each colour
    strips: Places  # (strips + 1,): the first node of each strip
    rows: Places  # (strips + 1,): where each strip's neighbours start
    lengths: Places  # (strips,): the neighbours of each of its bundles, with those of empty lanes
    heights: Places  # (strips,): the nodes of each of its bundles
    neighbours: NDArray[np.uint64]  # (rows[-1] / 2,): the four lanes, interleaved, two to a word
    loads: Places  # (strips + 1,): where each strip's weights start; it has none if all are 1
    weights: Floats  # (loads[-1],): one for each half of a word of `neighbours`
    degrees: Floats  # (size,): the sum of |w| at each node
    inverse: Floats  # (size,): 1/degree; 0 for isolated nodes, which come last and are in no bundle
    roots: NDArray[np.float32]  # (size,): sqrt(degree)
    earlier: NDArray[np.float32]  # (size,): the share of the degree that goes to earlier colours


class Layout:
    """`place[u]` is where the graph's node u stands in the solver's vectors."""

    def __init__(self, graph: Graph) -> None:
        n = len(graph)
        self.unit, weighted = _weighted_nodes(graph)
        self.csr = Csr(graph.indptr, graph.indices, graph.weights, self.unit)
        counts = np.diff(graph.indptr)
        colour = _colour(graph.indptr, graph.indices, np.argsort(counts, kind="stable"))
        # Nodes with like counts share a bundle, so that few of its lanes are empty. Among those
        # a component stays together, for the shift.
        order = np.lexsort((graph.component_of, counts, colour))
        self.place: Places = np.empty(n, np.uint32)
        self.place[order] = np.arange(n)
        self.size = n + SPARE

        linked = order[: np.count_nonzero(counts)]
        groups, strips, lengths, heights, loaded = _strips(
            colour[linked], counts[linked], weighted[linked]
        )
        slots = np.diff(strips) // heights * lengths
        rows, loads = (np.r_[0, np.cumsum(x)].astype(np.uint32) for x in (slots, slots * loaded))
        neighbours = np.full(int(rows[-1]), n, np.uint32)
        words = neighbours.view(np.uint64)  # Numba runs on little-endian machines only
        weights = np.zeros(int(loads[-1]))
        degrees = self.spread(np.where(weighted, graph.degrees / self.unit, counts))
        inverse = 1 / np.where(degrees > 1e-300, degrees, np.inf)
        roots = np.sqrt(degrees).astype(np.float32)
        earlier = np.zeros(self.size, np.float32)
        leaves = int(np.count_nonzero((counts == 1) & (colour == 0)))
        self.lanes = Lanes(
            *(leaves, groups, strips, rows, lengths, heights, words, loads, weights),
            *(degrees, inverse, roots, earlier),
        )
        _fill(self.lanes, neighbours, self.csr, order, self.place)
        weights /= self.unit
        # Bounds the summed rounding error of the entries of Lf, for any f in the box.
        self.error = 2 * EPS * float(((counts + 2) * degrees[self.place]).sum())

    def spread(self, values: Floats | Ints | Places) -> Floats:
        """From the graph's order to the solver's."""
        vector = np.zeros(self.size)
        vector[self.place] = values
        return vector


@kernel()
def _colour(indptr: Ints, indices: Ints, order: Ints) -> Ints:
    """Greedy colouring: each node gets the least colour that no neighbour has; if isolated, n."""
    n = len(order)
    colour = np.full(n, n, np.int32)
    seen_by = np.full(n + 1, -1, np.int32)
    for u in order:
        if indptr[u] < indptr[u + 1]:
            for k in range(indptr[u], indptr[u + 1]):
                seen_by[colour[indices[k]]] = u
            least = 0
            while seen_by[least] == u:
                least += 1
            colour[u] = least
    return colour


def _weighted_nodes(graph: Graph) -> tuple[float, Mask]:
    """The unit of weight, and the nodes whose weights must be stored.

    Many graphs have one weight but for a few repeated edges. Leaving it out halves the memory.
    """
    usual = abs(float(graph.weights[len(graph.weights) // 2]))
    others = graph.weights != usual
    if np.count_nonzero(others) > len(graph) / 20:
        return weight_unit(graph), np.ones(len(graph), np.bool_)
    weighted = np.zeros(len(graph), np.bool_)
    weighted[graph.indices[others]] = True
    return usual, weighted


def _strips(colour: Ints, counts: Ints, weighted: Mask) -> tuple[Places, ...]:
    """The `groups`, `strips`, `lengths` and `heights` of nodes that are already in their final
    order, and whether each strip has weights."""
    n = len(colour)
    opens = np.diff(colour, prepend=-1) != 0
    rank = np.arange(n) - np.flatnonzero(opens)[colour]
    bundles = np.flatnonzero((rank % LANES == 0) | (counts >= WIDE))
    longest, heights = np.maximum.reduceat(counts, bundles), np.diff(bundles, append=n)
    lengths = LANES * np.where(heights == 1, -(-longest // LANES), longest)
    shapes = np.array([lengths, heights, np.logical_or.reduceat(weighted, bundles)])
    first = np.flatnonzero(opens[bundles] | np.diff(shapes, prepend=0).any(axis=0))
    groups = np.append(np.flatnonzero(opens[bundles[first]]), len(first))
    found = groups, np.append(bundles[first], n), *shapes[:, first]
    return tuple(each.astype(np.uint32) for each in found)


@kernel(_nrt=False)
def _fill(lanes: Lanes, neighbours: Places, csr: Csr, order: Ints, place: Places) -> None:
    """Copy the edges into the lanes, and work out `earlier`. `order` is the inverse of `place`."""
    strips, rows, loads = lanes.strips, lanes.rows, lanes.loads
    for strip in range(len(strips) - 1):
        first, height = np.int64(strips[strip]), np.int64(lanes.heights[strip])
        for at in range(first, strips[strip + 1]):
            bundle, lane = divmod(at - first, height)
            u, slot = order[at], rows[strip] + bundle * lanes.lengths[strip] + lane
            earlier = whole = 0.0
            for k in range(csr.indptr[u], csr.indptr[u + 1]):
                neighbours[slot] = place[csr.indices[k]]
                if loads[strip] < loads[strip + 1]:
                    lanes.weights[slot - rows[strip] + loads[strip]] = csr.weights[k]
                earlier += abs(csr.weights[k]) * (neighbours[slot] < first)
                whole += abs(csr.weights[k])
                slot += 1 if height == 1 else LANES
            lanes.earlier[at] = earlier / whole
