"""The reasons for a prediction as they were when it was made."""

import pytest

from cutwise import InvalidInput
from cutwise.log.events import Predicted
from tests.busy import busy
from tests.library.session.test_records import ROWS, start


def first_prediction(session, node):
    return next(x.number for x in session.events() if isinstance(x, Predicted) and x.node == node)


def test_a_record_keeps_its_reasons_through_labels_fits_and_the_window():
    singly, batched = start(ROWS[:200], window="60d"), start(ROWS[:200], window="60d")
    singly.add_records(ROWS[200:211])
    then = singly.explain(node := ROWS["id"][210])
    assert all((then.reasons, then.weights, then.facts))
    batched.add_records(ROWS[200:240])
    id = first_prediction(batched, node)
    assert batched.explain(node) != then
    batched.reveal_many(ROWS[200:240][["id", "label"]])
    assert batched.explain(node, prediction=id) == then
    batched.add_records(ROWS[240:])
    assert node not in batched.live
    length = batched.log_length
    assert batched.explain(node, prediction=id) == then
    assert batched.log_length == length


def test_so_does_a_node_of_a_graph():
    session = busy()
    then, id = session.explain("n20", 3), session.predict("n20").id
    session.reveal_many([("n20", "ok"), ("n22", "fraud"), ("n18", "fraud")])
    session.add_class("unsure")
    assert session.explain("n20", 3, prediction=id) == then


@pytest.mark.parametrize("shift", [-1, 1, -(10**6), 10**30, 0.5])
def test_only_its_own_prediction_is_taken(shift):
    session = busy()
    first, _ = session.predict_many(["n20", "n21"])
    with pytest.raises(InvalidInput, match="has no prediction"):
        session.explain("n20", prediction=first.id + shift)
