"""Arguments and flags that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

_graph = partial(typer.Option, rich_help_panel="Reading the graph", show_default=False)
_labels = partial(typer.Option, rich_help_panel="Reading the labels", show_default=False)
_setting = partial(typer.Option, rich_help_panel="Session settings")

GraphPath = Annotated[
    Path, typer.Argument(metavar="GRAPH", help="An edge table or a graph file.", show_default=False)
]
LabelsPath = Annotated[
    Path | None,
    typer.Argument(metavar="LABELS", help="A table of node, label.", show_default=False),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@dataclass
class GraphFlags:
    """The options of `read_graph`."""

    format: Annotated[str | None, _graph(help="Such as csv or gml, if it is not plain.")] = None
    header: Annotated[bool | None, _graph(help="Whether the first row names columns.")] = None
    source: Annotated[str | None, _graph(help="The column of one end: name or number.")] = None
    target: Annotated[str | None, _graph(help="The column of the other end.")] = None
    weight: Annotated[str | None, _graph(help="The weights' column or attribute, or none.")] = None
    duplicates: Annotated[str, _graph(help="For repeated pairs: auto, sum or mean.")] = "auto"
    node: Annotated[str | None, _graph(help="The node attribute that gives the ids.")] = None
    encoding: Annotated[str | None, _graph(help="The text encoding, if not UTF-8.")] = None
    delimiter: Annotated[str | None, _graph(help="comma, semicolon, tab or space.")] = None
    decimal: Annotated[str | None, _graph(help="The decimal mark: point or comma.")] = None
    comments: Annotated[bool | None, _graph(help="Whether to skip lines of # or %.")] = None


@dataclass
class LabelFlags:
    """Where the labels are. `labels_x` is the option `x` of `read_labels`."""

    label_attribute: Annotated[
        str | None, _labels(help="Take the labels from this node attribute of GRAPH.")
    ] = None
    positive: Annotated[
        str | None, _labels(metavar="CLASS", help="Set this class against all the others.")
    ] = None
    classes: Annotated[
        list[str] | None,
        _labels("--class", help="Declare the classes in order, with one flag for each."),
    ] = None
    labels_header: Annotated[bool | None, _labels(help="As --header.")] = None
    labels_node: Annotated[str | None, _labels(help="The nodes' column: name or number.")] = None
    labels_label: Annotated[str | None, _labels(help="The labels' column.")] = None
    labels_encoding: Annotated[str | None, _labels(help="As --encoding.")] = None
    labels_delimiter: Annotated[str | None, _labels(help="As --delimiter.")] = None
    labels_comments: Annotated[bool | None, _labels(help="As --comments.")] = None


@dataclass
class SettingFlags:
    """The settings of a session, but for its classes."""

    rule: Annotated[str, _setting(help="guarded, minimax, paper or experts.")] = "guarded"
    K: Annotated[
        float | None, _setting("--K", "--k", "-K", help="The bound on f'Lf.", show_default=False)
    ] = None
    cut_fraction: Annotated[
        float | None, _setting(help="K as a share of the edge weight cut.", show_default="0.04")
    ] = None
    solver: Annotated[str, _setting(help="auto, cvxpy or native.")] = "auto"
    solve: Annotated[str, _setting(help="auto, always or when-needed.")] = "auto"
    tolerance: Annotated[float, _setting(help="The largest certified gap of a program.")] = 1e-3
    seed: Annotated[int | None, _setting(help="Makes a run repeat.", show_default="random")] = None


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one flag for each field of those of its parameters that are dataclasses."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in parameters.items() if is_dataclass(each.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [each for name, each in parameters.items() if name not in groups]
    flat += [field for each in fields.values() for field in each.values()]

    @wraps(command)
    def grouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})
        command(**given)

    flat = [each.replace(kind=each.KEYWORD_ONLY) for each in flat]
    grouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    grouped.__annotations__ = {each.name: each.annotation for each in flat}
    return grouped
