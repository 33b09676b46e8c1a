"""Known labels of a graph's nodes, checked the same way wherever they come from."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache

import numpy as np
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.graph import AnyGraph, Graph
from cutwise.readers.ids import FLOAT, check_known, digits
from cutwise.schema.names import is_column_number, spellings
from cutwise.values import Name, as_class, counted, listed, meaning, shown, unknown_words

_BLANK = r"[\pZ\t-\r\x1c-\x1f\x85]"  # all that `str.strip` takes


@dataclass(frozen=True)
class Labels:
    """`rows` are (node, label), each node once; `classes` are sorted as text.

    `outside` counts the rows for nodes that the graph lacks, and `unknown` the missing labels.
    `column` is the name of the column or attribute that they came from, or else its number.
    `times` has the time of each node's label, where a stream's label file gave one.
    """

    rows: list[tuple[str, str]]
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()
    outside: int = 0
    unknown: int = 0
    column: str = ""
    times: dict[str, float] = field(default_factory=dict, repr=False)

    def withheld_from(self, graph: AnyGraph) -> AnyGraph:
        """The graph, or a new one without the attribute that these labels came from."""
        own = self._among(graph)
        return graph.without_attributes(*own, reason="it holds the labels") if own else graph

    def check_withheld(self, graph: Graph) -> None:
        """Refuse a graph that has that attribute."""
        if own := self._among(graph):
            raise InvalidInput(
                f"The labels come from column {shown(own[0])}, which is also one of the graph's "
                "attributes and would give them away. Load the graph again with "
                f"`attributes_kinds` set to {own[0][:80]}=skip.",
                "attributes_kinds",
            )

    def _among(self, graph: Graph) -> list[str]:
        found = spellings(self.column, graph.attributes)
        if not found or not is_column_number(self.column):
            return found
        # Any two tables without a header have a column 2, so its values must tell.
        column = graph.attributes[found[0]]
        column = column.take(np.array([graph.index(node) for node, _ in self.rows]))
        values = [] if column.kind == "vector" else list(map(str, column.values.tolist()))
        pairs = set(zip(values, (label for _, label in self.rows), strict=False))
        return found if len(pairs) == len(set(values)) == len(self.classes) else []


def collect_labels(
    rows: Iterable[tuple[str, str, int]],
    graph: Graph,
    words: str | None,
    unit: str = "Line",
    column: str = "",
) -> Labels:
    """From (node, label, line) rows, in which an empty label or one of `words` means unknown."""
    known: dict[str, str] = {}
    classes: dict[str, str] = {}  # each in its first spelling
    strangers: list[str] = []
    outside = unknown = repeats = 0
    find, missing = node_finder(graph), unknown_words(words)
    met: set[str] = set()
    for given, label, line in rows:
        if not given:
            raise InvalidInput(f"{unit} {line}: the node is empty. Fill it in or delete the row.")
        node = find(given)
        if not node:
            outside += 1
            strangers += [given][: 3 - len(strangers)]
        elif not label or label in missing:
            unknown += 1
            met.add(label)
        elif node not in known:
            known[node] = classes.setdefault(_looks(label), label)
        elif _looks(known[node]) == _looks(label):
            repeats += 1
        else:
            raise InvalidInput(
                f"{unit} {line}: the node {shown(node)} has two labels, {shown(known[node])} and "
                f"{shown(label)}. Keep one of them."
            )
    if not known and outside and not unknown:
        raise InvalidInput(
            f"None of the labelled nodes, such as {listed(strangers)}, is in the graph, whose ids "
            f"are like {listed(graph.ids[:3])}. Use the graph's ids, or set `node` to their "
            "column.",
            "node",
        )
    if not known:
        raise InvalidInput("No node has a label. Fill in some labels, or name another column.")

    check_known([*met, *classes.values()], words, "a class")
    notes = check_classes(sorted(classes.values()))
    if outside:
        notes.append(
            f"Skipped {counted(outside, 'row')} for nodes that are not in the graph, "
            f"such as {listed(strangers)}."
        )
    if unknown:
        notes.append(f"Took {counted(unknown, 'label' if any(met) else 'empty label')} as unknown.")
    if repeats:
        notes.append(f"Skipped {counted(repeats, 'repeat')} of a node's label.")
    labels = Labels(
        list(known.items()), tuple(sorted(classes.values())), tuple(notes), outside, unknown, column
    )
    labels.check_withheld(graph)
    return labels


def node_finder(graph: Graph) -> Callable[[str], str | None]:
    """From an id to the node that has it, or else to the one node whose id looks the same."""

    def key_of(node: str) -> str:
        return digits(_looks(node))

    @cache
    def odd() -> dict[str, list[str]]:
        """The ids that are not their own key, by key."""
        column, found = graph.ids.column(), dict[str, list[str]]()
        marked = column.filter(pc.match_substring_regex(column, f"^{_BLANK}|{_BLANK}$|^{FLOAT}$"))
        accented = graph.ids.sifted(lambda block: not unicodedata.is_normalized("NFC", block))
        for node in {*marked.to_pylist(), *accented}:
            if (key := key_of(node)) != node:
                found.setdefault(key, []).append(node)
        return found

    def find(given: str) -> str | None:
        if given in graph:
            return given
        key = key_of(given)
        alike = odd().get(key, []) + [key] * (key in graph.ids)
        return alike[0] if len(alike) == 1 else None

    return find


def match_class(name: Name, classes: Sequence[str]) -> str:
    """The class that a user means: as it is written, as the same number, or in other case."""
    name = as_class(name)
    if name in classes:
        return name
    found = [other for other in classes if meaning(other) == meaning(name)]
    if len(found) != 1:
        fault = "More than one class is like" if found else "There is no class"
        raise InvalidInput(f"{fault} {shown(name)}. Choose one of {listed(classes, 30)}.")
    return found[0]


def check_classes(classes: list[str]) -> list[str]:
    """Refuse classes that differ only in case, and give a note on two that mean one number."""
    notes: list[str] = []
    cased: dict[str, str] = {}
    meanings: dict[str | Decimal, str] = {}
    for name in classes:
        other = cased.setdefault(_looks(name).casefold(), name)
        if other != name:
            raise InvalidInput(
                f"The classes {shown(other)} and {shown(name)} differ only in letter case. "
                "Write them alike, or give them different names."
            )
        other = meanings.setdefault(meaning(name), name)
        if other != name and not notes:
            notes.append(f"Took {shown(other)} and {shown(name)} as two classes.")
    return notes


def _looks(text: str) -> str:
    """The same for texts that no reader can tell apart."""
    return unicodedata.normalize("NFC", text.strip())
