"""Ids and edges: the graph, how rows become one, and its stored form."""

from cutwise.graph.graph import Graph
from cutwise.graph.stored import dump_graph, load_graph
from cutwise.options import Duplicates

__all__ = ["Duplicates", "Graph", "dump_graph", "load_graph"]
