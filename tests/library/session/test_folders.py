"""A session that keeps its log in a folder."""

import os
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from cutwise import Conflict, Graph, InvalidInput, Session
from cutwise.log.folder import FolderJournal
from tests.busy import MARK, NODE, busy, seen
from tests.library.session.test_window import ROWS, on_records, send


def test_it_opens_as_it_was_and_finds_every_event(tmp_path):
    session = busy()
    session.keep_in(tmp_path / "new")
    session.name = "Autumn"
    session.reveal("n10", "ok", reviewer="ada")
    events, opened = list(session.events()), Session.open(tmp_path / "new")
    assert seen(opened) == seen(session)
    assert [next(opened.events(number)) for number in range(len(events))] == events
    (tmp_path / "new" / "snapshot").write_bytes(b"damaged")
    assert seen(Session.open(tmp_path / "new")) == seen(session)
    opened.predict("n11")
    with pytest.raises(Conflict, match="catch_up"):
        session.predict("n12")


def test_a_command_is_on_the_disk_before_it_returns(tmp_path, monkeypatch):
    session, flushed = busy(), []
    session.keep_in(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append(os.fstat(file).st_size))
    session.reveal("n11", "ok")
    assert flushed == [(tmp_path / "events.jsonl").stat().st_size]


def test_of_two_that_write_at_once_one_is_refused(tmp_path, monkeypatch):
    busy().keep_in(tmp_path)
    first, second = Session.open(tmp_path), Session.open(tmp_path)
    check, late = FolderJournal.check_next, []

    def let_the_second_in(journal, number):
        check(journal, number)
        if journal is first.journal:
            late.append(thread.submit(second.reveal, "n12", "fraud"))
            wait(late, 0.3)

    monkeypatch.setattr(FolderJournal, "check_next", let_the_second_in)
    with ThreadPoolExecutor(1) as thread:
        first.reveal("n11", "ok")
    assert isinstance(late[0].exception(), Conflict)
    second.catch_up()
    second.reveal("n12", "fraud")
    assert Session.open(tmp_path).labels(["n11", "n12"]) == {"n11": "ok", "n12": "fraud"}


def test_a_session_that_is_behind_erases_nothing(tmp_path):
    graph = Graph.from_edges([("a", "b"), ("b", "c"), ("c", "d")])
    (ahead := Session(graph)).keep_in(tmp_path)
    behind = Session.open(tmp_path)
    ahead.erase("a")
    with pytest.raises(Conflict, match="catch_up"):
        behind.erase("d")
    assert list(Session.open(tmp_path).graph.nodes) == ["b", "c", "d"]


@pytest.mark.parametrize("change", ["erase", "move"])
def test_an_erasure_spares_the_graph_that_another_is_about_to_use(tmp_path, monkeypatch, change):
    Session(Graph.from_edges([("a", "b"), ("b", "c"), ("c", "d")])).keep_in(tmp_path)
    first, second = Session.open(tmp_path), Session.open(tmp_path)
    keep, late = FolderJournal.keep, []

    def let_the_second_in(journal, graph):
        keep(journal, graph)
        late.append(thread.submit(second.erase, "nobody"))
        wait(late, 0.3)

    monkeypatch.setattr(FolderJournal, "keep", let_the_second_in)
    with ThreadPoolExecutor(1) as thread:
        other = Graph.from_edges([("b", "c"), ("c", "d")])
        getattr(first, change)("a" if change == "erase" else other)
    assert isinstance(late[0].exception(), Conflict)
    assert list(Session.open(tmp_path).graph.nodes) == ["b", "c", "d"]


def test_a_command_that_was_cut_short_is_not_there(tmp_path):
    session, log = busy(), tmp_path / "events.jsonl"
    session.keep_in(tmp_path)
    before, size = seen(session), log.stat().st_size
    session.reveal_many({"n11": "ok", "n12": "fraud"})
    whole = log.read_bytes()
    for end in (size + 9, whole.index(b"\n", size) + 1, len(whole) - 1):
        log.write_bytes(whole[:end])
        opened = Session.open(tmp_path)
        assert seen(opened) == before
        opened.reveal("n13", "ok")
        assert seen(Session.open(tmp_path)) == seen(opened)


def test_a_restart_reads_only_what_came_after_the_last_fold(tmp_path, monkeypatch):
    session, starts, read = on_records(), [], FolderJournal.read
    session.keep_in(tmp_path)
    first = session.log_length
    send(session, ROWS[300:400], 100)
    monkeypatch.setattr(FolderJournal, "read", lambda *of: starts.append(of[1]) or read(*of))
    opened = Session.open(tmp_path)
    assert min(starts) > first + 50
    assert opened.scores_table() == session.scores_table()


def test_an_erasure_leaves_no_byte_in_the_folder(tmp_path):
    session = busy()
    session.keep_in(tmp_path)
    assert sum(MARK in path.read_bytes() for path in tmp_path.iterdir()) == 4
    session.erase(NODE)
    assert not any(MARK in path.read_bytes() for path in tmp_path.iterdir())
    assert seen(Session.open(tmp_path)) == seen(session)


def test_a_wrong_folder_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "mine.txt"):
        with pytest.raises(InvalidInput, match="no empty folder"):
            busy().keep_in(path)
        with pytest.raises(InvalidInput, match="holds no session"):
            Session.open(path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
