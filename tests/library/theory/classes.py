"""Small classes and trees for the tests of the theory."""

from itertools import product

import numpy as np


def cube(n):
    return np.array(list(product((-1, 1), repeat=n)))


def thresholds(n):
    """The n + 1 functions on n points that step from -1 to +1."""
    return np.where(np.arange(n) >= np.arange(n + 1)[:, None], 1, -1)


def binary(seed, functions, points):
    return np.random.default_rng(seed).choice([-1, 1], (functions, points))


def real(seed, functions, points):
    """Values in steps of 1/4, so that ties and exact margins are common."""
    return np.random.default_rng(seed).integers(-4, 5, (functions, points)) / 4


def random_tree(seed, points, depth):
    rng = np.random.default_rng(seed)
    return [rng.integers(points, size=2**t).tolist() for t in range(depth)]


def all_trees(points, depth):
    for flat in product(range(points), repeat=2**depth - 1):
        yield [list(flat[2**t - 1 : 2 ** (t + 1) - 1]) for t in range(depth)]


def along(tree, signs):
    """The entries of a tree on the path of these signs."""
    node, entries = 0, []
    for level, sign in zip(tree, signs, strict=True):
        entries.append(level[node])
        node = 2 * node + int(sign > 0)
    return entries


def histories(points, rounds):
    return product(product(range(points), (-1, 1)), repeat=rounds)
