import copy
import io
import json
import os
import pickle
import random
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from scipy import sparse

from cutwise import Graph, InvalidInput, LimitExceeded, Session
from cutwise.limits import Limits
from cutwise.session import read_session, saving
from tests.busy import busy, seen, truth


@pytest.fixture
def session():
    session = busy(baseline="risk")
    session.erase("n5")
    session.add_class("mule")
    session.play([("n11", "mule")])
    return session


@pytest.fixture
def parts(session, tmp_path):
    session.save(tmp_path / "saved")
    with ZipFile(tmp_path / "saved") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(parts, method=0):
    file = io.BytesIO()
    with ZipFile(file, "w", method) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file


def test_a_loaded_pickled_or_copied_session_goes_on_alike_and_apart(session, tmp_path):
    session.name = "Été"
    session.save(tmp_path / "saved")
    copies = (
        Session.load(tmp_path / "saved"),
        pickle.loads(pickle.dumps(session)),
        copy.deepcopy(session),
    )
    before = seen(session)
    played = session.play(truth(12, 20))
    for each in copies:
        each.clock = session.clock
        assert (seen(each), each.name) == (before, "Été")
        assert each.play(truth(12, 20)) == played


def test_the_rows_of_a_matrix_and_sparse_and_listed_attributes_are_kept():
    graph = Graph.from_scipy(np.ones((3, 3)), nodes=[2, 0, 1])
    graph = graph.with_attributes(sparse.eye_array(3, 40, format="csr"))
    graph = graph.with_attributes({0: {"tags": ["a", "b"], "v": [0.5, 1.5]}, 1: {"tags": ["a"]}})
    again = copy.deepcopy(Session(graph)).graph
    assert (list(again.matrix_rows), list(again.attributes)) == (
        ["2", "0", "1"],
        list(graph.attributes),
    )


def test_a_save_that_fails_leaves_the_old_file_and_no_other(session, tmp_path, monkeypatch):
    (tmp_path / "saved").write_bytes(b"old")
    monkeypatch.setattr(saving, "write_archive", lambda graph, file: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        session.save(tmp_path / "saved")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_what_is_no_such_file_or_too_large_is_refused(parts):
    whole = packed(parts).getvalue()
    for data in (b"", b"node,label\n", whole[:-30], packed(parts, ZIP_BZIP2).getvalue()):
        with pytest.raises(InvalidInput, match="no saved session"):
            read_session(io.BytesIO(data))
    with pytest.raises(InvalidInput, match="later release"):
        read_session(packed(parts | {"session.json": b'{"format": 99, "event_format": 3}'}))
    with pytest.raises(LimitExceeded, match="max_unpack_ratio"):
        read_session(packed(parts | {"events.jsonl": bytes(40 << 20)}, ZIP_DEFLATED))
    for limit in ("max_nodes", "max_edges", "max_columns", "max_id_length", "max_unpacked_bytes"):
        with pytest.raises(LimitExceeded, match=limit):
            read_session(packed(parts), Limits(**{limit: 2}))


@pytest.mark.parametrize(
    ("array", "change"),
    [
        ("high", lambda values: values + 1000),
        ("low", lambda values: values - 1),
        ("weights", lambda values: values * np.nan),
        ("relation_0_indices", lambda values: values + 1000),
        ("relation_0_indptr", lambda values: np.r_[0, 1000, values[2:]]),
        ("column_0", lambda values: values[1:]),
        ("column_0", lambda values: values.astype(np.int64)),
        ("nodes", lambda values: np.frombuffer(values.tobytes().replace(b'"n1"', b'"n0"'), "u1")),
    ],
)
def test_a_forged_graph_is_refused(parts, array, change):
    arrays, file = dict(np.load(io.BytesIO(parts["graphs/0.npz"]))), io.BytesIO()
    np.savez(file, **arrays | {array: change(arrays[array])})
    with pytest.raises(InvalidInput, match="a graph has"):
        read_session(packed(parts | {"graphs/0.npz": file.getvalue()}))


def forge(value, rng):
    """Change one thing somewhere inside a JSON value."""
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = forge(value[key], rng)
        return value
    if isinstance(value, list):
        return rng.choice([value[1:], value + value[:1], [], None])
    if isinstance(value, str):
        return rng.choice(["", "n0", "n10", "n20", "nobody", "ok", "mule", "label", None])
    return rng.choice([-1, 0, 1, 2, 3, 40, 10**30, 1e308, 0.5, None, True, [0.5, 0.5]])


def test_a_forged_log_is_refused_or_gives_a_session_that_works(parts):
    rng, lines, refused = random.Random(0), parts["events.jsonl"].splitlines(), 0
    trials = int(os.environ.get("FORGED_LOGS", "150"))
    for _ in range(trials):
        place = rng.randrange(len(lines))
        forged = json.dumps(forge(json.loads(lines[place]), rng)).encode()
        log = b"\n".join([*lines[:place], forged, *lines[place + 1 :]])
        try:
            loaded = read_session(packed(parts | {"events.jsonl": log}))
        except InvalidInput:
            refused += 1
            continue
        session = Session.resume(*loaded)
        session.clock = lambda: 1e9
        seen(session), session.leases(), session.claim()
        for node in [*session.labels(), "n10"]:
            session.reveal(node, "mule", replace=True)
    assert trials / 2 < refused < trials
