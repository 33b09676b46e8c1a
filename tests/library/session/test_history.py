"""A node's events, and the queue of recent records."""

from datetime import timedelta

import pytest

from cutwise import InvalidInput, Session, UnknownNode
from cutwise.log import Added, Folded, encode
from tests.busy import NODE, busy
from tests.library.session.test_performance import GRAPH, payments, started


def test_a_history_has_every_event_that_names_the_node_and_no_other_node():
    session = busy()
    found, mark = session.history(NODE), f'"{NODE}"'.encode()
    assert [x.number for x in found] == [x.number for x in session.events() if mark in encode(x)]
    assert len({type(event) for event in found}) >= 7
    assert not any(b'"late"' in encode(event) or b'"n20"' in encode(event) for event in found)
    session.erase(NODE)
    for unknown in (NODE, "fraud"):
        with pytest.raises(UnknownNode):
            session.history(unknown)
    assert Session(GRAPH, classes=["a", "b"]).history(0) == []


def test_a_record_keeps_its_history_after_it_has_left():
    session, rows = started(payments(30, each=10), days=5, window="10d")
    added, predicted, left = session.history(node := rows.id[0])
    assert (type(added), type(left), left.left) == (Added, Folded, [node])
    assert added.attributes[node]["amount"] == rows.amount[0]
    assert added.targets == [f"card:{rows.card[0]}"]
    assert predicted.probabilities[1] == rows.p[0]


def test_since_leaves_older_records_out_of_the_queue_and_of_claims():
    session, rows = started(payments(28))
    recent = rows[rows.time >= rows.time.max() - timedelta(2)]
    everything = [each.node for each in session.queue("fraud", 1000)]
    wanted = [node for node in everything if node in set(recent.id)]
    assert [each.node for each in session.queue("fraud", 1000, since="2d")] == wanted
    assert session.queue_table("fraud", 5, since=timedelta(2))["node"].to_pylist() == wanted[:5]
    assert {each.node for each in session.claim(count=500, since="2d")} == set(recent.id)
    assert session.claim("fraud", since="2d") == []
    assert len(session.claim("fraud", 3)) == 3


def test_since_offers_the_entities_that_recent_records_name():
    session, rows = started(payments(16), where={"kind": "card"})
    offered = {each.node for each in session.queue(limit=1000, since="1h")}
    assert offered == {f"card:{card}" for card in rows.card[-2:]}


def test_since_is_refused_where_it_has_no_meaning():
    session, _ = started(payments(16))
    length = session.check(3).id and session.log_length
    for call in (
        lambda: session.claim(since="7"),
        lambda: session.queue(since="lately"),
        lambda: session.claim(check=1, since="7d"),
        lambda: Session(GRAPH, classes=["a", "b"]).queue(since="7d"),
    ):
        with pytest.raises(InvalidInput, match="since"):
            call()
    assert session.log_length == length
