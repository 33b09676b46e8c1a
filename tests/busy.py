"""A small session that has had every kind of event, many of them about one marked node."""

from cutwise import Graph, Session
from cutwise.log.events import Refit

NODE, VALUE = "zq-person-to-forget", "zq-her-own-town"
MARK = b"zq-"


def accounts(size=30):
    """A ring with directions, kinds of edge and attributes, in which NODE is tied to two others."""
    edges = [(f"n{i}", f"n{(i + 2) % size}", 1.0, ("pay", "card")[i % 2]) for i in range(size)]
    edges += [(NODE, "n1", 2.0, "pay"), ("n3", NODE, 1.0, "card")]
    values = {f"n{i}": {"age": 20 + i, "town": "ab"[i % 2], "risk": i % 2 / 2} for i in range(size)}
    values[NODE] = {"age": 987654.25, "town": VALUE, "risk": 0.25}
    return edges, values


def truth(start, stop):
    return [(f"n{i}", ("ok", "fraud")[i % 2]) for i in range(start, stop)]


def busy(**settings):
    edges, values = accounts()
    graph = Graph.from_edges(edges, directed=True).with_attributes(
        values, kinds={"town": "category"}
    )
    graph = graph.with_columns(graph.attributes, [f"Merged the rows of {NODE!r}."])
    settings = {"seed": 1, "solver": "native", "solve": "when-needed", "name": "Spring", **settings}
    session = Session(graph, classes=["ok", "fraud"], **settings)
    session.clock = lambda: 1e9
    session.reveal_many(truth(0, 4), reviewer="ada")
    session.play(truth(4, 8))
    session.check(size=len(session.unlabelled()) - 1)  # by the seed, NODE is in its sample
    session.check(size=2, error=0.5)
    session.cancel_check(session.check(size=1, error=0.99, label="fraud").id)
    session.lease(NODE, reviewer="bo")
    session.release(NODE)
    session.reveal(NODE, "ok", reviewer="bo")
    session.withdraw(NODE, reviewer="ada")
    session.play([(NODE, "ok")], reviewer="bo")
    session.move(graph.extend([("new", NODE, 1.0, "pay")]))
    session.reveal(NODE, "fraud", replaces="ok", reviewer="ada")
    session.add(
        [(NODE, "n5", 1.0, "card"), ("late", "n5", 2.0, "pay")], time="2030-01-01", key=NODE
    )
    session.add(attributes={NODE: {"town": VALUE}, "late": {"age": 40, "risk": 0.5}})
    session.add([("n7", "n8", 1.0, "pay")] * 1001, time="2028-01-01")
    session.remove([("n3", NODE), ("n4", "n6")], before="2029-01-01")
    session.slide()  # so many edges are gone that the graph is folded
    session.play(truth(8, 10))
    session.keep_curve()
    session._core.commit([Refit(number=session.log_length, time=1e9, step="wait")])
    session.lease("n10", reviewer="ada")
    return session


def seen(session):
    """All that a user can ask of it."""
    checks = [
        (each, session.checked(each.id), session.accepted(each.id)) for each in session.checks()
    ]
    tables = session.labels_table().to_pylist(), session.scores_table().to_pylist()
    tables += (session.performance().to_pylist(),)
    return session.settings, list(session.events()), session.regret(), checks, tables
