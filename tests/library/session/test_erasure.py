import pickle
import struct
from dataclasses import asdict
from typing import get_args
from zipfile import ZipFile

import pytest

from cutwise import Conflict, Graph, Session, UnknownNode
from cutwise.log import Event
from cutwise.log.journal import MemoryJournal
from cutwise.log.state import COLUMNS, State
from cutwise.session import snapshot
from tests.busy import MARK, NODE, busy, seen, truth

KEPT = ("rounds", "mistakes", "expected_mistakes", "commonest_class_mistakes", "solves")


def all_bytes(session, path):
    session.save(path)
    with ZipFile(path) as archive:
        parts = [archive.read(name) for name in archive.namelist()]
    return b"".join([*parts, session.snapshot(), pickle.dumps(vars(session.journal))])


def test_every_kind_of_event_has_its_rewrite_and_the_busy_session_has_every_kind():
    session = busy()
    session.erase("n0")
    assert set(get_args(Event)) == set(map(type, session.events()))


@pytest.mark.parametrize(
    "settings", [{"baseline": "risk"}, {"rule": "experts"}, {"rule": "minimax"}]
)
def test_no_byte_of_the_node_stays_and_the_scores_do(tmp_path, settings):
    session, traces = busy(**settings), (MARK, struct.pack("d", 987654.25))
    before, labels, stale = session.regret(), session.labels(), session.snapshot()
    calibration, changes = session.calibration_error(), session._core.state.changes
    assert all(trace in all_bytes(session, tmp_path / "file") for trace in traces)
    session.erase(NODE)
    assert not any(trace in all_bytes(session, tmp_path / "file") for trace in traces)

    after = session.regret()
    assert [getattr(after, name) for name in KEPT] == pytest.approx(
        [getattr(before, name) for name in KEPT]
    )
    assert session.calibration_error() == pytest.approx(calibration)
    assert session._core.state.changes > changes  # so that no draw is made twice
    assert after.regret <= after.guarantee
    if before.baselines:
        assert after.baselines.losses == pytest.approx(before.baselines.losses)
        assert after.baselines.guarantee == pytest.approx(before.baselines.guarantee)
    assert session.labels() == {node: label for node, label in labels.items() if node != NODE}
    assert seen(Session.load(tmp_path / "file")) == seen(session)
    assert seen(Session.resume(session.requested, session.journal, stale)) == seen(session)
    assert session.reveal("n10", "ok", reviewer="ada").scored
    with pytest.raises(UnknownNode):
        session.erase(NODE)


def test_the_rest_of_the_graph_is_as_it_was():
    session = busy()
    old = session.graph
    session.erase(NODE)
    new = session.graph
    kept = old.ids.find_all(new.ids)
    assert (len(new), new.edges, NODE in old) == (len(old) - 1, old.edges - 3, True)
    assert (new.adjacency() != old.adjacency()[kept][:, kept]).nnz == 0
    assert new.relations["pay, outgoing"][new.index("n0"), new.index("n2")] == 1
    assert new.attributes["age"].values[new.index("n7")] == 27


def test_a_check_counts_an_erased_node_against_its_answers_and_still_ends():
    session = busy()
    session.erase(NODE)
    assert len(session.claim(check=1, count=100)) == 18
    session.reveal_many(truth(10, 30))
    result = asdict(session.checked(1))
    right = 21 - result["wrong"]
    assert (result["done"], result["open"], result["size"]) == (True, 0, 22)
    assert result["accuracy"] == (right / 23, (right + 2) / 23)  # and one was not sampled
    assert len(session.checks()[0].sample) == 21


def test_a_node_that_only_an_old_graph_has_is_erased(tmp_path):
    session = Session(Graph.from_edges([("a", NODE), ("a", "b")]), rule="experts")
    session.predict(NODE)
    session.move(Graph.from_edges([("a", "b")]))
    session.erase(NODE)
    assert MARK not in all_bytes(session, tmp_path / "file")


def test_a_refused_erasure_changes_nothing():
    session = busy(where={"age": [987654.25, 44, 45]})
    session.erase("n24")
    session.erase("n25")
    before = seen(session)
    with pytest.raises(Conflict, match="where"):
        session.erase(NODE)
    assert seen(session) == before


def test_a_snapshot_from_before_an_erasure_does_not_bring_an_added_node_back():
    session = Session(Graph.from_edges([("a", "b")]), rule="experts")
    session.add([(NODE, "a")])
    session.reveal_many({NODE: "1", "b": "-1"})
    stale = session.snapshot()
    session.erase(NODE)
    resumed = Session.resume(session.requested, session.journal, stale)
    assert (resumed.graph.nodes, resumed.labels()) == (("a", "b"), {"b": "-1"})


@pytest.mark.parametrize(
    "change",
    [
        lambda session, key: session.add([(NODE, "a")], key=key),
        lambda session, key: session.add(attributes={NODE: {"age": 3}}, key=key),
        lambda session, key: session.remove([(NODE, "b")], key=key),
        # These leave the node as it is.
        lambda session, key: session.add([("a", "b"), (NODE, NODE)], key=key),
        lambda session, key: session.add(attributes={NODE: {}}, key=key),
        lambda session, key: session.remove([(NODE, "a")], key=key),
    ],
)
def test_an_erasure_forgets_the_keys_of_the_changes_that_named_its_node(change):
    session = Session(Graph.from_edges([("a", "b"), ("b", NODE)]), rule="experts")
    change(session, f"signup-{NODE}")
    session.add(nodes=["a", "c"], key="other")
    first, _ = session.events(1)
    session.erase(NODE)
    log = repr(list(session.events()))
    assert [each for each in (NODE, first.key, first.digest) if each in log] == []
    assert session.add([("y", "b")], key=f"signup-{NODE}").changed
    with pytest.raises(Conflict, match="another change"):
        session.add([("z", "b")], key="other")


def sliding():
    """Folded several times, with nodes that have left, been corrected, sampled or only named."""
    session = Session(
        Graph.from_edges([(f"n{i}", f"n{(i + 2) % 20}") for i in range(20)]),
        classes=["ok", "fraud"],
        rule="experts",
        window=50,
    )
    for now in range(300):
        session.add([(f"x{now}", f"n{now % 20}")], time=now, key=str(now))
        if now % 10 == 0:
            session.play([(f"x{now}", "ok")])
        if now % 20 == 0:
            session.reveal(f"x{now}", "fraud", replaces="ok")
        if now == 200:
            session.check(size=len(session.unlabelled()) - 1)
    session.withdraw("x280")
    session.predict("x299")
    session.lease("x298")
    return session


@pytest.mark.parametrize("node", ["x3", "x195", "n5", "x260", "x280", "x290", "x298", "x299"])
def test_a_folded_session_is_not_replayed_and_yet_has_the_books_of_its_new_log(node, monkeypatch):
    session, applied, apply = sliding(), [], State.apply
    with monkeypatch.context() as patch:
        patch.setattr(State, "apply", lambda *of: applied.append(of[1]) or apply(*of))
        session.erase(node)
    assert len(applied) == 2
    kept, replayed = session._core.state, Session.resume(session.requested, session.journal)
    for name in (*snapshot._Head.__struct_fields__, *COLUMNS):
        assert getattr(kept, name) == getattr(replayed._core.state, name), name
    assert vars(kept.samples) == vars(replayed._core.state.samples)
    assert seen(session) == seen(replayed)
    assert f'"{node}"'.encode() not in session.snapshot()


def test_an_erasure_that_cannot_be_written_changes_nothing(monkeypatch):
    session = busy()
    before = seen(session)
    monkeypatch.setattr(MemoryJournal, "rewrite", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        session.erase(NODE)
    assert seen(session) == before


def test_an_erased_addition_still_counts_so_that_no_draw_is_made_twice():
    session = Session(Graph.from_edges([("a", "b")]), rule="experts")
    for _ in range(3):
        session.add([(NODE, "a")])
    session.erase(NODE)
    assert session._core.state.changes == 4
