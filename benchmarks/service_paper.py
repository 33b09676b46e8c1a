"""The published rule over HTTP: all of polblogs, and the regret report on pubmed.

python -m benchmarks.service_paper [polblogs] [pubmed]
"""

import sys
import time

from benchmarks.datasets import files
from benchmarks.service_common import (
    Caller,
    megabytes,
    new_session,
    pubmed_rows,
    read_rows,
    serving,
    upload,
)

SHOWN = ("rounds", "mistakes", "expected_mistakes", "comparator_loss", "regret", "eigenvalue_bound")


def polblogs() -> None:
    edges, labels = files("polblogs")
    rows = read_rows(labels)
    with serving() as server:
        path = new_session(server, upload(server, edges), rows, rule="paper")
        caller, solved = Caller(server.url), []
        began = time.perf_counter()
        for node, label in rows:
            solved.append(caller.post(f"{path}/predict", node=node)["programs"])
            caller.post(f"{path}/reveal", node=node, label=label)
        seconds = time.perf_counter() - began
        report = server.client.get(f"{path}/regret").raise_for_status().json()
    print("polblogs:", {name: round(report[name], 1) for name in (*SHOWN, "guarantee", "solves")})
    print(f"  {seconds:.0f} s, {seconds / len(rows):.3f} s a round")
    by_cvxpy = sum(pair["solver"] == "cvxpy" for pair in solved)
    print(f"  {by_cvxpy} pairs by CVXPY, largest gap {max(pair['gap'] for pair in solved):.2g}")


def pubmed() -> None:
    rows = pubmed_rows(2)
    for rule in ("paper", "guarded"):
        with serving() as server:
            path = new_session(server, upload(server, files("pubmed")[0]), rows, rule=rule)
            Caller(server.url).post(f"{path}/labels", labels=rows)
            began = time.perf_counter()
            report = server.client.get(f"{path}/regret").raise_for_status().json()
            seconds, peak = time.perf_counter() - began, megabytes(server, "VmHWM")
        bound = f"bound {report['eigenvalue_bound']:.1f} ({report['eigenvalue_method']})"
        print(f"pubmed, {rule}: first report in {seconds:.1f} s, server's peak {peak} MiB, {bound}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("polblogs", "pubmed"):
        {"polblogs": polblogs, "pubmed": pubmed}[name]()
