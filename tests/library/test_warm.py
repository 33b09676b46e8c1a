"""The warm-up reaches every kernel that a session calls. Only a new process can show that."""

import os
import subprocess
import sys

LATER_USE = """
from cutwise import Graph, Session, jit
from cutwise.datasets import payments
from cutwise.warm import warm_up

warm_up()
wanted = []
jit._Cache.load_overload = lambda self, *_: wanted.append(self._function.__name__)

table = payments(500, seed=1)
links = {"card": "card", "device": "device", "merchant": "shop"}
session = Session.from_records(table[:450], links, "time", label="label", delay="2d")
node, other, *_ = session.add_records(table[450:].drop_columns("label"))["node"].to_pylist()
session.claim("fraud", 3)
session.reveal(node, "fraud")
session.reveal(f"card:{table['card'][0]}", "fraud")
session.explain(other)
session.queue("fraud")

table = payments(2000, seed=1)
session = Session.from_records(table[:1200], links, "time", "id", "label", delay="2d", window="80d")
session.fits.step(beside=True)
session.add_records(table[1200:])
session.reveal_many(table[1500:].select(["id", "label"]))
assert session.live.folded

edges = {"source": range(300), "target": [i * i % 301 for i in range(300)], "time": range(300)}
session = Session(Graph.from_edges(edges, time="time", directed=True), classes=[*"abc"])
session.reveal_many({node: "abc"[node % 3] for node in range(10, 300)})
session.add([("new", 3)], time=400)
session.predict("new")
session.play([(node, "a") for node in range(10)])
session.remove(before=100)
session.regret()
session.performance()
print(wanted)
"""


def test_sessions_on_records_and_on_timed_edges_need_no_further_kernel():
    assert subprocess.check_output([sys.executable, "-c", LATER_USE], text=True) == "[]\n"


FIRST_USE = """
from cutwise import Graph, Session, jit
from cutwise.warm import start_warming_up, warm_up

compiled = []
jit._Cache.save_overload = lambda self, *_: compiled.append(self._function.__name__)
graph = Graph.from_edges([(0, 1), (1, 2), (2, 0), (2, 3)])
Session(graph, classes=[-1, 1], rule="paper", seed=1).predict(0)
print(len(compiled))
start_warming_up()
print(warm_up.cache_info().currsize)
"""


def test_a_first_use_compiles_little_and_says_so_and_nothing_waits_for_the_rest(tmp_path):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", FIRST_USE]
    done = subprocess.run(command, env=variables, text=True, capture_output=True, check=True)
    kernels, warmed = map(int, done.stdout.split())
    assert 0 < kernels < 5
    assert not warmed
    assert done.stderr.count("\n") == done.stderr.count("Cutwise is compiling") == 1


def test_a_session_is_imported_without_the_slow_parts_of_scipy():
    code = "import sys, cutwise.session; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
