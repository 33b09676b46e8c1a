"""What a wrong answer costs on a node of each class: the setting `costs`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.graph import Graph, named_column
from cutwise.live import LiveGraph
from cutwise.values import as_class, as_number, shown

Costs: TypeAlias = dict[str, float | str]  # from a class to a number, or to an attribute's name
LARGEST_COST = 1e15


class LiveCosts:
    """From nodes to their costs [node, class], as the graph now has them."""

    def __init__(self, graph: LiveGraph, costs: Costs, classes: tuple[str, ...]) -> None:
        self._graph, self._costs, self._classes = graph, costs, classes

    def __call__(self, nodes: Ints) -> Floats:
        graph, usual = self._graph, self._usual
        columns = {name: amounts(graph.numbers(name, nodes), usual[name]) for name in usual}
        return cost_table(self._costs, self._classes, columns, len(nodes))

    @cached_property
    def _usual(self) -> dict[str, float]:
        names = cost_columns(self._costs)
        return {name: usual_amount(self._graph.columns[name].values) for name in names}


def cost_table(
    costs: Costs, classes: tuple[str, ...], columns: Mapping[str, Floats], rows: int
) -> Floats:
    """[row, class], from the amounts in the `columns` that the costs name."""
    found = np.empty((rows, len(classes)))
    for label, name in enumerate(classes):
        cost = costs.get(name, 1.0)
        found[:, label] = columns[cost] if isinstance(cost, str) else cost
    return found


def amounts(values: Floats, usual: float) -> Floats:
    """A refund or a debit costs as much as a payment of its size."""
    return np.where(np.isnan(values), usual, np.minimum(np.abs(values), LARGEST_COST))


def usual_amount(values: Floats) -> float:
    """The median, which stands in for a missing one."""
    known = amounts(values[~np.isnan(values)], 0.0)
    return float(np.median(known)) if len(known) else 1.0


def cheapest(probabilities: Floats, costs: Floats | None) -> Ints:
    """`rules.guard.cheapest` for each row. That one takes lists, on which one round is quicker."""
    if costs is None:
        return np.asarray(probabilities.argmax(axis=1))
    stakes = probabilities * costs
    return np.asarray(np.where(stakes.any(axis=1, keepdims=True), stakes, probabilities).argmax(1))


def checked_costs(costs: Mapping[Any, Any] | None, classes: tuple[str, ...]) -> Costs | None:
    if costs is None:
        return None
    if not hasattr(costs, "items"):
        example = '{"fraud": "amount", "ok": 5}'
        raise _refusal(
            f"maps classes to numbers or attributes, such as {example}, not {shown(costs)}."
        )
    given: Costs = {}
    for key, cost in costs.items():
        if (name := as_class(key)) not in classes or name in given:
            known = ", ".join(map(shown, classes))
            raise _refusal(f"names {shown(name)}, but takes each of {known} at most once.")
        if not isinstance(cost, str):
            cost = as_number(cost, f"The cost of {shown(name)}", option="costs")
            if not 0 <= cost <= LARGEST_COST:
                raise _refusal(f"are from 0 to {LARGEST_COST:g}, not {cost:g}.")
        given[name] = cost
    return {name: given[name] for name in classes if name in given} or None


def cost_columns(costs: Costs | None) -> list[str]:
    return [cost for cost in (costs or {}).values() if isinstance(cost, str)]


def check_cost_columns(graph: Graph, costs: Costs | None) -> None:
    for name in cost_columns(costs):
        if (kind := named_column(graph, name, "costs").kind) != "number":
            raise _refusal(f"takes a column of numbers, but {shown(name)} is a {kind} column.")


def _refusal(words: str) -> InvalidInput:
    return InvalidInput(f"`costs` {words}", "costs")
