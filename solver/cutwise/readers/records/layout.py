"""From the names that a user gives to the columns of a table of records."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from cutwise.errors import InvalidInput
from cutwise.limits import Limits
from cutwise.readers.records.table import RecordTable
from cutwise.schema import RECORD, RecordLayout
from cutwise.values import as_text, shown

Links: TypeAlias = str | Iterable[str] | Mapping[str, str]


def find_layout(
    table: RecordTable, links: Links, limits: Limits, **columns: str | None
) -> RecordLayout:
    """`columns` are the options `time`, `id`, `label` and `label_time`."""
    pairs = _links(table, links)
    limits.check("max_relations", len(pairs), "links")
    if columns["time"] is None:
        raise InvalidInput("Set `time` to the column with each record's time.", "time")
    found = {name: table.find(each, name) for name, each in columns.items() if each is not None}
    _check_one_role_each([*(("links", column) for column, _ in pairs), *found.items()])
    kinds = {kind for _, kind in pairs}
    for column, kind in pairs:
        # The ids of the kind a:b would be among those of the kind a.
        if kind == RECORD or kind.startswith(tuple(f"{other}:" for other in kinds)):
            raise InvalidInput(
                f"A kind of entity cannot be called {shown(kind)}. Give the link another kind, "
                f"as in {shown(f'{column}=entity')}.",
                "links",
            )
    found["time"] = RecordLayout.attribute(found["time"])
    return RecordLayout(dict(pairs), **found)


def _check_one_role_each(named: list[tuple[str, str]]) -> None:
    """From pairs of an option and its column."""
    roles: dict[str, str] = {}
    for option, column in named:
        if other := roles.get(column):
            twice = f"twice in `{other}`" if other == option else f"in `{other}` and in `{option}`"
            raise InvalidInput(
                f"Column {shown(column)} is named {twice}. Give it one role.", other, option
            )
        roles[column] = option


def _links(table: RecordTable, links: Links) -> list[tuple[str, str]]:
    """Each link's column and its kind of entity."""
    given: list[tuple[str, str | None]] = []
    if isinstance(links, Mapping):
        given += links.items()
    else:
        several = isinstance(links, Iterable) and not isinstance(links, str)
        for link in links if several else [links]:
            text = as_text(link, "A link") if link is not None else ""
            column, mark, kind = text.rpartition("=")
            parted = mark and text not in table.columns
            given += [(column.strip(), kind.strip()) if parted else (text, None)] * bool(text)
    if not given:
        raise InvalidInput(
            "Set `links` to at least one column that names entities, such as a card or a device.",
            "links",
        )
    columns = [table.find(column, "links") for column, _ in given]
    return [
        (column, as_text(column if kind is None else kind, "A link's kind of entity"))
        for column, (_, kind) in zip(columns, given, strict=True)
    ]
