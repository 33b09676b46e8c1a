"""Requests and replies for changing a session's graph."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from cutwise.session import Changes, Prediction
from cutwise_service.http.schemas.fields import (
    Body,
    EdgeRow,
    ListedName,
    Long,
    Name,
    PairRow,
    Time,
    Times,
    example,
)


class _Keyed(Body):
    key: Name | None = None
    """Makes a retry safe, as a second request with it changes nothing."""


class Add(_Keyed):
    model_config = example(edges=[["newcomer", "0"], ["newcomer", "1", 2]], predict=["newcomer"])
    LONG: ClassVar = dict.fromkeys(("edges", "nodes", "time", "predict"), "max_batch")

    edges: Long[EdgeRow] = Field(default_factory=list)
    """Rows `[u, v]`, `[u, v, weight]` or `[u, v, weight, kind]`. A pair's weights are summed."""
    nodes: Long[ListedName] = Field(default_factory=list)
    """Ids to add even if nothing else names them."""
    attributes: dict[str, dict[str, Any]] | None = None
    """From a node, new or not, to the values that it is to have from now on."""
    time: Times = None
    """Of the edges, or a list with one for each: a date, or a Unix time."""
    predict: Long[ListedName] = Field(default_factory=list)
    """Nodes to predict once all this is added."""


class Remove(_Keyed):
    model_config = example(edges=[["0", "31"]])
    LONG: ClassVar = {"edges": "max_batch"}

    edges: Long[PairRow] = Field(default_factory=list)
    """Pairs `[u, v]`. All that is between the two goes."""
    before: Time = None
    """The added edges whose `time` is earlier than this go too."""


class StoreGraph(Body):
    model_config = example(name="With the newcomers")

    name: Name | None = None
    """By default that of the stored graph."""


@dataclass(frozen=True)
class Addition(Changes):
    """What a request brought. Of the nodes to `predict`, the labelled ones are in `labels`."""

    predictions: list[Prediction]
    labels: list[tuple[str, str]]
