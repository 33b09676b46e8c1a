"""The value of a finite game, how to attain it, and the two Rademacher complexities.

All are sums over rounds. The chapter divides each by their number.
"""

import numpy as np
from numpy.typing import ArrayLike

from cutwise.errors import InvalidInput
from cutwise.theory import limits
from cutwise.theory.games import FiniteGame
from cutwise.theory.inputs import ROUNDING, HistoryLike, as_class, as_rounds, distinct_rows
from cutwise.theory.instances import MinimaxValue
from cutwise.theory.signs import expected_maximum
from cutwise.theory.worst_tree import WorstTree


def rademacher(F: ArrayLike) -> float:
    """E max_f sum_i e_i f_i over uniform signs e, one for each column of F.

    Limit: 2^points x distinct functions <= 2^30.
    """
    matrix = distinct_rows(as_class(F))
    functions, points = matrix.shape
    limits.check_size(
        2**points * functions,
        limits.MAX_SIGN_WORK,
        "sums (2^points x functions)",
        "Use fewer points or functions.",
    )
    return expected_maximum(np.zeros(functions), np.ascontiguousarray(matrix.T))


def sequential_rademacher(F: ArrayLike, depth: int, repeat: bool = True) -> float:
    """The largest E max_f sum_t e_t f(x_t(e)) over trees x of this depth: (15.4), times `depth`.

    Without `repeat`, no path of the tree holds a point twice.

    Limit: 250,000 positions, and positions x distinct functions x points <= 2^30. A position is a
    number of rounds short of the last, with the sum of the labels at each point. Where every
    point is played exactly once, the limit is that of `rademacher` instead.
    """
    game = _game(F, as_rounds(depth, "`depth`"), repeat)
    if not game.repeat and game.rounds == game.points:
        # Every path holds every point, so the tree does not matter.
        return rademacher(game.columns.T)
    return WorstTree(game, step=1).value(())


def game_value(F: ArrayLike, rounds: int, repeat: bool = True) -> float:
    """The minimax regret (15.9), summed over rounds, for the loss |prediction - label| / 2.

    It is exactly half of `sequential_rademacher` (see `MinimaxValue`), and has the same limit.
    """
    return sequential_rademacher(F, as_rounds(rounds, "`rounds`"), repeat) / 2


def optimal_strategy(
    F: ArrayLike, rounds: int, history: HistoryLike, point: int, repeat: bool = True
) -> float:
    """The minimax chance of answering +1 at `point`, after the (point, label) pairs of `history`.

    Limit: the positions of `sequential_rademacher`. For many calls, keep one `MinimaxValue`.
    """
    return MinimaxValue(_game(F, rounds, repeat)).strategy(history, point)


def hardest_point(F: ArrayLike, rounds: int, history: HistoryLike = (), repeat: bool = True) -> int:
    """Nature's minimax move: the first of the points that keep the game's value.

    Limit: the positions of `sequential_rademacher`.
    """
    game = _game(F, rounds, repeat)
    past, tree = game.checked(history), WorstTree(game, step=1)
    if len(past) == game.rounds:
        raise InvalidInput("The game is over: the history fills all of its rounds.")
    totals = {
        point: tree.value((*past, (point, -1))) + tree.value((*past, (point, 1)))
        for point in game.open_points(past)
    }
    most = max(totals.values())
    return next(point for point, total in totals.items() if total >= most - ROUNDING)


def _game(F: ArrayLike, rounds: int, repeat: bool) -> FiniteGame:
    return FiniteGame(distinct_rows(as_class(F)), rounds, repeat)
