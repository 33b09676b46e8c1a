import io
import json

import networkx as nx
import pytest

from cutwise import Graph
from cutwise.errors import InvalidInput
from cutwise.readers import match_class, read_graph
from tests.library.readers.files import load, relations, stream, told, weights
from tests.support import data_file

NAMED = {("Ann", "Bob"): 2.5, ("Bob", "Cy"): 1.0}
NUMBERED = {("1", "2"): 2.5, ("2", "3"): 1.0}
MTX = "%%MatrixMarket matrix "

IGRAPH = """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="name" for="graph" attr.name="title" attr.type="string"/>
<key id="name" for="node" attr.name="name" attr.type="string"/>
<key id="f" for="node" attr.name="Faction" attr.type="double"/>
<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>2.5</default></key>
<graph><edge id="e" source="n0" target="n1"/>
<node id="n0"><data key="name">Ann</data><data key="f">1.0</data></node>
<node id="n1"><data key="name">Bob</data><data key="f"> 2.0 </data></node>
<node id="n2"><data key="name">Cy</data><data key="f">NaN</data></node>
<edge id="e" source="n1" target="n2"><data key="w">1</data></edge></graph></graphml>"""

YED = """<graphml xmlns:y="y"><key id="d" for="node" yfiles.type="nodegraphics"/><graph>
<node id="n0"><data key="d"><y:ShapeNode><y:NodeLabel>Ann<y:LabelModel/>
</y:NodeLabel></y:ShapeNode></data><graph>
<node id="n0::n0"><data key="d"><y:ShapeNode><y:NodeLabel>Bob</y:NodeLabel></y:ShapeNode></data>
</node></graph></node>
<node id="n1"><data key="d"><y:ShapeNode><y:NodeLabel><y:LabelModel/>Cy</y:NodeLabel>
</y:ShapeNode></data></node>
<edge source="n0" target="n0::n0" weight="2.5"/><edge source="n0::n0" target="n1"/>
</graph></graphml>"""

GEXF = """<gexf xmlns="http://gexf.net/1.3"><graph><attributes class="node">
<attribute id="0" title="club"><default>x</default></attribute></attributes><nodes>
<node id="0" label="Ann"><attvalues><attvalue for="0" value="y"/></attvalues><viz:size/></node>
<node id="1" label="Bob"><nodes><node id="2" label="Cy"/></nodes></node></nodes>
<edges><edge source="0" target="1" weight="2.5"/><edge source="1" target="2"/></edges>
</graph></gexf>"""

GML = """Creator "igraph"
Version 1
graph
[
  # a comment with a " and a [
  node [ id 0 name "Ann" club 007 graphics [ x 1 ] ]
  node [ id 1 name "Bob" note "two
lines" club NaN ]
  node [ id 2 name "C&#121;" node_for_adding 1 club "é" ]
  edge [ source 0 target 1 value 25e-1 key 0 ]
  edge [ source 1 target 2 value 0.5 key 0 ]
  edge [ source 1 target 2 value 0.5 key 0 ]
]"""

PAJEK = '*Vertices 3\n1 "Ann" 0.1 0.2 ic Red\n2 Bob\n3 "Cy"\n'


def as_json(nodes, **rest):
    return json.dumps({"nodes": nodes, **rest})


NAMES = [{"name": name} for name in ("Ann", "Bob", "Cy")]
PLACES = [{"source": 0, "target": 1, "value": 2.5}, {"source": 1, "target": 2, "value": 1}]
ELEMENTS = [{"data": {"id": str(i), **node}} for i, node in enumerate(NAMES)]

DIALECTS = {
    "igraph": (IGRAPH, NAMED),
    "yEd": (YED, NAMED),
    "GEXF": (GEXF, NAMED),
    "GML": (GML, NAMED),
    "Pajek": (f"% c\n*Network n\n{PAJEK}*Arcs\n*Edges\n1 2 2.5 c Blue\n2 3 c Red", NAMED),
    "Pajek lists": (f'{PAJEK}*arcs :1 "likes"\n1 2 2.5\n*Edgeslist\n3 2\n1', NAMED),
    "Pajek matrix": (f"{PAJEK}*Matrix\n0 2.5 0\n2.5 0 1\n0 1 0", NAMED),
    "Pajek, no names": ("*vertices 3\n*edges\n1 2 2.5\n2 3", NUMBERED),
    "Pajek, two modes": ("*Vertices 3 2\n*Matrix\n0\n1", {("2", "3"): 1}),
    "symmetric": (MTX + "coordinate real symmetric\n% c\n3 3 2\n2 1 2.5\n\n3 2 +1e+0", NUMBERED),
    "general": (MTX + "coordinate real general\n3 3 4\n2 1 2.5\n1 2 2.5\n3 2 1\n2 3 1", NUMBERED),
    "dense": (MTX + "array real general\n3 3\n0\n2.5\n0\n2.5\n0\n1\n0\n1\n0", NUMBERED),
    "dense symmetric": (MTX + "array real symmetric\n3 3\n0\n2.5\n0\n0\n1\n0", NUMBERED),
    "one %": (MTX[1:] + "coordinate pattern symmetric \n3 3 1\n2 1 \n", {("1", "2"): 1}),
    "D3 by place": (as_json(NAMES, links=PLACES), NAMED),
    "NetworkX 1": (as_json([{"id": node["name"]} for node in NAMES], links=PLACES), NAMED),
    "ids before places": (
        as_json([{"id": i, **NAMES[i]} for i in (2, 0, 1)], edges=PLACES),
        NAMED,
    ),
    "API body": ('{"edges": [[1, 2, 2.5], ["2", "3"]]}', NUMBERED),
    "records": ('[{"from": 1, "to": 2, "weight": "2.5"}, {"from": 2, "to": 3}]', NUMBERED),
    "Cytoscape": (
        json.dumps({"elements": {"nodes": ELEMENTS, "edges": [{"data": e} for e in PLACES]}}),
        NAMED,
    ),
    "Cytoscape list": (json.dumps([*({"data": edge} for edge in PLACES), *ELEMENTS]), NAMED),
}


@pytest.mark.parametrize(("content", "expected"), DIALECTS.values(), ids=DIALECTS)
def test_a_dialect_is_told_from_its_content_and_read(content, expected):
    assert weights(load(content, filename="graph.txt")) == expected
    assert weights(load("\ufeff" + content.replace("\n", "\r\n"))) == expected


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "node", "attribute", "classes"),
    [
        ("as20graph.txt", 6474, 12572, "701", None, 0),
        ("out.moreno_lesmis_lesmis", 77, 254, "77", None, 0),
        ("asoiaf-book1-edges.csv", 187, 684, "Jon-Snow", None, 0),
        ("karate.GraphML", 34, 78, "Mr Hi", "Faction", 2),
        ("polblogs.gml", 1490, 16715, "dailykos.com", "value", 2),
        ("diseasome.gexf", 1419, 2738, "30", "disclass", 23),
        ("USAir97.net", 332, 2126, "St Mary's", None, 0),
        ("netscience.mtx", 1589, 2742, "1589", None, 0),
        ("force.json", 51, 122, "electrician", "class", 2),
        ("yeast.json", 249, 298, "YIL162W", None, 0),
    ],
)
def test_a_public_file(name, nodes, edges, node, attribute, classes):
    file = read_graph(data_file(f"files/{name}"))
    assert (len(file.graph), file.graph.edges) == (nodes, edges)
    assert node in file.graph
    if attribute:
        assert len(file.labels(attribute, 0).classes) == classes


def test_graph_read_takes_a_path_and_options(tmp_path):
    (tmp_path / "g").write_text(IGRAPH)
    graph = Graph.read(tmp_path / "g", node="id", weight="none")
    assert weights(graph) == {("n0", "n1"): 1, ("n1", "n2"): 1}


def test_vertices_that_share_a_name_stay_two():
    graph = load('*Vertices 2\n1 "Lee"\n2 "Lee"\n*Edges\n1 2')
    assert weights(graph) == {("1", "2"): 1}
    assert told(graph, "more than one node is 'Lee'")


def test_ids_that_mean_something_are_not_replaced():
    content = as_json([{"id": "a", "label": "x"}, {"id": "b", "label": "y"}], links=[])
    assert load(content).nodes == ("a", "b")
    assert load(content, node="label").nodes == ("x", "y")


def test_a_symmetric_matrix_lists_each_pair_once():
    assert weights(load(DIALECTS["symmetric"][0], duplicates="sum")) == NUMBERED


def test_a_class_stored_as_a_float_matches_its_integer():
    labels = read_graph(stream(IGRAPH)).labels("faction", 0)
    assert sorted(labels.rows) == [("Ann", "1.0"), ("Bob", "2.0")]
    assert labels.unknown == 1
    assert match_class("1", labels.classes) == "1.0"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (GEXF, {"Ann": "y", "Bob": "x", "Cy": "x"}),
        (GML, {"Ann": "007", "Cy": "é"}),
        (PAJEK + "*Partition club\n*Vertices 3\n1\n2\n1", {"Ann": "1", "Bob": "2", "Cy": "1"}),
        ("*Partition club\n*Vertices 2\n5\n6\n*Network n\n*Vertices 2", {"1": "5", "2": "6"}),
        (as_json([{"id": 1, "club": True}, {"id": 2, "club": None}], links=[]), {"1": "true"}),
    ],
)
def test_labels_from_an_attribute(content, expected):
    assert dict(read_graph(stream(content)).labels("club", 0).rows) == expected


def test_the_seed_alone_orders_labels_from_an_attribute():
    nodes = [{"id": i, "club": i // 10} for i in range(20)]
    one, other = (read_graph(stream(as_json(n, links=[]))) for n in (nodes, nodes[::-1]))
    assert one.labels("club", 1) == other.labels("club", 1) != one.labels("club", 2)
    with pytest.raises(InvalidInput, match="no node attribute 'party'. Choose one of 'club'"):
        one.labels("party", 1)
    with pytest.raises(InvalidInput, match="seed"):
        one.labels("club", -1)


def test_gml_text_changes_only_at_whole_entities():
    graph = load('graph [ node [ id 1 label "R&amp;D &#x41;&eacute; ?a&copy=1 &no; &#9999999;" ] ]')
    assert graph.nodes == ("R&D Aé ?a&copy=1 &no; &#9999999;",)


def test_gml_lists_as_networkx_writes_them():
    club, file = nx.path_graph(3), io.BytesIO()
    nx.set_node_attributes(club, {0: ["a", "b", "c"], 1: ["a"], 2: []}, "likes")
    nx.write_gml(club, file)
    likes = load(file.getvalue(), node_attributes=True).attributes["likes"]
    assert likes.tolist() == [["a", "b", "c"], ["a"], []]


def test_gml_may_say_last_that_it_has_no_directions():
    with pytest.raises(InvalidInput, match="no direction"):
        load(GML[:-1] + "directed 0 ]", directed=True)


def test_brackets_in_json_text_are_no_nesting():
    names = ["\\", '"' + "[" * 100]
    assert sorted(load(as_json(names, links=[names])).nodes) == sorted(names)
    with pytest.raises(InvalidInput, match="max_nesting"):
        load('["\\\\", ' + "[" * 100, format="json")


def test_each_edge_may_spell_the_name_of_its_kind_its_own_way():
    links = [{"source": 1, "target": 2, "kind": "x"}, {"source": 2, "target": 3, "Kind": "y"}]
    assert set(relations(load(json.dumps(links), relation="kind"))) == {"x", "y"}


def test_the_decimal_mark_is_for_text_and_leaves_json_numbers_alone():
    links = [{"source": 1, "target": v, "weight": w} for v, w in [(2, 1.234), (3, "2,5")]]
    assert weights(load(json.dumps(links), decimal=",")) == {("1", "2"): 1.234, ("1", "3"): 2.5}


def test_edges_keep_their_values_and_places_across_batches(monkeypatch):
    monkeypatch.setattr("cutwise.readers.formats.network._BATCH", 3)
    links = [{"source": i, "target": i + 1, "kind": "xy"[i % 2]} for i in range(9)]
    links[4]["weight"] = 2.5
    graph = load(json.dumps(links), relation="kind")
    assert weights(graph) == {(str(i), str(i + 1)): 2.5 if i == 4 else 1 for i in range(9)}
    assert set(relations(graph)["y"]) == {"12", "21", "34", "43", "56", "65", "78", "87"}
    links[7]["target"] = ["8"]
    with pytest.raises(InvalidInput, match=r"Item 8: an edge's target is \['8'\]"):
        load(json.dumps(links))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (IGRAPH.replace(">1</", ">heavy</"), "Line 10: the weight 'heavy'"),
        (IGRAPH.replace('target="n2"', 'target="n9"'), "Line 10: an edge names the node 'n9'"),
        (IGRAPH.replace('node id="n2"', 'node id="n1"'), "Line 9: a second node has the id 'n1'"),
        (IGRAPH[:-12], "Line 10: the XML is damaged or cut short"),
        ("<graphml><graph/>\n<graph/></graphml>", "Line 2: a second graph"),
        ("<graphml><graph><hyperedge/></graph></graphml>", "hyperedge"),
        ('<?xml version="1.0" encoding="odd"?><gexf/>\n<gexf>', "encoding"),
        (GEXF.replace(' target="2"', ""), "Line 5: an edge's target is missing"),
        (GML.replace("25e-1", "heavy").replace("value", "weight"), "Line 10: the weight 'heavy'"),
        (GML.replace("target 1", "target 9"), "Line 10: an edge names the node '9'"),
        (GML[:-1], "Line 12: the file ends before a list is closed"),
        (GML + "]", "Line 13: GML needs a name here, not ']'"),
        (GML.replace("id 1", "id 1 7"), "Line 7: GML needs a name here, not '7'"),
        (GML.replace('"é"', '"é'), "Line 9: GML needs a whole value for 'club'"),
        (GML + "\n" + GML, "Line 19 is in a second graph"),
        ("graph [ node [ id 1 ] edge 1 ]", "with all those brackets"),
        (PAJEK + "*Edges\n1 2 heavy", "Line 6: the weight 'heavy'"),
        (PAJEK + "*Edges\n1 4", "Line 6: '4' is not the number"),
        (PAJEK + "*Matrix\n0 1 0", "Line 5: this section needs 9 entries"),
        (PAJEK + PAJEK, "Line 5: a second network"),
        (MTX + "coordinate real general\n2 2 1\n1 2 1,5", "Line 3: an entry"),
        (MTX + "coordinate pattern general\n2 2 1\n1 2 5", "Line 3: an entry"),
        (MTX + "coordinate real general\n%\n2 2 1\n1 3 1", "Line 4: .*from 1 to 2"),
        (MTX + "coordinate real general\n2 2 9\n1 2 1", "declares 9 entries but has 1"),
        (MTX + "coordinate real general\n2 3 1\n1 2 1", "2 by 3"),
        (MTX + "coordinate complex general\n2 2 1\n1 2 1 1", "complex"),
        ('{"nodes": [],\n"links": [}', "line 2 column 11"),
        ('{"edges": [["a", "b", NaN]]}', "Item 1: the weight 'NaN'"),
        ('{"nodes": [{"id": 1}], "adjacency": [[]]}', 'no "links"'),
    ],
)
def test_a_fault_is_named(content, message):
    with pytest.raises(InvalidInput, match=message):
        load(content)


def test_an_unknown_weight_attribute_lists_those_there_are():
    with pytest.raises(InvalidInput, match="no edge attribute 'cost'.*'Weight'"):
        load(IGRAPH, weight="cost")
