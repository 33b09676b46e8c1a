"""The loop that all replays share."""

from functools import partial

from cutwise import Session
from cutwise.log.events import Added, Labelled, Predicted
from cutwise.replay.loop import Oracle, Step, progressive_validation
from tests.support import planted

GRAPH, ROWS = planted(120, classes=3)
NODES = [node for node, _ in ROWS]
SIGNS = {Predicted: "?", Labelled: "!"}


def started():
    return Session(GRAPH, classes=["c0", "c1", "c2"], seed=1)


def story(session):
    """Each prediction as its row and "?", each label as its row and "!", and "+" for a change."""
    return " ".join(
        "+" if type(event) is Added else f"{NODES.index(event.node)}{SIGNS[type(event)]}"
        for event in session.events(1)
    )


def test_a_step_changes_the_graph_then_reveals_history_and_then_plays_its_rows_in_turn():
    session = started()
    step = Step(change=partial(session.add, [("new", NODES[0])]), history=ROWS[:1], rows=ROWS[1:3])
    (batch,) = progressive_validation(session, [step])
    assert story(session) == "+ 0! 1? 1! 2? 2!"
    assert batch.rows == ROWS[1:3]


def test_a_late_label_comes_before_the_first_step_after_its_time_or_else_at_the_end():
    session, times = started(), [0, 1, 2, 2.5, 9]
    steps = [Step(time, rows=[row]) for time, row in zip(times, ROWS, strict=False)]
    batches = list(progressive_validation(session, steps, delay=1))
    assert story(session).startswith("0? 1? 0! 2? 1! 3? ")
    assert session.labels() == dict(ROWS[:5])
    made = [event for event in session.events() if type(event) is Predicted]
    assert [each.probabilities for each in batches] == [[each.probabilities] for each in made]
    assert session.regret().rounds == 5


def test_claims_whose_labels_are_late_are_not_claimed_again():
    session, steps = started(), [Step(time, claims=4) for time in range(3)]
    session.reveal_many(ROWS[:30])
    loop = progressive_validation(session, steps, 1, Oracle(dict(ROWS), "c1"))
    claimed, known = [], []
    for batch in loop:
        claimed += batch.rows
        known.append(len(session.labels()))
    assert known == [30, 30, 34]
    assert len(set(claimed)) == 12
    assert session.labels() == dict(ROWS[:30] + claimed)
