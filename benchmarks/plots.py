"""The pictures in docs/results.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[1] / "docs" / "images"
# Okabe and Ito's colours. The last is for Cutwise.
_STYLES = ("#888888", "s"), ("#CC79A7", "D"), ("#E69F00", "^"), ("#009E73", "v"), ("#0072B2", "o")


def dot_plot(
    name: str, measure: str, methods: Sequence[str], table: Mapping[str, Sequence[float]]
) -> None:
    """A row for each data set in `table`, with a dot for each method."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1 + 0.36 * len(table)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(table))
    columns = zip(methods, np.array([*table.values()]).T, _STYLES[-len(methods) :], strict=True)
    for place, (method, values, (colour, marker)) in enumerate(columns):
        shift = 0.6 * (place / (len(methods) - 1) - 0.5)
        axes.scatter(values, places + shift, 34, colour, marker=marker, label=method)
    axes.set_yticks(places, list(table))
    axes.set_yticks(places + 0.5, minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.set(xlabel=measure, ylim=(len(table) - 0.5, -0.5))
    axes.grid(axis="y", which="minor", color="#e4e4e4")
    figure.legend(loc="outside upper center", ncols=len(methods), frameon=False)
    figure.savefig(FOLDER / f"{name}.png", dpi=110)
