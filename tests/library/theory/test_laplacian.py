import numpy as np
import pytest

from cutwise import Graph, InvalidInput
from cutwise.bounds import eigenvalue_bound
from cutwise.theory import (
    LaplacianGame,
    RandomPlayout,
    box_cost,
    box_rademacher,
    game_value,
    laplacian_class,
)
from tests.library.theory.classes import cube
from tests.support import SIX_K, six


@pytest.mark.parametrize("seed", range(6))
def test_the_class_is_the_labellings_of_low_energy(seed):
    upper = np.triu(np.random.default_rng(seed).integers(-1, 3, (6, 6)), 1)
    W = upper + upper.T
    energies = np.einsum("ij,jk,ik->i", cube(6), np.diag(np.abs(W).sum(axis=1)) - W, cube(6))
    K = np.sort(energies)[20]
    expected = cube(6)[energies <= K].tolist()
    assert laplacian_class(W.tolist(), K).tolist() == expected
    assert laplacian_class(Graph.from_scipy(W), K).tolist() == expected


def test_a_matrix_keeps_the_order_of_its_rows_past_ten_nodes():
    path = np.eye(12, k=1) + np.eye(12, k=-1)
    F = laplacian_class(path, 4)
    assert len(F) == 24
    assert (np.diff(F) != 0).sum(axis=1).max() == 1


def test_rounding_does_not_drop_a_labelling_on_the_boundary():
    assert [-1, 1, 1] in laplacian_class(Graph.from_edges([(0, 1, 0.1), (0, 2, 0.2)]), 1.2).tolist()


def test_a_frustrated_graph_may_have_no_labelling():
    triangle = Graph.from_edges([(0, 1), (1, 2), (2, 0, -1)])
    assert laplacian_class(triangle, 3.9).shape == (0, 3)
    with pytest.raises(InvalidInput, match="Raise K to the least energy, 4."):
        box_cost(triangle, 3.9)


def test_the_box_on_one_edge():
    # The box adds the f with |f_0 - f_1| <= 1, which score 1 on unlike signs in place of 0.
    edge = [[0, 1], [1, 0]]
    assert box_cost(edge, 1) == pytest.approx((0.5, 0.75, 0.25), abs=1e-6)
    assert box_cost(edge, 0) == pytest.approx((0.5, 0.5, 0), abs=1e-6)
    assert box_cost(edge, 4) == pytest.approx((1, 1, 0), abs=1e-6)


def test_the_reference_values_on_six_nodes():
    graph = six()
    assert box_rademacher(graph, SIX_K) == pytest.approx(4.066236, abs=2e-6)
    exact, box, cost = box_cost(graph, SIX_K)
    assert exact == game_value(laplacian_class(graph, SIX_K), 6, repeat=False)
    assert box == pytest.approx(2.033118, abs=2e-6)
    assert 0 < cost == box - exact
    assert 2 * box <= eigenvalue_bound(graph, SIX_K).value
    playout = RandomPlayout(LaplacianGame(graph, SIX_K))
    history = list(enumerate([1, 1, 1, -1, -1]))
    assert playout.strategy(history, 5) == pytest.approx(0.266145, abs=2e-6)
