"""Run all benchmarks behind docs/results.md, or those that are named, each in a new process."""

import os
import subprocess
import sys

# The name of each, and its commands: a module of this package with its arguments.
BENCHMARKS = {
    "records": ["records accuracy labels handbook entities costs"],
    "baseline": ["user_model"],
    "graphs": ["peers", "attributes", "timed"],
    "queue": ["claims"],
    "guarantees": ["guarantees"],
    "monitoring": ["monitoring"],
    "speed": ["records speed", "rounds", "scale", "load"],
    "features": ["features"],
    "solver": ["solver main"],
    "service": ["service_cpu", "service_records"],
    "latency": [
        f"service_fits {flags}"
        for flags in (
            "",
            "--database postgresql",
            "--labels 4000",
            "--look",
            "--window 60d",
            "--database postgresql --window 60d --labels 4000",
            "--graph",
            "--graph --window 60d",
        )
    ],
    "window": [f"window --part {part}" for part in ("remove", "window", "records")],
    "kills": ["service_window"],
    "large": ["large --nodes 1000000", "large --nodes 10000000"],
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark is called {unknown.pop()}. Choose from: {', '.join(BENCHMARKS)}.")
    environment, failed = os.environ | {"OPENBLAS_NUM_THREADS": "1"}, False
    for name in names or BENCHMARKS:
        for line in BENCHMARKS[name]:
            print(f"\n## python -m benchmarks.{line}", flush=True)
            command = [sys.executable, "-m", *f"benchmarks.{line}".split()]
            failed |= subprocess.run(command, env=environment).returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
