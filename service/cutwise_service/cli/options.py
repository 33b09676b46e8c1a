"""Arguments and flags that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass, make_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from cutwise.options import GRAPH_OPTIONS, LABEL_OPTIONS, PREFIXED_OPTIONS, RECORD_OPTIONS, Option

LABELS_PREFIX = "labels_"

_graph = partial(typer.Option, rich_help_panel="Reading the graph")
_attributes = partial(typer.Option, rich_help_panel="Reading the attributes")
_labels = partial(typer.Option, rich_help_panel="Reading the labels")
_timed = partial(typer.Option, rich_help_panel="In order of time")
_layout = partial(typer.Option, rich_help_panel="The table's columns")
_table = partial(typer.Option, rich_help_panel="Reading the table")
_setting = partial(typer.Option, rich_help_panel="Session settings")

GraphPath = Annotated[Path, typer.Argument(metavar="GRAPH", help="An edge table or a graph file.")]
LabelsPath = Annotated[
    Path | None, typer.Argument(metavar="LABELS", help="A table of node, label.")
]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write an HTML report with curves.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Seed = Annotated[int | None, _setting(help="Makes a run repeat.", show_default="random")]
Shares = Annotated[
    list[str] | None,
    _labels(
        "--share",
        metavar="CLASS=SHARE",
        help="How common a class is among all nodes, such as fraud=0.02, if the labels are "
        "no random sample. One flag for each class.",
    ),
]
Costs = Annotated[
    list[str] | None,
    _setting(
        "--cost",
        metavar="CLASS=COST",
        help="What a wrong answer costs on a node of that class: a number or a column, such as "
        "ok=5 or fraud=amount. One flag for each class.",
        show_default="1",
    ),
]
Rare = Annotated[
    str | None,
    _labels(
        metavar="CLASS",
        help="The class that most nodes are not, however many of the labels have it.",
        show_default="one with a name such as fraud",
    ),
]
NoRare = Annotated[
    bool, _labels("--no-rare", help="The labels are a random sample, however lopsided.")
]


def _flags(options: Mapping[str, Option], flag: Callable[..., Any], prefix: str = "") -> Any:
    """A dataclass with a flag for each option. The library checks the values, in its own words."""
    fields = []
    for name, each in options.items():
        kind = bool | None if each.is_switch else str | None
        # Beside its negation, so long a name would be cut short. The help of --attributes has it.
        hidden = each.is_switch and name in PREFIXED_OPTIONS
        option = flag(help=each.help, hidden=hidden, show_default=False)
        fields.append((prefix + name, Annotated[kind, option], each.default))
    return make_dataclass("Flags", fields)


@dataclass
class _AttributeFile:
    attributes: Annotated[
        Path | None,
        _attributes(
            metavar="FILE",
            help="A table with a row for each node. It has the switches "
            "--attributes-header and --attributes-comments, each also with --no-.",
        ),
    ] = None


@dataclass
class GraphFlags(
    _flags(PREFIXED_OPTIONS, _attributes),  # type: ignore[misc]
    _AttributeFile,
    _flags(GRAPH_OPTIONS, _graph),  # type: ignore[misc]
):
    """The options of `read_graph`."""


@dataclass
class LabelFileFlags(_flags(LABEL_OPTIONS, _labels, LABELS_PREFIX)):  # type: ignore[misc]
    """`labels_x` is the option `x` of `read_labels`."""

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, LABELS_PREFIX + name) for name in LABEL_OPTIONS}


@dataclass
class LabelFlags(LabelFileFlags):
    """Where the labels are, and what their classes mean."""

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
    shares: Shares = None
    costs: Costs = None
    rare: Rare = None
    no_rare: NoRare = False
    where: Annotated[
        list[str] | None,
        _labels(
            metavar="COLUMN=VALUE",
            help="Only these nodes are to be classified, such as kind=account. The others still "
            "carry evidence. Repeat it for more values, or more columns.",
        ),
    ] = None


@dataclass
class TimeFlags:
    """The options of `read_stream` and `replay_in_time`."""

    time: Annotated[
        str | None,
        _timed(
            metavar="COLUMN",
            help="The edges' column of dates or numbers. No prediction then sees a later edge.",
        ),
    ] = None
    labels_time: Annotated[
        str | None,
        _timed(
            metavar="COLUMN",
            help="The labels' column of times, or none. By default it is called as the edges' is.",
        ),
    ] = None
    after: Annotated[
        str | None,
        _timed(
            metavar="DURATION",
            help="Play a label without a time this long after its node's first edge, such as 12h "
            "or 7d. By default at once.",
        ),
    ] = None
    delay: Annotated[
        str | None,
        _timed(
            metavar="DURATION",
            help="Reveal each label this long after its node was predicted. By default at once.",
        ),
    ] = None
    window: Annotated[
        str | None,
        _timed(metavar="DURATION", help="Edges that are older than this, such as 90d, leave."),
    ] = None
    dates: Annotated[
        str | None, _timed(help="The order in a time such as 01/02/24: dmy, mdy or ymd.")
    ] = None


@dataclass
class SettingFlags:
    """The settings of a session, but for those that `LabelFlags` has."""

    rule: Annotated[str, _setting(help="guarded, minimax, paper or experts.")] = "guarded"
    K: Annotated[float | None, _setting("--K", "--k", "-K", help="The bound on f'Lf.")] = None
    cut_fraction: Annotated[
        float | None, _setting(help="K as a share of the edge weight cut.", show_default="0.04")
    ] = None
    solver: Annotated[str, _setting(help="auto, cvxpy or native.")] = "auto"
    solve: Annotated[str, _setting(help="auto, always or when-needed.")] = "auto"
    tolerance: Annotated[float, _setting(help="The largest certified gap of a program.")] = 1e-3
    seed: Seed = None
    baseline: Annotated[
        str | None,
        _setting(
            metavar="COLUMN",
            help="The attribute with your present model's answers: a class, or with two classes "
            "the chance of the second, which --positive names.",
        ),
    ] = None


@dataclass(kw_only=True)
class LayoutFlags:
    """What the columns of a table of records are, as `Session.from_records` is told."""

    time: Annotated[str, _layout(metavar="COLUMN", help="When each row came: a date or a number.")]
    links: Annotated[
        list[str],
        _layout(
            "--link",
            metavar="COLUMN",
            help="A column that names an entity, such as a card. One flag for each. With "
            "payer=account and payee=account, two columns share their ids.",
        ),
    ]
    label: Annotated[str, _layout(metavar="COLUMN", help="Each row's class; empty if unknown.")]
    label_time: Annotated[
        str | None, _layout(metavar="COLUMN", help="When each label became known.")
    ] = None
    delay: Annotated[
        str | None,
        _layout(metavar="DURATION", help="Or how long after its row each label came, such as 7d."),
    ] = None
    id: Annotated[
        str | None, _layout(metavar="COLUMN", help="Each row's id; else its number from 0.")
    ] = None


@dataclass
class TableFlags(_flags(RECORD_OPTIONS, _table)):  # type: ignore[misc]
    """The options of `read_record_table`."""


@dataclass
class RecordSettingFlags:
    """The settings that bear on the scores of a session on records."""

    maturity: Annotated[
        str | None,
        _setting(
            metavar="DURATION",
            help="A row that is this old, such as 30d, and has no label counts as the usual class.",
        ),
    ] = None
    window: Annotated[
        str | None,
        _setting(
            metavar="DURATION", help="Rows that are older than this, such as 90d, leave the graph."
        ),
    ] = None
    baseline: Annotated[
        str | None,
        _setting(
            metavar="COLUMN",
            help="Your present model's answers, to compare with: classes, or chances from 0 to 1.",
        ),
    ] = None
    shares: Shares = None
    costs: Costs = None
    rare: Rare = None
    no_rare: NoRare = False
    seed: Seed = None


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
