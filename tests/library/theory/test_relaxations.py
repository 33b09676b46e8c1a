import math
from itertools import product

import numpy as np
import pytest

from cutwise import InvalidInput
from cutwise.theory import (
    BallGame,
    ConditionalRademacher,
    Counterexample,
    ExponentialWeights,
    FiniteGame,
    GradientDescent,
    MinimaxValue,
    RandomPlayout,
    Relaxation,
    check_admissible,
    game_value,
    induced_strategy,
    online_to_batch,
    play,
    rademacher,
    sequential_rademacher,
)
from tests.library.theory.classes import all_trees, along, cube, histories, real, thresholds

VECTORS = [[1, 0], [0.6, 0.8], [-0.3, 0.2]]


class Formula(Relaxation):
    def __init__(self, game, formula):
        super().__init__(game)
        self.formula = formula

    def value(self, history):
        return self.formula(history)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("repeat", [True, False])
def test_the_finite_relaxations_are_admissible_and_start_where_they_should(seed, repeat):
    F = real(seed, 5, 3 if repeat else 4)
    game = FiniteGame(F, 3, repeat)
    starts = {
        MinimaxValue(game): game_value(F, 3, repeat),
        ConditionalRademacher(game): sequential_rademacher(F, 3, repeat),
        ExponentialWeights(game): math.sqrt(3 * math.log(5) / 2),
    }
    if not repeat:
        starts |= {RandomPlayout(game, s): s * rademacher(F) for s in (0.5, 1)}
    for relaxation, start in starts.items():
        assert check_admissible(relaxation) is None
        assert relaxation.value([]) == pytest.approx(start)
        assert start >= game_value(F, 3, repeat)


@pytest.mark.parametrize("seed", range(3))
def test_the_conditional_rademacher_complexity_is_the_maximum_over_all_trees(seed):
    F = real(seed, 5, 3)
    relaxation = ConditionalRademacher(FiniteGame(F, 4))
    relaxation.value([])
    for history in ([(0, 1), (0, 1)], [(2, -1), (1, 1)], [(1, 1), (1, -1)]):
        losses = sum(np.abs(F[:, x] - y) / 2 for x, y in history)
        best = max(
            np.mean([(F[:, along(tree, e)] @ e - losses).max() for e in cube(2)])
            for tree in all_trees(3, 2)
        )
        assert relaxation.value(history) == pytest.approx(best)


@pytest.mark.parametrize("difference", [-3, -1, -0.4, 0, 0.7, 2])
def test_the_induced_strategy_minimises_the_worse_case(difference):
    relaxation = Formula(FiniteGame([[1]], 1), lambda h: difference * (h == ((0, 1),)))
    best = min(np.linspace(0, 1, 101), key=lambda q: max(q, 1 - q + difference))
    assert induced_strategy(relaxation, [], 0) == relaxation.strategy([], 0) == pytest.approx(best)


def test_a_half_playout_is_the_minimax_value_when_every_point_is_played():
    game = FiniteGame(real(0, 6, 4), 4, repeat=False)
    for history in ([], [(2, 1)], [(3, -1), (0, 1), (1, 1)]):
        expected = MinimaxValue(game).value(history)
        assert RandomPlayout(game, 0.5).value(history) == pytest.approx(expected)


def test_sampled_playouts_average_to_the_strategy():
    relaxation = RandomPlayout(FiniteGame([[1, 1, 1], [-1, -1, -1]], 3, repeat=False))
    # One point is left to the playout: +1 settles the matter, and -1 leaves Val+ - Val- = -1.
    assert {relaxation.sampled_strategy([(0, 1)], 1, seed) for seed in range(20)} == {0, 1}
    assert relaxation.strategy([(0, 1)], 1) == 0.5
    half = RandomPlayout(relaxation.game, 0.5)
    assert {half.sampled_strategy([(0, 1)], 1, seed) for seed in range(20)} == {0.5, 1}
    assert half.strategy([(0, 1)], 1) == 0.75


def test_gradient_descent_and_playouts_are_admissible_in_the_ball():
    descent = GradientDescent(BallGame(VECTORS, 4))
    assert check_admissible(descent) is None
    assert descent.value([]) == 1
    assert check_admissible(RandomPlayout(BallGame(VECTORS, 3, repeat=False), 0.5)) is None


def test_gradient_descent_steps_along_the_gradients():
    descent = GradientDescent(BallGame(VECTORS, 5))
    assert descent.weights([]).tolist() == [0, 0]
    assert descent.weights([(0, 1), (1, -1)]) == pytest.approx(np.array([0.4, -0.8]) / 3.8**0.5)
    assert descent.strategy([(0, 1), (1, -1)], 0) == pytest.approx((1 + 0.4 / 3.8**0.5) / 2)


def test_gradient_descent_meets_its_bound_on_orthogonal_points():
    run = play(GradientDescent(BallGame(np.eye(9), 9)), [(x, (-1) ** x) for x in range(9)])
    assert run.strategies == [0.5] * 9
    assert (run.loss, run.comparator_loss, run.regret, run.bound) == (4.5, 3, 1.5, 1.5)


def test_the_worst_run_of_the_optimal_strategy_is_the_value():
    F = real(3, 5, 2)
    optimal, weights = MinimaxValue(FiniteGame(F, 4)), ExponentialWeights(FiniteGame(F, 4))
    worst = max(play(optimal, history).regret for history in histories(2, 4))
    assert worst == pytest.approx(game_value(F, 4))
    assert worst < max(play(weights, h).regret for h in histories(2, 4)) <= weights.value([])


@pytest.mark.parametrize("every_order", [True, False])
def test_a_playout_that_is_too_small_is_caught(every_order):
    broken = RandomPlayout(FiniteGame(cube(2), 2, repeat=False), scale=0.25)
    found = check_admissible(broken, every_order=every_order)
    assert found == Counterexample("round", (), 0, -1, value=0.5, needed=0.75)
    assert check_admissible(broken, tolerance=0.25, every_order=every_order) is None


def test_a_relaxation_that_ends_too_low_is_caught():
    game = FiniteGame(thresholds(3), 2)
    found = check_admissible(Formula(game, lambda h: MinimaxValue(game).value(h) - 0.01))
    assert found == Counterexample("end", ((0, -1), (0, -1)), None, None, pytest.approx(-0.01), 0)


def test_a_fault_in_one_order_of_the_rounds_is_caught():
    game, fault = FiniteGame(thresholds(3), 3), ((2, 1), (0, -1))
    exact = MinimaxValue(game)
    found = check_admissible(Formula(game, lambda h: exact.value(h) - 0.01 * (h == fault)))
    assert (found.condition, found.history) == ("round", fault)


def test_a_bad_strategy_is_caught_under_a_good_value():
    class Coin(MinimaxValue):
        def strategy(self, history, point):
            return 0.5

    assert check_admissible(Coin(FiniteGame([[1], [-1]], 3))).history == ((0, -1),)


def test_what_is_no_number_or_no_chance_never_passes():
    game = FiniteGame([[1]], 1)
    with pytest.raises(InvalidInput, match="value must be a finite number"):
        check_admissible(Formula(game, lambda history: math.nan))
    relaxation = MinimaxValue(game)
    relaxation.strategy = lambda history, point: 1.5
    with pytest.raises(InvalidInput, match="chance from 0 to 1"):
        check_admissible(relaxation)


def test_online_to_batch_averages_the_strategies_before_each_round():
    relaxation = MinimaxValue(FiniteGame([[1, -1], [-1, 1]], 2))
    assert online_to_batch(relaxation, [(0, 1), (1, 1)]) == [0.75, 0.25]


@pytest.mark.parametrize("kind", [MinimaxValue, ExponentialWeights])
def test_online_to_batch_keeps_its_promise_on_average(kind):
    F, rounds = thresholds(2), 4
    chances = {(0, -1): 0.45, (0, 1): 0.05, (1, -1): 0.1, (1, 1): 0.4}
    relaxation = kind(FiniteGame(F, rounds))

    def risk(predictions):
        return sum(p * abs(predictions[x] - y) / 2 for (x, y), p in chances.items())

    mean = sum(
        math.prod(map(chances.get, run)) * risk(2 * np.array(online_to_batch(relaxation, run)) - 1)
        for run in product(chances, repeat=rounds)
    )
    assert 0 < mean - min(map(risk, F)) <= relaxation.value([]) / rounds
