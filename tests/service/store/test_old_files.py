"""Every release must open the saved sessions, graphs and checks that an earlier one wrote."""

import json
import shutil
from pathlib import Path

import pytest

from cutwise import Graph, Session
from tests.library.graph.test_evidence import rows
from tests.library.readers.files import weights
from tests.service.fixtures import write_files
from tests.service.store.test_old_databases import holds

FIXTURES = Path(write_files.__file__).parent
RELEASES = sorted(path.name.removesuffix(".files.json") for path in FIXTURES.glob("*.files.json"))


def opens_whole(session, expected):
    """Its scores are as they were. What follows from them may be worked out better by now."""
    found, then = write_files.session_contents(session), expected["ledger"]["baselines"]
    now = found["ledger"]["baselines"]
    assert now["regret"] <= now["guarantee"] <= then["guarantee"] + 1e-9
    scores = {name: then[name] for name in ("rounds", "expected_mistakes", "losses")}
    return holds(found, expected | {"ledger": expected["ledger"] | {"baselines": scores}})


@pytest.mark.parametrize("release", [*RELEASES, "today"])
def test_the_files_open_whole_and_the_session_goes_on(release, tmp_path):
    folder = FIXTURES if release in RELEASES else tmp_path
    if release not in RELEASES:
        write_files.write(folder, release)
    expected = json.loads((folder / f"{release}.files.json").read_text())
    session = Session.load(folder / f"{release}.cutwise")
    assert opens_whole(session, expected["session"])
    assert session.reveal("n10", "mule").scored

    found = write_files.check_contents(folder / f"{release}.check.json", expected["verdicts"])
    assert holds(found, expected["check"])
    assert found["accepted"] == expected["check"]["accepted"] != {}

    if "graph" in expected:
        saved = Graph.read(folder / f"{release}.graph")
        assert holds(write_files.graph_contents(saved), expected["graph"])
        values = rows(saved.extend(attributes={"new": {"age": "4.5", "vip": "no"}}))["new"]
        assert values == {"age": 4.5, "vip": 0}

    if "schema" in expected:
        del expected["schema"]["session"]["graph"]["evidence_bytes"]  # it now counts times too
        session = Session.load(folder / f"{release}.schema.cutwise")
        saved, later = Graph.read(folder / f"{release}.schema.graph"), {"new": write_files.LATER}
        assert opens_whole(session, expected["schema"]["session"])
        assert holds(write_files.graph_contents(saved), expected["schema"]["graph"])
        assert (session.settings.rare, saved.attributes["chargebacks"].kind) == ("fraud", "number")
        session.add(attributes=later)
        for graph in (session.graph, saved.extend(attributes=later)):
            assert rows(graph)["new"] == write_files.LATER_VALUES

    if records := expected.get("records"):
        shutil.unpack_archive(folder / f"{release}.records.zip", tmp_path / "kept")
        loaded = Session.load(folder / f"{release}.records.cutwise")
        for session in (loaded, Session.open(tmp_path / "kept")):
            assert opens_whole(session, records["session"])
            assert "p1" not in session.live
            assert session.add_records(write_files.MORE_RECORDS).to_pylist() == records["answers"]
            assert session.reveal("p12", "sound").scored
        saved = Graph.read(folder / f"{release}.records.graph")
        assert holds(write_files.graph_contents(saved), records["graph"])
        assert len(Session(saved).add_records([{"id": "new", "time": "2024-01-13"}])) == 1
        session = Session(Graph.read(folder / f"{release}.timed.graph"))
        session.remove(before="2024-01-03")
        assert weights(session.graph) == {("a", "b"): 1, ("c", "d"): 1}


def test_a_key_that_an_old_erasure_left_goes_with_the_next():
    session = Session.load(FIXTURES / "0.4.0.cutwise")
    (left,) = (e for e in session.events() if getattr(e, "key", None) and not e.digest)
    session.erase("n20")
    assert left.key not in repr(list(session.events()))
