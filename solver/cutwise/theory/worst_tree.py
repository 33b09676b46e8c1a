"""The supremum over trees, by dynamic programming.

A function's score, the sum of y f(x) over the rounds, depends only on the sum of the labels at each
point. So histories of one length with the same sums are one position, which is solved once.
"""

from itertools import accumulate
from math import comb

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.theory import limits
from cutwise.theory.games import FiniteGame
from cutwise.theory.inputs import History
from cutwise.theory.signs import laid_for_row_maxima


class WorstTree:
    """sup over trees of E max_f (f's score so far + step * sum of e_s f(x_s) to the end).

    `step` is 1 or 2. The limits count all positions, so they cover every call together.
    """

    def __init__(self, game: FiniteGame, step: int) -> None:
        most = min(limits.MAX_POSITIONS, limits.MAX_POSITION_WORK // game.columns.size)
        for positions in accumulate(_positions(game, step, t) for t in range(game.rounds)):
            limits.check_size(
                positions, most, "positions or more", "Use fewer rounds, points or functions."
            )
        self._game = game
        self._step = step
        self._moves = laid_for_row_maxima(step * game.columns)
        # A position's code has the label sums as its digits, each from -2 rounds to 2 rounds.
        self._units = [(4 * game.rounds + 1) ** point for point in range(game.points)]
        self._solved: list[dict[int, float]] = [{} for _ in range(game.rounds + 1)]

    def value(self, history: History) -> float:
        game = self._game
        scores, left = game.scores(game.label_sums(history)), game.rounds - len(history)
        if not left:
            return float(scores.max())
        code = sum(label * self._units[point] for point, label in history)
        if code not in self._solved[left]:
            points = np.array(game.open_points(history))
            self._solved[left][code] = self._solve(code, scores, points, left)
        return self._solved[left][code]

    def _solve(self, code: int, scores: Floats, points: Ints, left: int) -> float:
        repeat = self._game.repeat
        if left == 1:
            totals = (scores + self._moves).max(axis=1) + (scores - self._moves).max(axis=1)
            return float((totals if repeat else totals[points]).max()) / 2
        solved, means = self._solved[left - 1], []
        for point in points.tolist():
            shift, total = self._step * self._units[point], 0.0
            for sign, child in ((-1, code - shift), (1, code + shift)):
                if child not in solved:
                    rest = points if repeat else points[points != point]
                    moved = scores + sign * self._moves[point]
                    solved[child] = self._solve(child, moved, rest, left - 1)
                total += solved[child]
            means.append(total / 2)
        return max(means)


def _positions(game: FiniteGame, step: int, played: int) -> int:
    """How many positions there are after `played` rounds; with a step of 2, at most how many."""
    if not game.repeat:
        return comb(game.points, played) * int((2 * step) ** played)
    if step == 1:
        return _walk_ends(game.points, played)
    # Some rounds of single steps and then double ones stay within twice the distance.
    within = _walk_ends(game.points, 2 * played) + _walk_ends(game.points, 2 * played - 1)
    ends = [_walk_ends(game.points, steps) for steps in range(played + 1)]
    return min(within, sum(a * b for a, b in zip(ends, reversed(ends), strict=True)))


def _walk_ends(dimensions: int, steps: int) -> int:
    """How many lattice points a walk of exactly this many unit steps can end on."""
    # The coefficient of z^steps in ((1 + z) / (1 - z))^dimensions / (1 - z^2).
    return sum(
        comb(dimensions - 1, k) * comb(dimensions + steps - k, dimensions)
        for k in range(min(dimensions - 1, steps) + 1)
    )
