import math
from itertools import product

import numpy as np
import pytest

from cutwise.theory import (
    FiniteGame,
    game_value,
    hardest_point,
    littlestone_dimension,
    optimal_strategy,
    rademacher,
    sequential_rademacher,
)
from cutwise.theory.worst_tree import _positions
from tests.library.theory.classes import all_trees, along, binary, cube, real, thresholds


def literal_value(F, rounds, repeat, history=()):
    """(15.9) as it is written: a maximum over points, a minimum over q, a maximum over labels."""
    if len(history) == rounds:
        return -min(sum(abs(f[x] - y) / 2 for x, y in history) for f in F)
    values = []
    for x in range(len(F[0])):
        if repeat or x not in dict(history):
            minus, plus = (literal_value(F, rounds, repeat, (*history, (x, y))) for y in (-1, 1))
            # The larger of two lines is least at an end or where they cross.
            corners = [q for q in (0, 1, (1 + plus - minus) / 2) if 0 <= q <= 1]
            values.append(min(max(q + minus, 1 - q + plus) for q in corners))
    return max(values)


@pytest.mark.parametrize("n", [1, 2, 5, 12])
def test_the_full_cube_without_repeats_is_worth_half_a_mistake_a_round(n):
    assert game_value(cube(n), n, repeat=False) == n / 2
    assert rademacher(cube(n)) == n


@pytest.mark.parametrize("rounds", [0, 1, 2, 7, 100])
def test_two_constant_experts_are_worth_half_a_random_walk(rounds):
    walk = sum(math.comb(rounds, k) * abs(2 * k - rounds) for k in range(rounds + 1)) / 2**rounds
    assert game_value([[1], [-1]], rounds) == pytest.approx(walk / 2)


def test_known_values():
    assert game_value([[1, -1, 0.5]], 4) == 0
    assert game_value(cube(5), 3, repeat=False) == 1.5
    assert game_value(thresholds(7), 3) == 1.5
    assert rademacher([[1, 1, 1], [-1, -1, -1]]) == 1.5
    assert type(game_value([[1], [-1]], 2)) is type(rademacher([[1]])) is float


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("points", "rounds", "repeat"), [(3, 3, True), (2, 4, True), (4, 3, False), (3, 3, False)]
)
def test_the_value_is_the_literal_minimax(seed, points, rounds, repeat):
    F = (real if seed % 2 else binary)(seed, 5, points).tolist()
    assert game_value(F, rounds, repeat) == pytest.approx(literal_value(F, rounds, repeat))


@pytest.mark.parametrize("shape", [(1, 1), (5, 4), (40, 12), (3000, 7)])
def test_rademacher_is_the_mean_over_all_signs(shape):
    F = real(1, *shape)
    assert rademacher(F) == pytest.approx((cube(shape[1]) @ F.T).max(axis=1).mean())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("points", "depth"), [(2, 3), (4, 2)])
def test_sequential_rademacher_is_the_maximum_over_all_trees(seed, points, depth):
    F = real(seed, 5, points)
    best = max(
        np.mean([(F[:, along(tree, signs)] @ signs).max() for signs in cube(depth)])
        for tree in all_trees(points, depth)
    )
    assert sequential_rademacher(F, depth) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_the_inequalities_between_the_complexities(seed):
    F, rounds = binary(seed, 7, 4), 4
    sequential = sequential_rademacher(F, rounds)
    # (15.10) is for |prediction - label|, twice our loss.
    assert sequential <= 2 * game_value(F, rounds) <= 2 * sequential
    assert rademacher(F) <= sequential <= math.sqrt(2 * rounds * math.log(len(F)))
    assert littlestone_dimension(F) <= sequential
    assert game_value(F, rounds - 1) <= game_value(F, rounds)
    assert game_value(F, 3, repeat=False) <= game_value(F, 3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("repeat", [True, False])
def test_both_optimal_players_reach_the_value_whatever_the_labels(seed, repeat):
    F, rounds = real(seed, 6, 4), 3
    for labels in product((-1, 1), repeat=rounds):
        history, loss = [], 0.0
        for label in labels:
            point = hardest_point(F, rounds, history, repeat)
            loss += abs(2 * optimal_strategy(F, rounds, history, point, repeat) - 1 - label) / 2
            history.append((point, label))
        best = min(sum(abs(f[x] - y) / 2 for x, y in history) for f in F)
        assert loss - best == pytest.approx(game_value(F, rounds, repeat))


@pytest.mark.parametrize(("points", "played"), [(1, 0), (1, 4), (2, 3), (3, 3)])
def test_the_limit_counts_the_positions_that_there_are(points, played):
    game = FiniteGame(np.ones((1, points)), played)
    units = [sign * unit for unit in np.eye(points, dtype=int) for sign in (-1, 1)]

    def ends(steps):
        walks = product(units, repeat=played)
        return {tuple(sum(map(np.multiply, steps, walk), np.zeros(points))) for walk in walks}

    assert _positions(game, 1, played) == len(ends([1] * played))
    mixed = set().union(*(ends([1] * t + [2] * (played - t)) for t in range(played + 1)))
    assert _positions(game, 2, played) >= len(mixed)
