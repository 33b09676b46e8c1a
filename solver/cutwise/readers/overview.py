"""What was read into a graph, as a table for Jupyter."""

from cutwise.graph import Graph
from cutwise.graph.described import describe_columns, describe_relations
from cutwise.graph.display import html_table

_EXAMPLES = 5


def graph_html(graph: Graph) -> str:
    facts = {
        "nodes": len(graph),
        "edges": graph.edges,
        "components": graph.components,
        "ids like": graph.ids[:_EXAMPLES],
        "signed": graph.signed,
        "directed": graph.relations.directed,
    }
    more = {
        "relations": describe_relations(graph),
        "attributes": describe_columns(graph),
        "notes": dict(enumerate(graph.notes, 1)),
    }
    return html_table("Graph", facts | {name: each for name, each in more.items() if each})
