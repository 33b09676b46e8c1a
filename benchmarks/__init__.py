"""Measurements. From the project's root, `python -m benchmarks` runs them all."""
