"""Checks: their promise, by enumeration and by simulation, and their place in a session."""

import csv
import io
import pickle
from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

from cutwise import Conflict, InvalidInput, Session
from cutwise.log.events import CheckDrawn, Frozen, encode
from cutwise.rules import sampling
from cutwise.session import checks
from cutwise.session.verdicts import Verdicts
from tests.library.session import test_performance
from tests.support import planted

GRAPH, ROWS = planted(1500, mixing=0.3)
TRUTH, CLASSES = dict(ROWS), ["c0", "c1"]


def started(seed=0, rows=ROWS[:200], graph=GRAPH, **settings):
    session = Session(graph, classes=CLASSES, seed=seed, solve="when-needed", **settings)
    session.reveal_many(rows)
    return session


def finish(session, check, truth=TRUTH):
    session.reveal_many({node: truth[node] for node in check.sample})
    return session.checked(check.id)


class Drawer:
    """Checks of answers that are all 0, so that the label 1 makes one wrong."""

    def __init__(self, nodes, size, error, confidence):
        limits = sampling.head_limits(nodes, size, error, 1 - confidence) if error else []
        self.terms = {"error": error, "confidence": confidence, "nodes": nodes, "limits": limits}
        self.names = list(map(str, range(nodes)))
        self.page = Frozen(number=1, time=0, check=1, nodes=self.names, answers=[0] * nodes)

    def broken(self, wrong, places, labels):
        """Whether the promise fails, and how many answers were accepted."""
        sample = {"sample": [self.names[i] for i in places], "answers": [0] * len(places)}
        drawn = CheckDrawn(
            number=0, time=0, id=1, pages=1, places=places, known=None, **sample, **self.terms
        )
        verdicts = Verdicts(drawn, "ab", labels, lambda *_: [self.page], lambda node: True)
        result, taken = verdicts.result(), [int(node) for node, _ in verdicts.accepted()]
        assert result.accepted == len(taken)
        assert not drawn.error or result.most_wrong <= drawn.error * result.accepted
        return sum(wrong[i] for i in taken) > result.most_wrong, len(taken)


@pytest.mark.parametrize(("error", "confidence"), [(0.5, 0.6), (0.7, 0.8), (None, 0.7)])
def test_on_every_labelling_and_every_sample_of_a_small_set(error, confidence):
    drawer, samples = Drawer(8, 3, error, confidence), list(map(list, combinations(range(8), 3)))
    rates = [
        np.mean([drawer.broken(wrong, some, [wrong[i] for i in some])[0] for some in samples])
        for wrong in product((0, 1), repeat=8)
    ]
    assert 0 < max(rates) <= 1 - confidence


@pytest.mark.parametrize(("nodes", "size", "risk"), [(14, 6, 0.2), (16, 4, 0.05), (12, 9, 0.3)])
def test_the_chance_that_a_limit_is_passed_is_that_of_all_samples(nodes, size, risk):
    found, limits = map(np.array, zip(*sampling.head_limits(nodes, size, 0.6, risk), strict=True))
    others_before = np.array([(*some, nodes) for some in combinations(range(nodes), size)])
    others_before -= np.arange(size + 1)
    share = (others_before[:, found] > limits).any(axis=1).mean()
    assert sampling.chance_of_passing(nodes, size, found, limits) == pytest.approx(share)
    assert 0 < share <= risk


@pytest.mark.parametrize(("nodes", "size"), [(20_000, 500), (1_000_000, 3_000)])
def test_the_limits_of_a_large_set_use_the_risk_and_no_more(nodes, size):
    found, limits = map(np.array, zip(*sampling.head_limits(nodes, size, 0.05, 0.05), strict=True))
    rng, runs = np.random.default_rng(0), 3000
    places = (np.sort(rng.choice(nodes, size, replace=False)) for _ in range(runs))
    passed = sum((some[found[:-1]] - found[:-1] > limits[:-1]).any() for some in places)
    assert binom.ppf(0.001, runs, 0.045) <= passed <= binom.ppf(0.999, runs, 0.05)


@pytest.mark.parametrize(("nodes", "size", "found"), [(30, 10, 0), (900, 50, 7), (10**6, 500, 20)])
def test_an_upper_end_is_the_hypergeometric_one(nodes, size, found):
    most = sampling.most_marked(nodes, size, found, 0.05)
    assert hypergeom.cdf(found, nodes, most, size) > 0.05
    assert hypergeom.cdf(found, nodes, most + 1, size) <= 0.05


@pytest.mark.parametrize("skips", ["none", "the wrong ones"])
@pytest.mark.parametrize("errors", ["just too many everywhere", "the surest", "the least sure"])
def test_a_user_who_skips_or_looks_after_every_verdict_runs_no_more_risk(errors, skips):
    places = np.arange(400)
    wrong = {
        "just too many everywhere": places % 5 == 0,
        "the surest": places < 50,
        "the least sure": places >= 340,
    }[errors].astype(int)
    drawer, rng, runs = Drawer(400, 30, 0.19, 0.7), np.random.default_rng(0), 80
    broken = accepting = 0
    for _ in range(runs):
        some = rng.choice(400, 30, replace=False).tolist()
        labels = [-1 if wrong[i] and skips != "none" else wrong[i] for i in some]
        looks = [drawer.broken(wrong, some, labels[:n] + [-1] * (30 - n)) for n in range(31)]
        broken += any(failed for failed, _ in looks)
        accepting += looks[-1][1] > 0
        assert [taken for _, taken in looks] == sorted(taken for _, taken in looks)
    assert accepting
    assert broken <= 0.3 * runs


def test_a_misled_learner_breaks_the_promise_no_more_often(monkeypatch):
    monkeypatch.setattr(checks, "head_limits", cache(sampling.head_limits))
    rng, broken, missed, accepting = np.random.default_rng(0), 0, 0, 0
    session = started()
    beliefs = session.scores()
    monkeypatch.setattr(checks, "_surest_first", cache(checks._surest_first))
    # The labels so far look tidy, but the learner is wrong on 11% of the rest, however sure.
    flips = rng.permutation(len(beliefs)) < 0.11 * len(beliefs)
    truth = {
        belief.node: CLASSES[CLASSES.index(belief.label) ^ flip]
        for belief, flip in zip(beliefs, flips.tolist(), strict=True)
    }
    for error in (0.1, None) * 50:
        session.check(100, error, confidence=0.7)
    for drawn in (event for event in session.events() if isinstance(event, CheckDrawn)):
        labels = [CLASSES.index(truth[node]) for node in drawn.sample]
        verdicts = Verdicts(drawn, CLASSES, labels, session.journal.read, lambda node: True)
        result, taken = verdicts.result(), dict(verdicts.accepted())
        broken += sum(truth[node] != label for node, label in taken.items()) > result.most_wrong
        if drawn.error:
            accepting += bool(taken)
        else:
            missed += not result.accuracy[0] <= 1 - flips.mean() <= result.accuracy[1]
    assert accepting
    assert broken <= 0.3 * 100
    assert missed <= 0.3 * 50


def test_a_check_accepts_frozen_answers_and_never_makes_them_labels():
    session = started()
    frozen = {belief.node: belief.label for belief in session.scores()}
    check = session.check(200, error=0.1)
    assert (check.id, len(set(check.sample))) == (1, 200)
    assert (session.checked(1).open, session.checked(1).done, session.accepted(1)) == (
        200,
        False,
        {},
    )
    result, taken = finish(session, check), session.accepted(1)
    assert result.done
    assert result.wrong == sum(frozen[node] != TRUTH[node] for node in check.sample)
    assert len(taken) == result.accepted > 300
    assert taken.items() <= frozen.items()
    assert sum(TRUTH[node] != label for node, label in taken.items()) <= result.most_wrong
    assert result.error_bound == result.most_wrong / result.accepted <= 0.1
    assert len(session.labels()) == 400
    assert not session.labels(taken)

    file = io.StringIO()
    session.write_accepted(1, file)
    header, *rows = csv.reader(io.StringIO(file.getvalue()))
    assert (header, rows) == (["node", "label", "source"], [[*x, "model"] for x in taken.items()])

    first, second, *rest = taken
    session.reveal(first, "c0")
    session.move(GRAPH.extend([("0", "new")]))
    assert list(session.accepted(1)) == [second, *rest]
    session.withdraw(check.sample[0])
    assert not session.checked(1).done
    assert check.sample[0] not in session.accepted(1)


def test_claims_share_out_the_sample_and_are_no_picks():
    session, twin = started(), started()
    check, _ = session.check(60), twin.check(60)
    first = session.claim(check=1, count=40, reviewer="a")
    second = session.claim(check=1, count=40, reviewer="b")
    assert [lease.node for lease in first + second] == check.sample
    assert session.claim(check=1) == []
    session.release(check.sample[5])
    assert [lease.node for lease in session.claim(check=1, count=9)] == [check.sample[5]]
    twin.predict_many(check.sample)
    for node in check.sample[:-1]:
        session.reveal(node, TRUTH[node])
        twin.reveal(node, TRUTH[node])
    assert session.calibrated
    assert session.scores() == twin.scores()


def test_verdicts_on_the_surest_answers_are_no_sample_of_the_classes():
    session = started()
    check = session.check(100, error=0.02)
    assert check.nodes < 1300
    finish(session, check)
    assert not session.calibrated


def expected_share(session):
    known = sum(label == "c1" for label in session.labels().values())
    return (known + sum(each.probabilities["c1"] for each in session.scores())) / len(GRAPH)


def test_a_finished_check_supplies_the_shares_that_the_user_did_not():
    listed = [row for row in ROWS if row[1] == "c1"][:40]
    session, given = started(rows=listed), started(rows=listed, shares={"c1": 0.3})
    check = session.check(300)
    assert not session.calibrated
    result = finish(session, check)
    found = sum(TRUTH[node] == "c1" for node in check.sample) / 300
    assert session.calibrated
    assert result.shares["c1"][0] < found < result.shares["c1"][1]
    assert expected_share(session) == pytest.approx((40 + 1460 * found) / 1500, abs=0.01)
    finish(given, given.check(300))
    assert expected_share(given) == pytest.approx(0.3, abs=0.01)
    session.withdraw(check.sample[0])
    assert not session.calibrated


@pytest.mark.parametrize("way", ["play", "single", "batch"])
def test_a_restart_agrees_however_the_verdicts_came(way):
    session = started()
    check = session.check(30)
    rows = [(node, TRUTH[node]) for node in check.sample]
    rows += [row for row in ROWS[200:260] if row[0] not in check.sample]
    early = session.snapshot()
    if way == "single":
        for row in rows:
            session.reveal(*row)
    else:
        (session.play if way == "play" else session.reveal_many)(rows)
    late = session.snapshot()
    session.reveal(rows[0][0], CLASSES[rows[0][1] == "c0"], replace=True)
    for saved in (None, early, late, session.snapshot()):
        again = Session.resume(session.requested, session.journal, saved)
        assert (again.checks(), again.checked(1)) == ([check], session.checked(1))
        assert again.scores() == session.scores()


def test_a_check_keeps_within_where_and_to_small_events(monkeypatch):
    monkeypatch.setattr(checks, "PAGE", 10)
    graph = GRAPH.with_attributes({node: {"kind": f"k{int(node) % 3}"} for node in GRAPH.nodes})
    session = started(rows=[], graph=graph, where={"kind": "k0"})
    check = session.check(5)
    finish(session, check)
    assert {*check.sample, *session.accepted(1)} == {str(node) for node in range(0, 1500, 3)}
    assert max(len(encode(event)) for event in session.events()) < 400


def test_each_check_has_a_new_sample_and_one_of_every_node_is_refused():
    session = started(rows=ROWS[:1480])
    assert session.check(5).sample != session.check(5).sample
    for terms in ({"size": 20}, {"size": 10**30, "error": 0.1}, {"size": 19, "label": "c1"}):
        with pytest.raises(InvalidInput, match=r"would be every node.*through the queue"):
            session.check(**terms)
    assert session.check(19, error=0.1).nodes == 20
    session.reveal_many(ROWS[1480:])
    with pytest.raises(Conflict, match="no answer to check"):
        session.check()


@pytest.mark.parametrize(
    "call",
    [
        lambda session: session.check(0),
        lambda session: session.check(error=5),
        lambda session: session.check(error=0),
        lambda session: session.check(confidence=95),
        lambda session: session.check(5, label="c9"),
        lambda session: session.cancel_check(2),
        lambda session: session.checked(2),
        lambda session: session.accepted("1"),
        lambda session: session.claim(check=0),
        lambda session: session.claim("c0", check=1),
    ],
)
def test_bad_input_changes_nothing(call):
    session = started(rows=[])
    session.check(3)
    length = session.log_length
    with pytest.raises(InvalidInput):
        call(session)
    assert session.log_length == length


def one_class(chances, size, error, confidence):
    """For a sample and the wrong answers: whether a user of the threshold is misled, and if any."""
    names, nodes = list(map(str, range(len(chances)))), len(chances)
    page = Frozen(number=1, time=0, check=1, nodes=names, answers=[0] * nodes, chances=chances)
    limits = sampling.head_limits(nodes, size, error, 1 - confidence)
    terms = {"error": error, "confidence": confidence, "nodes": nodes, "limits": limits}
    terms |= {"number": 0, "time": 0, "id": 1, "pages": 1, "known": None, "label": "a"}

    @cache
    def threshold(places, labels):
        sample = [names[i] for i in places]
        drawn = CheckDrawn(places=list(places), sample=sample, answers=[0] * size, **terms)
        verdicts = Verdicts(drawn, "ab", labels, lambda *_: [page], lambda node: True)
        least = verdicts.result().threshold or 2
        above = [name for name, chance in zip(names, chances, strict=True) if chance >= least]
        assert [node for node, _ in verdicts.accepted()] == [x for x in above if x not in sample]
        return least

    def misled(wrong, places):
        least = threshold(tuple(places), tuple(wrong[i] for i in places))
        above = [i for i, chance in enumerate(chances) if chance >= least]
        sets = above, [i for i in above if i not in places]
        return any(sum(wrong[i] for i in x) > error * len(x) for x in sets), bool(above)

    return misled


@pytest.mark.parametrize(
    "chances", [[0.9] * 9, [0.9] * 5 + [0.8] * 3 + [0.6], [1 - i / 20 for i in range(9)]]
)
def test_a_threshold_keeps_its_precision_on_every_labelling_and_sample(chances):
    misled, samples = one_class(chances, 3, 0.5, 0.6), list(combinations(range(9), 3))
    rates = [
        np.mean([misled(wrong, some)[0] for some in samples]) for wrong in product((0, 1), repeat=9)
    ]
    assert 0 < max(rates) <= 0.4


def test_a_threshold_does_not_let_in_the_wrong_answers_that_tie_with_right_ones():
    # Among equal chances the right answers come first, as they might in a file sorted by class.
    misled = one_class([0.99] * 150 + [0.7] * 250, 100, 0.2, 0.9)
    rng, wrong = np.random.default_rng(0), [0] * 270 + [1] * 130
    runs = [misled(wrong, rng.choice(400, 100, replace=False).tolist()) for _ in range(50)]
    assert np.sum(runs, axis=0).tolist() == [0, 50]


def on_records():
    """Nine tenths of the later records are sound."""
    return test_performance.started(test_performance.payments(35, each=120))


def test_a_check_of_one_class_on_records_gives_a_threshold():
    session, rows = on_records()
    truth = dict(zip(rows.id, rows.label, strict=True))
    frozen = {each.node: each.probabilities["fraud"] for each in session.scores()}
    check = session.check(70, 0.3, label="fraud")
    assert check.label == "fraud"
    assert min(frozen[node] for node in check.sample) > 0.5
    assert session.checked(1).threshold is None
    result, taken = finish(session, check, truth), session.accepted(1)
    above = {node for node, chance in frozen.items() if chance >= result.threshold}
    assert taken == dict.fromkeys(above.difference(check.sample), "fraud") != {}
    assert sum(truth[node] == "ok" for node in taken) <= result.most_wrong <= 0.3 * len(taken)
    assert "not of later nodes" in result.notes[-1]

    session.erase(last := list(taken)[-1])
    del taken[last]
    for again in (session, pickle.loads(pickle.dumps(session))):
        assert again.accepted(1) == taken
        assert again.checked(1).threshold <= min(frozen[node] for node in taken)
    assert repr(frozen[last]).encode() not in b"".join(
        encode(event) for event in session.events() if isinstance(event, Frozen)
    )


def test_a_check_of_all_classes_says_that_it_proves_nothing_of_a_rare_one():
    session, rows = on_records()
    truth = dict(zip(rows.id, rows.label, strict=True))
    result = finish(session, session.check(300, 0.1), truth)
    rare, later = result.notes
    assert "does not certify that the rare class 'fraud' is found" in rare
    assert f"Up to {result.most_wrong} of the accepted may be 'fraud'" in rare
    assert "not of later nodes" in later
    even = started()
    assert finish(even, even.check(50)).notes == [later]


def test_a_cancelled_check_frees_its_sample_and_lowers_the_joint_confidence(tmp_path):
    session = started(rows=[row for row in ROWS if row[1] == "c1"][:40])
    first, second = session.check(700, blind=True), session.check(100, blind=True)
    assert session.cancel_check(1) == replace(first, cancelled=True)
    length = session.log_length
    assert (session.cancel_check(1).cancelled, session.log_length) == (True, length)
    assert session.withheld == set(second.sample)
    with pytest.raises(Conflict, match="cancelled"):
        session.claim(check=1)
    result = finish(session, second)
    assert (result.attempt, result.joint_confidence) == (2, pytest.approx(0.9))
    assert "the confidence is only 90%" in result.notes[-1]
    assert result.accepted
    assert session.calibrated

    session.cancel_check(2)
    session.save(tmp_path / "saved")
    resumed = Session.resume(session.requested, session.journal, session.snapshot())
    for again in (session, resumed, Session.load(tmp_path / "saved")):
        assert (again.accepted(2), again.checked(2).cancelled) == ({}, True)
        assert (again.withheld, again.calibrated) == (set(), False)
