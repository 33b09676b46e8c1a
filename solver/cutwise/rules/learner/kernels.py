"""The compiled part of the learner: walks, features and the Newton step."""

from typing import Any

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.jit import kernel

START = np.array([0, 0.3, 1, 0.7, 0, 0, 0, 0, 0, 0, 0], np.float64)
ROOM = 1 << 16


@kernel()
def walk(graph: Any, labels: Ints, work: Any, node: int, decay: float, stop: bool) -> int:
    """Push mass from `node` over states 2 * node + sign; return how many were reached."""
    indptr, indices, weights, degrees = graph
    slot_of, states, parents, mass, left, queue = work
    states[0], parents[0], mass[0], left[0], queue[0] = 2 * node, -1, 1.0, 1.0, 0
    slot_of[2 * node] = 0
    count, head, tail = 1, 0, 1
    while head < tail:
        slot = queue[head]
        head += 1
        u = states[slot] >> 1
        flow = decay * left[slot] / max(degrees[u], 1e-300)
        left[slot] = 0.0
        for edge in range(indptr[u], indptr[u + 1]):
            v = indices[edge]
            state = 2 * v + ((states[slot] & 1) ^ (weights[edge] < 0))
            to = slot_of[state]
            if to < 0:
                if count == ROOM:
                    continue
                to = slot_of[state] = count
                states[to], parents[to], mass[to], left[to] = state, slot, 0.0, 0.0
                count += 1
            bar = 1e-4 * (indptr[v + 1] - indptr[v])
            before = left[to]
            mass[to] += flow * abs(weights[edge])
            left[to] += flow * abs(weights[edge])
            if before < bar <= left[to] and tail < ROOM and not (stop and labels[v] >= 0):
                queue[tail] = to
                tail += 1
    for slot in range(count):
        slot_of[states[slot]] = -1
    return count


@kernel()
def _add(row: Floats, label: int, against: int, amount: float) -> None:
    if against:
        for c in range(len(row)):
            if c != label:
                row[c] += amount / (len(row) - 1)
    else:
        row[label] += amount


@kernel()
def _bucket(degree: int) -> int:
    return min(int(np.log2(degree + 1)), 15)


@kernel()
def assess(
    graph: Any, known: Any, work: Any, node: int, x: Floats, p: Floats, votes: Floats
) -> None:
    """Fill in a node's features, probabilities and the experts' votes."""
    indptr, indices, weights, _ = graph
    labels, residuals, counts, buckets, links, theta, _ = known
    states, mass = work[1], work[3]
    classes = len(p)
    x[:] = 0.0
    for row in (0, 2):
        for slot in range(walk(graph, labels, work, node, 0.85 if row else 0.97, row == 0)):
            u, against = states[slot] >> 1, states[slot] & 1
            if labels[u] >= 0:
                amount = mass[slot] / (np.sqrt(indptr[u + 1] - indptr[u]) if row else 1.0)
                _add(x[row], labels[u], against, amount)
                for c in range(classes if row else 0):
                    x[4, c] += (1 - 2 * against) * amount * residuals[u, c]
        total = max(x[row].sum(), 1e-300)
        for c in range(classes):
            x[row, c] /= total
            x[row + 1, c] = np.log(x[row, c] + 0.02)
            x[4, c] /= total
    seen = 0
    for edge in range(indptr[node], indptr[node + 1]):
        label = labels[indices[edge]]
        if label >= 0:
            seen += 1
            _add(x[5], label, weights[edge] < 0, abs(weights[edge]))
            _add(x[6], label, weights[edge] < 0, 1.0)
    total = max(x[5].sum(), 1e-300)
    for c in range(classes):
        row_sum = links[c].sum() + classes
        for other in range(classes):
            if x[6, other] > 0:
                x[8, c] += x[6, other] / seen * np.log((links[c, other] + 1) / row_sum)
    bucket = _bucket(indptr[node + 1] - indptr[node])
    for c in range(classes):
        x[5, c] /= total
        x[6, c] = np.log1p(x[6, c])
        x[9, c] = np.log(counts[c] + 1)
        x[10, c] = np.log((buckets[c, bucket] + 1) / (counts[c] + 16))
        p[c] = 0.0
        for i in range(len(theta)):
            p[c] += theta[i] * x[i, c]
    top = p.max()
    for c in range(classes):
        p[c] = np.exp(max(p[c] - top, -30.0))
    p /= p.sum()
    for expert, row in enumerate((5, 0, 2, 9)):
        top = x[row].max()
        for c in range(classes):
            votes[expert, c] = x[row, c] >= top * (1 - 1e-9)
        votes[expert] /= votes[expert].sum()


@kernel()
def assess_many(graph: Any, known: Any, work: Any, nodes: Ints, out: Floats) -> None:
    x, votes = np.empty((len(START), out.shape[1])), np.empty((4, out.shape[1]))
    for i in range(len(nodes)):
        assess(graph, known, work, nodes[i], x, out[i], votes)


@kernel()
def tally(graph: Any, known: Any, node: int, label: int, change: int) -> None:
    """Put a label into the counts (`change` 1) or take it out (-1)."""
    indptr, indices, _, _ = graph
    labels, _, counts, buckets, links, _, _ = known
    labels[node] = label if change > 0 else -1
    counts[label] += change
    buckets[label, _bucket(indptr[node + 1] - indptr[node])] += change
    for edge in range(indptr[node], indptr[node + 1]):
        other = labels[indices[edge]]
        if other >= 0:
            links[label, other] += change
            links[other, label] += change


@kernel()
def learn(graph: Any, known: Any, node: int, label: int, x: Floats, p: Floats) -> None:
    """One Newton step, then the label joins the counts."""
    _, residuals, counts, _, _, theta, covariance = known
    size = len(theta)
    mean = np.zeros(size)
    for i in range(size):
        mean[i] = (x[i] * p).sum()
    for i in range(size):
        for j in range(size):
            for c in range(len(p)):
                covariance[i, j] += p[c] * (x[i, c] - mean[i]) * (x[j, c] - mean[j])
    if counts.sum() >= 20:
        theta += np.linalg.solve(covariance, x[:, label] - mean)
    for c in range(len(p)):
        residuals[node, c] = (c == label) - p[c]
    tally(graph, known, node, label, 1)
