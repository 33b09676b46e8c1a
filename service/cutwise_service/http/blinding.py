"""Keeping the answers for a blind check's sample from the keys below admin.

Every JSON reply passes through `masked`, so a route is covered if it answers with these types.
"""

from collections.abc import Mapping, Set
from dataclasses import is_dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from cutwise.log import CheckDrawn, Corrected, Frozen, Predicted
from cutwise.session import Belief, CheckResult, Explanation, Prediction
from cutwise_service.http.schemas.looks import NodeFacts
from cutwise_service.http.schemas.records import RecordAnswer
from cutwise_service.http.schemas.replies import AcceptedAnswer

# For each result that is about one `node`, the fields that tell what the model makes of it.
NULLED: Mapping[type, tuple[str, ...]] = {
    Prediction: ("label", "strategy", "q", "probabilities", "overruled", "programs"),
    Belief: ("label", "probabilities"),
    Explanation: ("label", "probabilities", "reasons", "weights", "facts"),
    RecordAnswer: ("label", "probabilities"),
    NodeFacts: ("belief", "totals"),
    AcceptedAnswer: ("label",),
}
# Of a prediction's event only these stay, so a field that is added later is withheld too.
_PLAIN = {"format", "number", "time", "node", "evidence", "commonest", "learner"}


def masked(value: Any, nodes: Set[str]) -> Any:
    """A result or an event, with null for all that the model says of `nodes`."""
    if not nodes:
        return value
    match value:
        case list() if value and not isinstance(value[0], str | float | int | tuple):
            return [masked(each, nodes) for each in value]
        case Predicted() if value.node in nodes:
            return structs.replace(value, **dict.fromkeys(set(value.__struct_fields__) - _PLAIN))
        case Corrected():
            return structs.replace(value, answered=masked(value.answered, nodes))
        case CheckDrawn():
            answers, places = (
                _nulled(value.sample, each, nodes) for each in (value.answers, value.places)
            )
            return structs.replace(value, answers=answers, places=places)
        case Frozen():
            # A page has the surest answers first, so a node's place in it is withheld as well.
            names = ["" if node in nodes else node for node in value.nodes]
            answers = _nulled(value.nodes, value.answers, nodes)
            chances = value.chances and _nulled(value.nodes, value.chances, nodes)
            return structs.replace(value, nodes=names, answers=answers, chances=chances)
        case CheckResult() if value.open:  # the threshold lies next to the chance of an open node
            return replace(value, threshold=None)
    if type(value) in NULLED and value.node in nodes:
        return replace(value, **dict.fromkeys(NULLED[type(value)]))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: masked(each, nodes) for name, each in vars(value).items()})
    return value


def masked_scores(table: Any, nodes: Set[str]) -> Any:
    """The same for a piece of a file of scores."""
    if not nodes:
        return table
    withheld = pa.array([node in nodes for node in table["node"].to_pylist()], pa.bool_())
    columns = [
        column if name in ("node", "evidence") else pc.if_else(withheld, None, column)
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return pa.table(columns, schema=table.schema)


def _nulled(names: list[str], values: list[Any], nodes: Set[str]) -> list[Any]:
    return [None if name in nodes else value for name, value in zip(names, values, strict=True)]
