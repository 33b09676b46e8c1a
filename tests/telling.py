"""Generated graphs on which one kind of evidence alone tells the class: node i has i % classes.

Each gives the graph, a graph of just the telling edges, and the labels in random order.
"""

import numpy as np

from cutwise import Graph


def _rows(n, classes, rng):
    return [(str(node), f"c{node % classes}") for node in rng.permutation(n).tolist()]


def _aimed(n, count, classes, share, step, rng):
    """Random edges, of which a share lead to a node `step` classes on."""
    sources, targets = rng.integers(n - n % classes, size=(2, count))
    aimed = rng.random(count) < share
    targets[aimed] += ((sources + step) % classes - targets % classes)[aimed]
    return list(zip(sources.tolist(), targets.tolist(), strict=True))


def by_relation(n, classes):
    rng = np.random.default_rng(0)
    kinds = {
        kind: _aimed(n, 3 * n, classes, share, 0, rng)
        for kind, share in {"card": 0, "device": 0.7, "payment": 0}.items()
    }
    edges = [(*edge, 1, kind) for kind, each in kinds.items() for edge in each]
    graph = Graph.from_edges(edges, range(n))
    return graph, Graph.from_edges(kinds["device"], range(n)), _rows(n, classes, rng)


def by_direction(n):
    """Accounts mostly pay shops of their own class, and are paid by any."""
    rng, shops, accounts = np.random.default_rng(0), n // 4, np.repeat(np.arange(n), 3)
    payees, payers = rng.integers(shops, size=(2, len(accounts)))
    aimed = rng.random(len(accounts)) < 0.7
    payees[aimed] += (accounts % 2 - payees % 2)[aimed]
    paid = list(zip(accounts.tolist(), (n + payees).tolist(), strict=True))
    received = list(zip((n + payers).tolist(), accounts.tolist(), strict=True))
    nodes = range(n + shops)
    graph = Graph.from_edges(paid + received, nodes, directed=True)
    return graph, Graph.from_edges(paid, nodes), _rows(n, 2, rng)


def by_attributes(shape, n):
    """Random edges, and a rare class that follows from two or three of ten numbers.

    Gives the graph, and for each of its nodes whether it is of that class.
    """
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10, n))
    log_odds = {
        "sum": 2 * x[0] - 1.5 * x[1] + x[2] - 4.5,
        "corner": 6 * ((x[0] > 0.7) & (x[1] < -0.3)) - 4.0,
        "product": 2.5 * x[0] * x[1] + x[2] - 4.5,
    }[shape]
    graph = Graph.from_edges(rng.integers(n, size=(4 * n, 2)), nodes=range(n))
    columns = {f"x{i}": values for i, values in enumerate(x)}
    truth = (rng.logistic(size=n) < log_odds).astype(int)
    return graph.with_attributes({"node": graph.nodes, **columns}), truth


def rare_class(n, every=20, seed=0):
    """One node in `every` is a fraud, and most of a fraud's links lead to another."""
    rng = np.random.default_rng(seed)
    sources, targets = np.repeat(np.arange(n), 3), rng.integers(n, size=3 * n)
    aimed = (sources % every == 0) & (rng.random(3 * n) < 0.7)
    targets[aimed] -= targets[aimed] % every
    graph = Graph.from_edges(list(zip(sources, targets, strict=True)))
    return graph, {
        str(node): "ok" if node % every else "fraud" for node in rng.permutation(n).tolist()
    }
