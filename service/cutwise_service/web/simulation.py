"""A simulation of the queue as a table, and as an HTML report."""

import math
from dataclasses import asdict
from html import escape

from cutwise.replay import Simulation
from cutwise_service.web.document import definitions, document, table
from cutwise_service.web.origin import Origin

_MOST_ROWS = 20


def simulation_table(result: Simulation) -> list[list[str]]:
    """The headings, and then evenly spaced points up to the last."""
    form = ".1%" if result.find is None else ",.0f"
    points = result.points[:: -math.ceil(len(result.points) / _MOST_ROWS)][::-1]
    rows = (
        [f"{each.reviews:,}", *(format(x, form) for x in (each.cutwise, each.vote, each.random))]
        for each in points
    )
    return [["Reviews", "Cutwise", "Neighbour vote", "Random picks"], *rows]


def render_simulation(title: str, result: Simulation, origin: Origin | None = None) -> str:
    figures = {
        "Labels of history": f"{result.history:,}",
        "Nodes to choose from": f"{result.candidates:,}",
        "Nodes in a claim": f"{result.batch:,}",
        "Seconds for a claim": f"{result.seconds_per_claim:.2f}",
    }
    if result.belief is not None:
        last = result.points[-1]
        figures["Of the class, in all"] = f"{result.members:,}"
        figures["Expected in the reviews"] = f"{result.belief:.1%}"
        figures["Found in the reviews"] = f"{last.cutwise / last.reviews:.1%}"
    return document(
        title,
        origin,
        result.settings,
        "simulation.html",
        "report/simulation.js",
        {"find": result.find, "points": [asdict(point) for point in result.points]},
        conclusion=escape(result.conclusion),
        figures=definitions(figures),
        points=table(simulation_table(result)),
    )
