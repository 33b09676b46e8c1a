from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from cutwise import InvalidInput
from cutwise.theory import (
    LittlestoneAlgorithm,
    fat_shattered_tree,
    force_mistakes,
    littlestone_dimension,
    sequential_fat_shattering_dimension,
    shattered_tree,
    vc_dimension,
)
from tests.library.theory.classes import along, binary, cube, histories, real, thresholds


def literal_vc(F):
    points = range(F.shape[1])
    subsets = (list(subset) for size in points for subset in combinations(points, size + 1))
    return max((len(s) for s in subsets if len(set(map(tuple, F[:, s]))) == 2 ** len(s)), default=0)


def literal_fat(F, alpha, levels):
    """The recursion of the definition, over every point and every one of these levels."""

    @cache
    def depth(rows):
        best = 0
        for x, level in product(range(len(F[0])), levels):
            below = tuple(f for f in rows if level - f[x] >= alpha / 2)
            above = tuple(f for f in rows if f[x] - level >= alpha / 2)
            if below and above:
                best = max(best, 1 + min(depth(below), depth(above)))
        return best

    return depth(tuple(map(tuple, F)))


@pytest.mark.parametrize("k", [1, 2, 3, 5, 8])
def test_thresholds(k):
    F = thresholds(2**k - 1)
    assert (vc_dimension(F), littlestone_dimension(F)) == (1, k)
    assert littlestone_dimension(F[1:]) == k - 1


def test_other_known_classes():
    assert vc_dimension(cube(8)) == littlestone_dimension(cube(8)) == 8
    singletons = 2 * np.eye(30) - 1
    assert vc_dimension(singletons) == littlestone_dimension(singletons) == 1
    assert vc_dimension([[1, -1]] * 3) == littlestone_dimension([[1, -1]] * 3) == 0
    assert shattered_tree([[1, -1]]) == []
    assert shattered_tree(thresholds(7)) == [[3], [5, 1], [6, 4, 2, 0]]


@pytest.mark.parametrize("seed", range(40))
def test_binary_dimensions_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    # Lopsided classes stay below log2 of their size, where the search has to refute.
    F = np.where(rng.random((rng.integers(1, 25), 5)) < rng.uniform(0.1, 0.5), 1, -1)
    dimension, tree = littlestone_dimension(F), shattered_tree(F)
    assert vc_dimension(F) == literal_vc(F)
    assert dimension == literal_fat(F.tolist(), 2, [0]) == len(tree)
    assert vc_dimension(F) <= dimension <= np.log2(len(F))
    for signs in cube(dimension):
        assert (F[:, along(tree, signs)] == signs).all(axis=1).any()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("alpha", [0.5, 0.75, 1.25])
def test_fat_shattering_matches_its_definition(seed, alpha):
    F = real(seed, 9, 2)
    dimension = sequential_fat_shattering_dimension(F, alpha)
    assert dimension == literal_fat(F.tolist(), alpha, (np.arange(-8, 9) / 8).tolist())
    points, levels = fat_shattered_tree(F, alpha)
    assert len(points) == len(levels) == dimension
    for signs in cube(dimension):
        margins = signs * (F[:, along(points, signs)] - along(levels, signs))
        assert (margins >= alpha / 2).all(axis=1).any()


def test_fat_shattering_searches_one_point_by_halves_and_forgives_rounding():
    constants = np.arange(8)[:, None] * 0.1
    found = [
        sequential_fat_shattering_dimension(constants, a) for a in (1e-30, 0.1, 0.2, 0.7, 0.71)
    ]
    assert found == [3, 3, 2, 1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_littlestones_algorithm_errs_the_dimension_at_worst(seed):
    F = binary(seed, 7, 4)
    algorithm = LittlestoneAlgorithm(F)
    realisable = [h for h in histories(4, 3) if any(all(f[x] == y for x, y in h) for f in F)]
    assert max(map(algorithm.mistakes, realisable)) == littlestone_dimension(F)


def test_littlestones_algorithm_follows_the_dimension_and_not_the_majority():
    # Six singletons (dimension 1) say -1 at the last point, and a square (dimension 2) says +1.
    F = -np.ones((10, 7), int)
    F[range(6), range(6)] = F[6:, 6] = 1
    F[6:, :2] = cube(2)
    assert LittlestoneAlgorithm(F).predict([], 6) == 1
    assert LittlestoneAlgorithm(-F).predict([], 6) == -1


@pytest.mark.parametrize("seed", range(5))
def test_the_opponent_forces_the_dimension_on_anyone(seed):
    F, rng = binary(seed, 20, 6), np.random.default_rng(seed)
    algorithm, said = LittlestoneAlgorithm(F), []

    def guess(history, point):
        said.append(rng.choice([-1, 1]))
        return said[-1]

    history = force_mistakes(F, guess)
    assert [-label for _, label in history] == said
    assert len(history) == littlestone_dimension(F)
    assert any(all(f[x] == y for x, y in history) for f in F)
    assert algorithm.mistakes(force_mistakes(F, algorithm.predict)) == len(history)


def test_labels_that_no_function_gives_are_refused():
    algorithm = LittlestoneAlgorithm(thresholds(3))
    with pytest.raises(InvalidInput, match="up to round 2"):
        algorithm.predict([(0, 1), (2, -1)], 1)
    assert algorithm.predict([(0, 1)], 2) == 1
