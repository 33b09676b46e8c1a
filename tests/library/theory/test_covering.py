import math
from functools import cache
from itertools import combinations, product

import cvxpy as cp
import numpy as np
import pytest

from cutwise.theory import (
    littlestone_dimension,
    sequential_covering_number,
    sequential_fat_shattering_dimension,
    shattered_tree,
)
from cutwise.theory.limits import Budget
from cutwise.theory.partition import fewest_groups, undominated
from tests.library.theory.classes import along, binary, cube, random_tree, real, thresholds


def literal_cover(F, tree, alpha, grid):
    """The fewest trees with values on this grid that come within alpha of every trace."""
    depth = len(tree)
    numbering = [range(2**t - 1, 2 ** (t + 1) - 1) for t in range(depth)]
    candidates = np.array(list(product(grid, repeat=2**depth - 1)))
    near = [
        np.abs(candidates[:, along(numbering, signs)] - f[along(tree, signs)]).max(axis=1) <= alpha
        for signs in cube(depth)
        for f in F
    ]
    covered = {frozenset(np.flatnonzero(column).tolist()) for column in np.transpose(near)}
    covered = [each for each in covered if not any(each < other for other in covered)]

    def covers(missing, size):
        if not missing or not size:
            return not missing
        return any(covers(missing - each, size - 1) for each in covered if min(missing) in each)

    return next(size for size in range(1, len(F) + 1) if covers(set(range(len(near))), size))


def literal_groups(items, fits):
    """The fewest fitting groups, trying every group for the first item."""

    @cache
    def fewest(left):
        if not left:
            return 0
        groups = ((left[0], *s) for k in range(len(left)) for s in combinations(left[1:], k))
        return min(1 + fewest(tuple(i for i in left if i not in g)) for g in groups if fits(g))

    return fewest(tuple(range(items)))


def enclosing_radius(points):
    """Of the least circle round points of the plane: it rests on two or three of them."""
    centres = [(a + b) / 2 for a, b in product(points, repeat=2)]
    for a, b, c in combinations(points, 3):
        sides = np.array([b - a, c - a])
        if abs(np.linalg.det(sides)) > 1e-9:
            centres.append(a + np.linalg.solve(sides, (sides**2).sum(axis=1) / 2))
    return min(np.linalg.norm(points - centre, axis=1).max() for centre in centres)


def test_two_trees_cover_functions_that_each_mark_one_leaf():
    F = np.hstack([np.zeros((8, 1)), np.eye(8)])
    assert sequential_covering_number(F, [[0], [0, 0], [0] * 4, list(range(1, 9))]) == 2


def test_known_covers():
    F = thresholds(15)
    tree = shattered_tree(F)
    assert sequential_covering_number(F, tree) == sequential_covering_number(F, tree, 0.99) == 16
    assert sequential_covering_number(F, tree, 1) == sequential_covering_number(F, []) == 1
    level = [[0], [7, 7], [9] * 4]
    assert sequential_covering_number(F, level) == len(set(map(tuple, F[:, [0, 7, 9]])))


@pytest.mark.parametrize("seed", range(5))
def test_the_zero_cover_matches_its_definition(seed):
    F, tree = binary(seed, 5, 4), random_tree(seed, 4, 3)
    assert sequential_covering_number(F, tree) == literal_cover(F, tree, 0, [-1, 1])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("alpha", [0.25, 0.5])
def test_the_largest_difference_cover_matches_its_definition(seed, alpha):
    F, tree = real(seed, 6, 3), [[0], [1, 2]]
    expected = literal_cover(F, tree, alpha, np.arange(-4, 5) / 4)
    assert sequential_covering_number(F, tree, alpha) == expected


@pytest.mark.parametrize("seed", range(6))
def test_the_mean_square_cover_of_a_level_tree_is_a_cover_by_circles(seed):
    F, alpha = real(seed, 6, 2), 0.3 + seed / 15
    fits = cache(lambda group: enclosing_radius(F[list(group)]) <= alpha * math.sqrt(2) + 1e-9)
    assert sequential_covering_number(F, [[0], [1, 1]], alpha, norm=2) == literal_groups(6, fits)


@pytest.mark.parametrize("seed", range(3))
def test_the_mean_square_cover_of_a_branching_tree_matches_its_definition(seed):
    F, tree = real(seed, 3, 3), [[0], [1, 2]]
    traces = [(path, f[path]) for path in ([0, 1], [0, 2]) for f in F]

    @cache
    def radius(group):
        v = cp.Variable(3)
        worst = cp.max(cp.hstack([cp.norm(v[traces[i][0]] - traces[i][1]) for i in group]))
        return cp.Problem(cp.Minimize(worst)).solve(cp.CLARABEL) / math.sqrt(2)

    for alpha in np.arange(0.103, 0.9, 0.04):
        expected = literal_groups(6, lambda group, alpha=alpha: radius(group) <= alpha)
        assert sequential_covering_number(F, tree, alpha, norm=2) == expected


def test_three_traces_may_fit_in_pairs_and_not_together():
    # The least ball has a mean square of 2/9; two corners need only 1/6.
    corners, tree = np.vstack([np.eye(3), [0.9, 0.05, 0.05]]), [[0], [1, 1], [2] * 4]
    sizes = [
        sequential_covering_number(corners, tree, a**0.5, 2) for a in (0.16, 1 / 6, 0.22, 2 / 9)
    ]
    assert sizes == [3, 2, 2, 1]


def test_the_harder_path_decides_a_mean_square_cover():
    # The functions differ by a mean square of 1 on the left path, and of 1/2 on the right.
    F, tree = [[1, 0, 0], [0, 1, 0]], [[0], [1, 2]]
    assert sequential_covering_number(F, tree, 0.5, norm=2) == 1
    assert sequential_covering_number(F, tree, 0.49, norm=2) == 2


@pytest.mark.parametrize("seed", range(10))
def test_the_chapters_bounds_on_covers(seed):
    depth, alpha = 3, 0.5
    F, tree = binary(seed, 3 + seed, 5), random_tree(seed, 5, 5)
    most = sum(math.comb(5, i) for i in range(littlestone_dimension(F) + 1))
    assert sequential_covering_number(F, tree) <= most
    G, tree = real(seed, 6, 5), tree[:depth]
    square, largest = (sequential_covering_number(G, tree, alpha, p) for p in (2, math.inf))
    assert square <= largest <= sequential_covering_number(G, tree)
    assert largest <= (2 * math.e * depth / alpha) ** sequential_fat_shattering_dimension(G, alpha)


@pytest.mark.parametrize("seed", range(25))
def test_the_partition_is_the_least(seed):
    upper = np.triu(np.random.default_rng(seed).random((8, 8)) < 0.45, 1)
    apart = upper | upper.T

    def bits(matrix):
        return [sum(1 << int(i) for i in np.flatnonzero(row)) for row in matrix]

    free = cache(lambda group: not any(apart[pair] for pair in combinations(group, 2)))
    kept = undominated(bits(apart))
    found = fewest_groups(bits(apart[np.ix_(kept, kept)]), lambda group: True, Budget())
    assert found == literal_groups(8, free)
    pairs = fewest_groups(bits(apart), lambda group: group.bit_count() <= 2, Budget())
    assert pairs == literal_groups(8, lambda group: len(group) <= 2 and free(group))
