import csv
from html.parser import HTMLParser

import pytest

from cutwise import Graph, Session, UnknownNode
from tests.busy import busy


def test_the_table_of_scores_has_a_row_for_each_node_asked():
    session = busy()
    rows = [
        {"node": each.node, "label": each.label}
        | {f"p_{name}": p for name, p in each.probabilities.items()}
        for each in session.scores()
    ]
    assert session.scores_table().to_pylist() == rows
    known = {"node": "n1", "label": "fraud", "p_ok": 0.0, "p_fraud": 1.0}
    asked = session.scores_table([rows[3]["node"], "n1", rows[3]["node"]])
    assert asked.to_pylist() == [rows[3], known, rows[3]]
    assert session.scores_table([]).schema == asked.schema
    queue = session.queue_table("fraud", 5)
    assert queue["node"].to_pylist() == [each.node for each in session.queue("fraud", 5)]
    with pytest.raises(UnknownNode):
        session.scores_table(["nobody"])


def test_jupyter_gets_tables_in_which_users_text_stays_text():
    odd = "<img src=x> & $1$"
    graph = Graph.from_edges([(odd, "a"), ("a", "b"), ("b", "c")])
    session = Session(graph, classes=[odd, "</table>"], rule="experts", name=odd)
    results = [session, session.lease(odd, reviewer=odd), session.reveal(odd, odd)]
    results += [session.explain("a"), session.checked(session.check(1).id)]
    for result in [*results, session.regret(), session.curve()]:
        tags, texts, parser = [], [], HTMLParser()
        parser.handle_starttag = lambda tag, _, tags=tags: tags.append(tag)
        parser.handle_data = texts.append
        parser.feed(result._repr_html_())
        assert {"table", "td"} <= set(tags) <= {"table", "caption", "tr", "th", "td", "span"}
        assert (odd in "".join(texts)) == (result in results)


def test_only_the_lines_of_a_file_of_scores_end_in_crlf(tmp_path):
    nodes = ['a"true"\nb', 'e"\n', "line\nbreak"]
    session = Session(Graph.from_edges([(node, "z") for node in nodes]), rule="experts")
    session.reveal("z", "1")
    session.write_scores(tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_bytes().count(b"\r\n") == 1 + len(nodes)
    with open(tmp_path / "scores.csv", newline="") as file:
        assert [row["node"] for row in csv.DictReader(file)] == nodes
