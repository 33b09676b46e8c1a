"""Follows a change in a few entries of x outward, node by node, for as long as it stays local.

This is the push method of personalised PageRank, with the box. Sweeps finish what it leaves.
"""

import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import kernel
from cutwise.programs.native.layout import Csr, Places
from cutwise.programs.native.sweeps import OMEGA, Work


@kernel(_nrt=False, fastmath={"contract"}, error_model="numpy", forceinline=True)
def push(
    work: Work, csr: Csr, place: Places, inverse: Floats, x: Floats, s: float, least: float
) -> None:
    """Load x, and update the nodes where it changed, then their neighbours, and so on.

    Needs `work.lf` to be Lf, and keeps it so. A step is taken only if degree * step^2, which is
    about s times what it gains, is more than `least` for each edge that it visits. Overwrites
    `work.point`.
    """
    indptr, indices, weights, unit = csr
    f, lf, n = work.f, work.lf, len(x)
    # These visits miss the caches, and cost about as much as two sweeps. The queue has room for n.
    visits = min(n, len(indices) // 16)
    queue, queued = work.scratch.view(np.uint32), work.point.view(np.uint8)
    head = tail = 0
    for v in range(n):
        u, queued[v] = place[v], 0
        if work.x[u] != x[v]:
            work.x[u], queue[tail], queued[v] = x[v], v, 1
            tail += 1
            if not inverse[u]:
                f[u] = np.sign(x[v])
    while head < tail:
        v = queue[head]
        head += 1
        u, count, queued[v] = place[v], indptr[v + 1] - indptr[v], 0
        new = min(1.0, max(-1.0, f[u] + OMEGA * (s * x[v] - lf[u]) * inverse[u]))
        step = new - f[u]
        if not step * step > least * count * inverse[u]:
            continue
        visits -= count + 1
        if visits < 0:
            return
        f[u] = new
        lf[u] += step / inverse[u]
        # Writing every neighbour and keeping only the new ones is faster than a branch.
        for k in range(np.uint32(indptr[v]), np.uint32(indptr[v + 1])):
            other = np.uint32(indices[k])
            lf[place[other]] -= weights[k] * (step / unit)
            queue[tail] = other
            tail += 1 - queued[other]
            queued[other] = 1
        # Over-relaxation leaves the node itself past its best value.
        queue[tail], queued[v] = v, 1
        tail += 1
