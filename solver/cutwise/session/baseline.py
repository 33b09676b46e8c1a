"""The answers of the user's present model, from the attribute that `baseline` names."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.graph import Column
from cutwise.live import LiveGraph
from cutwise.log.events import Vote
from cutwise.readers import match_class
from cutwise.schema import Value
from cutwise.values import shown

_FLAGS = (("0", "false", "no"), ("1", "true", "yes"))
_EXAMPLES = 8


class LiveAnswers:
    """From a node's index to its answer as the graph now has it."""

    def __init__(
        self, graph: LiveGraph, name: str | None, classes: tuple[str, ...], added: tuple[str, ...]
    ) -> None:
        self._graph, self._name, self._classes = graph, name or "", (classes, added)

    def __call__(self, node: int) -> Vote:
        graph, name = self._graph, self._name
        if not name:
            return None
        if node < graph.first.nodes and not graph.was_updated(node, graph.first, graph.version):
            return self._stored(node)
        if self._holds_chances:
            chances: list[float] = self.chances(np.array([node]))[0].tolist()
            return chances if chances[1] >= 0 else None
        return self._read([graph.values(node, [name])[name]])(0)

    def chances(self, nodes: Ints) -> Floats:
        """[node, class]. A row is NaN where the model gave a class, or nothing."""
        declared, added = self._classes
        found = np.full((len(nodes), len(declared) + len(added)), np.nan)
        if len(declared) == 2 and self._graph.columns[self._name].kind == "number":
            values = self._graph.numbers(self._name, nodes)
            some = (values >= 0) if self._holds_chances else (values > 0) & (values < 1)
            found[some] = 0.0
            found[some, 0], found[some, 1] = 1 - values[some], values[some]
        return found

    def check(self, attributes: Mapping[str, Mapping[str, Value]]) -> None:
        """Refuse the attributes of an addition if they hold an answer that cannot be read."""
        if answers := [each[self._name] for each in attributes.values() if self._name in each]:
            self._read(answers)

    @cached_property
    def _stored(self) -> Callable[[int], Vote]:
        return model_answers(self._graph.columns[self._name], self._name, *self._classes)

    @cached_property
    def _holds_chances(self) -> bool:
        examples = self._stored_examples
        return bool(examples) and isinstance(self._read([])(0), list)

    @cached_property
    def _stored_examples(self) -> list[Value]:
        """Enough distinct stored numbers to decide whether the column has classes or chances."""
        column = self._graph.columns[self._name]
        if not isinstance(column.values, np.ndarray):
            return []
        return list(np.unique(column.values[~column.missing])[: len(self._classes[0]) + 1].tolist())

    def _read(self, values: list[Value]) -> Callable[[int], Vote]:
        column = self._graph.columns[self._name].holding(values + self._stored_examples)
        return model_answers(column, self._name, *self._classes)


def model_answers(
    column: Column, name: str, classes: tuple[str, ...], added: tuple[str, ...] = ()
) -> Callable[[int], Vote]:
    """From a row to its answer. Refuses a column that holds anything else.

    A column that fits the declared `classes` keeps its meaning when others are `added`.
    """
    if not added:
        return _answers(column, name, classes)
    try:
        declared, zeros = _answers(column, name, classes), [0.0] * len(added)
    except InvalidInput:
        return _answers(column, name, classes + added)
    return lambda node: vote + zeros if isinstance(vote := declared(node), list) else vote


def _answers(column: Column, name: str, classes: tuple[str, ...]) -> Callable[[int], Vote]:
    if column.kind in ("number", "flag"):
        there = ~column.missing
        values, codes = np.unique(column.values[there], return_inverse=True)
        places = np.full(len(column), -1)
        places[there] = codes
        labels = [_number_class(value, classes) for value in values[: len(classes) + 1].tolist()]
        if None in labels or len(values) > len(classes):
            return _chances(name, column, classes)
    elif column.kind in ("category", "text"):
        coded = column.values.dictionary_encode()
        places = np.asarray(coded.indices.fill_null(-1))
        labels = [_text_class(name, text, classes) for text in coded.dictionary.to_pylist()]
    else:
        raise _refusal(f"takes classes or chances, but {shown(name)} is a {column.kind} column.")
    labels.append(None)
    return lambda node: labels[places[node]]


def _chances(name: str, column: Column, classes: tuple[str, ...]) -> Callable[[int], Vote]:
    values = column.values
    low, high = np.nanmin(values), np.nanmax(values)
    if len(classes) > 2 or low < 0 or high > 1:
        raise _refusal(
            f"takes classes, or with two classes the chance of the second from 0 to 1, but "
            f"{shown(name)} has numbers from {low:g} to {high:g} that are not all classes."
        )

    def answer(node: int) -> Vote:
        chance = float(values[node])
        return [1 - chance, chance] if chance >= 0 else None  # a missing one is NaN

    return answer


def _number_class(value: float, classes: tuple[str, ...]) -> int | None:
    words = _FLAGS[int(value)] if value in (0, 1) else ()
    for label, name in enumerate(classes):
        with suppress(ValueError):
            if name.lower() in words or float(name) == value:
                return label
    return None


def _text_class(name: str, text: str, classes: tuple[str, ...]) -> int | None:
    with suppress(InvalidInput):
        return classes.index(match_class(text, classes))
    if classes == (f"not {classes[1]}", classes[1]):  # one class against the rest
        return 0
    known = ", ".join(map(shown, classes[:_EXAMPLES]))
    raise _refusal(
        f"names {shown(name)}, whose value {shown(text)} is no class. Use {known}, "
        "or leave a node's value empty."
    )


def _refusal(words: str) -> InvalidInput:
    return InvalidInput(f"`baseline` {words}", "baseline")
