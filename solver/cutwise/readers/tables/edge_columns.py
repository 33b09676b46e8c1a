"""Which columns of a table are the ends of an edge, its weight, its kind and its time.

The ends are taken unasked only if their names are known, if no other column could hold ids, or if
the data shows that the first two columns draw on the same nodes and no others do.
"""

import re
from itertools import combinations, islice

import pyarrow as pa
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.readers.ids import LIST, LOOK_MISSING, digits
from cutwise.readers.options import Options, unweighted
from cutwise.readers.tables.table import Table
from cutwise.schema import names
from cutwise.schema.names import find_column, find_known, plain
from cutwise.schema.numbers import is_number
from cutwise.schema.times import unix_units

_ROLES = ("source", "target", "weight", "relation", "time")
_DATE = re.compile(r"(?:\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?:\d\d)(?:[T :].*)?")
_NO_END = re.compile(r"|id|edge|edgeid|date|time|timestamp|[2-9]|\d\d+")
_MOST_COLUMNS, _MOST_BATCHES = 12, 16  # that are compared


def names_ends(row: list[str], options: Options) -> bool:
    """Whether a row has the given names of columns, or known names for both ends."""
    wanted = [name for name in _given(options).values() if not names.is_column_number(name)]
    if wanted and all(names.spellings(name, row) for name in wanted):
        return True
    keys = set(map(plain, row))
    return any(source in keys and target in keys for source, target in names.ENDS)


def choose_columns(table: Table, options: Options) -> dict[str, int]:
    """The column of each role that has one, the source's and the target's first."""
    if table.width < 2:
        raise InvalidInput(
            "The table has one column, but an edge needs two. Give each row both ends, or set "
            "`delimiter`, `skip` or `format`.",
            "delimiter",
            "skip",
            "format",
        )
    given = _given(options).items()
    columns = {role: find_column(name, table.names, table.width, role) for role, name in given}
    columns = _named_ends(table) | columns
    if "source" not in columns or "target" not in columns:
        columns |= _unnamed_ends(table, columns)
    if len(set(columns.values())) < len(columns):
        one, other = next(
            pair for pair in combinations(columns, 2) if len({*map(columns.get, pair)}) == 1
        )
        raise InvalidInput(f"`{one}` and `{other}` must be different columns.", one, other)
    if not options.get("weight") and (weight := _weight(table, columns)) is not None:
        columns["weight"] = weight
    unused = [c for c in range(table.width) if c not in columns.values() and table.sampled(c)]
    if unused := [column for column in unused if not table.is_index(column)]:
        titles = ", ".join(map(table.title, unused[:12])) + (", ..." if unused[12:] else "")
        numbers = any(map(table.is_numeric, unused)) and not unweighted(options)
        hint = " Every edge weighs 1; set `weight` to take the weights from a column."
        hint = hint if numbers and "weight" not in columns else ""
        table.notes.append(f"Ignored column{'s' if unused[1:] else ''} {titles}.{hint}")
    return {role: columns[role] for role in _ROLES if role in columns}


def holds_times(table: Table, column: int) -> bool:
    """Dates, or Unix times from 1980 to 2100 in seconds or any thousandth of them."""
    cells = table.sampled(column)
    if not all(re.fullmatch(r"[0-9]{9,19}(?:\.\d*)?", digits(cell)) for cell in cells) or not cells:
        return bool(cells) and all(map(_DATE.fullmatch, cells))
    return all(unix_units(float(cell)) for cell in cells)


def _given(options: Options) -> dict[str, str]:
    roles = [role for role in _ROLES if role != "weight" or not unweighted(options)]
    return {role: str(options.get(role)) for role in roles if options.get(role)}


def _named_ends(table: Table) -> dict[str, int]:
    keys = [plain(name) for name in table.names or ()]
    pairs = [pair for pair in names.ENDS if pair[0] in keys and pair[1] in keys]
    if table.width > 3:  # there is room for two ends beside a span of time
        dated = [key for c, key in enumerate(keys) if any(map(_DATE.match, table.sampled(c)[:1]))]
        pairs = [pair for pair in pairs if pair[0] not in (*dated, "start")]
    if not pairs or (len(pairs) > 1 and pairs[0] != ("source", "target")):
        return {}
    ends = zip(("source", "target"), pairs[0], strict=True)
    return {role: find_known([key], table.names or (), role) or 0 for role, key in ends}


def _unnamed_ends(table: Table, taken: dict[str, int]) -> dict[str, int]:
    keys = [plain(name) for name in table.names or [""] * table.width]
    free = [c for c, key in enumerate(keys) if c not in taken.values() and key not in names.WEIGHTS]
    if len(free) > 2:
        free = [c for c in free if table.sampled(c) and not table.is_index(c)] or free
    free = [c for c in free if c in free[:2] or keys[c] not in names.LIKELY_WEIGHTS]
    roles = [role for role in _ROLES[:2] if role not in taken]
    nodes = "The first column is a node, as in a label file. " * (keys[0] in names.NODES)
    if len(free) != 1 if len(roles) == 1 else nodes or not free[1:] or not _lead(table, free, keys):
        raise InvalidInput(
            f"{nodes}It is not clear which columns are the two ends of an edge. Set `source` and "
            "`target` to their names or numbers, and `weight` to that of the weights or to none. "
            "If a row is not one edge, set `format` to matrix or adjlist.",
            "source",
            "target",
            "weight",
            "format",
        )
    if table.names:
        titles = " and ".join(map(table.title, free[: len(roles)]))
        table.notes.append(f"Took the {' and the '.join(roles)} of an edge from {titles}.")
    return dict(zip(roles, free, strict=False))


def _lead(table: Table, free: list[int], keys: list[str]) -> bool:
    """Whether the first two of these columns are the only ones that can be the ends."""
    one, other, *rest = free
    rows, ends = table.sample, (set(table.sampled(one)), set(table.sampled(other)))
    if all(cell.endswith(":") for cell in ends[0] or "-") or any(map(LIST.fullmatch, ends[1])):
        return False  # as in "1: 2 3" and 1,"[2, 3]"
    if sum(bool(table.sampled(column)) for column in range(table.width)) <= 2:
        return True
    square = len(rows) == table.width and all(row[p : p + 1] == ["0"] for p, row in enumerate(rows))
    times = holds_times(table, one), holds_times(table, other)
    if (
        square
        or (len(rows) > 1 and ends[0] | ends[1] <= {"0", "1", "0.0", "1.0"})
        or _holds_amounts(table, one)
        or _holds_amounts(table, other)
        or times[0] != times[1]
        or (table.names and any(_NO_END.fullmatch(keys[end]) for end in (one, other)))
    ):
        return False
    numeric = table.is_numeric(one) or table.is_numeric(other)
    # The relation in "a likes 7" does not vary.
    varies = len(ends[1]) > 1 or (len(rows) == 1 and not (numeric and table.names))
    rivals = [
        column
        for column in rest
        if not _holds_amounts(table, column)
        and not (holds_times(table, column) and not times[0])
        and not (table.is_numeric(column) and not numeric and varies and keys[column][-2:] != "id")
        and not (table.sampled(column) == table.sampled(column)[:1] * len(rows) and varies)
    ]
    if not rivals:
        return True
    if table.names:  # numbers of unlike things meet by chance
        doubt = numeric and not names.akin(table.names[one], table.names[other])
    else:  # as in a list of neighbours
        doubt = len(set(map(len, rows))) > 1 or (numeric and table.width > 5)
    columns = [one, other, *rivals]
    return not doubt and len(columns) <= _MOST_COLUMNS and _share_most(table, columns, numeric)


def _holds_amounts(table: Table, column: int) -> bool:
    cells = [digits(cell) for cell in table.sampled(column) if cell not in LOOK_MISSING]
    return all(map(is_number, cells)) and not all(map(str.isdecimal, cells))


def _share_most(table: Table, columns: list[int], numeric: bool) -> bool:
    """Whether the first two columns have clearly more of their values in common than any others.

    A sorted table shows that only after many rows. Words, unlike numbers, seldom meet by chance.
    """
    seen = [pa.array([], pa.string())] * len(columns)
    for batch in islice(table.batches(columns, range(table.width)), _MOST_BATCHES):
        new = (pc.replace_substring_regex(pc.unique(each), r"\.0+$", "") for each in batch.columns)
        seen = [pc.unique(pa.concat_arrays(both)) for both in zip(seen, new, strict=True)]
        seen = [each.filter(pc.not_equal(each, "")) for each in seen]
        own, *others = (
            (shared := pc.is_in(a, b).true_count) / max(len(a) + len(b) - shared, 1)
            for a, b in combinations(seen, 2)
        )
        if own > (1.2 if numeric else 5) * max(others):
            return True
    return False


def _weight(table: Table, taken: dict[str, int]) -> int | None:
    header = [name for c, name in enumerate(table.names or ()) if c or not table.is_index(c)]
    if header == [str(place) for place in range(len(header))]:  # no names, or those of pandas
        third = max(taken["source"], taken["target"]) + 1
        usual = third == 2 + len(table.names or ()) - len(header) < table.width
        if not usual or third in taken.values():
            return None
        if holds_times(table, third):
            raise InvalidInput(
                f"Column {third + 1} looks like times rather than weights. Set `weight` to none "
                f"to ignore it, or to {third + 1} to use it.",
                "weight",
            )
        return third
    others = ["" if c in taken.values() else name for c, name in enumerate(table.names or ())]
    weight = find_known(names.WEIGHTS, others, "weight")
    if weight is None:
        numeric = [n if any(map(is_number, table.sampled(c))) else "" for c, n in enumerate(others)]
        if (weight := find_known(names.LIKELY_WEIGHTS, numeric, "weight")) is not None:
            table.notes.append(f"Took the weights from column {table.title(weight)}.")
    return weight
