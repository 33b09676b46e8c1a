import numpy as np

from cutwise import CutwiseError, Graph
from cutwise.graph import dump_graph, load_graph


def test_a_flipped_bit_never_gives_another_graph():
    graph = Graph.from_edges([(i, i + 1, i + 0.5) for i in range(1100)])
    data, refused = dump_graph(graph), 0
    headers = [at for at in range(len(data)) if data.startswith((b"PK\3\4", b"PK\1\2"), at)]
    for place in {min(at + step, len(data) - 1) for at in headers for step in range(140)}:
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 2
        try:
            found = load_graph(bytes(damaged), "g")
        except CutwiseError:
            refused += 1
        else:
            assert found.nodes == graph.nodes
            assert np.array_equal(found.weights, graph.weights)
    assert refused > 500
