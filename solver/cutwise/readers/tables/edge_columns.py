"""Whether an edge table has a header, and which columns are the ends and the weight."""

from dataclasses import dataclass
from itertools import combinations

from cutwise.errors import InvalidInput
from cutwise.readers import names
from cutwise.readers.names import find_column, find_known, listed, plain
from cutwise.readers.options import Options, unweighted
from cutwise.readers.tables.table import Table
from cutwise.readers.tables.text_table import TextTable
from cutwise.readers.weights import is_number
from cutwise.values import shown

_NAME_THE_ENDS = "Set `source` and `target` to the columns that hold the two ends of an edge."
_WIDEST_WITHOUT_HEADER = 5


@dataclass(frozen=True)
class EdgeColumns:
    source: int
    target: int
    weight: int | None
    relation: int | None


def names_ends(row: list[str], options: Options) -> bool:
    """Whether a row has the given names of columns, or known names for both ends."""
    given = [
        options.get("source"),
        options.get("target"),
        None if unweighted(options) else options.get("weight"),
        options.get("relation"),
    ]
    wanted = [name for name in given if name and not names.is_column_number(name)]
    if wanted and all(names.matches(name, row) for name in wanted):
        return True
    keys = set(map(plain, row))
    return any(source in keys and target in keys for source, target in names.ENDS)


def settle_header(table: TextTable, options: Options) -> bool:
    """Decide on a first row of unknown words. False: it is an edge only if an id in it recurs."""
    first, below = table.sample[0], table.sample[1:]
    ends = [
        int(given) - 1 if given and names.is_column_number(given) else place
        for place, given in enumerate((options.get("source"), options.get("target")))
    ]
    ids = [first[end] for end in ends if end < len(first)]
    counts = [str(place) for place in range(len(first))]
    if (
        first[0] == ""
        and (first[1:] == counts[:-1] or first[1:4] == table.sampled(0)[:3])
        and below
    ):
        # pandas with an index and no column names, or a matrix
        table.take_header()
        return True
    if all(map(is_number, ids)):
        # 0,1 above text may be pandas again.
        return first != counts or not below or any(is_number(row[0]) for row in below)
    recurs = any(row[end] in ids for row in below for end in ends if end < len(row))
    numeric = [cell for c, cell in enumerate(first) if cell and table.is_numeric(c, skip=1)]
    weighted = any(map(is_number, first[2:]))
    if recurs and weighted:
        return True
    if not all(map(is_number, numeric)) or (first[0] == "" and len(first) > 2 and not recurs):
        if recurs or any(map(is_number, numeric)):
            raise header_question(table)
        table.take_header()
        return True
    given = (options.get("source"), options.get("target"))
    if any(name and not names.is_column_number(name) for name in given):
        table.take_header()  # so that the message on the missing name lists the columns
        return True
    return recurs or weighted


def header_question(table: TextTable) -> InvalidInput:
    return InvalidInput(
        f"Is the first row, {shown(table.delimiter.join(table.sample[0]))} on line "
        f"{table.first_line}, a header or an edge? Set `header` to true or false, or call the "
        "columns source and target.",
        "header",
    )


def choose_columns(table: Table, options: Options) -> EdgeColumns:
    if table.width < 2:
        raise InvalidInput(
            "The table has one column, but an edge needs two. Give each row both ends, or set "
            "`delimiter` or `format`.",
            "delimiter",
            "format",
        )
    wanted = options.get("relation")
    relation = find_column(wanted, table.names, table.width, "relation") if wanted else None
    source, target = _ends(table, options, relation)
    weight = _weight(table, options, (source, target))
    if weight == relation and not options.get("weight"):
        weight = None
    if relation in (source, target):
        raise InvalidInput("`relation` must be another column than the two ends.", "relation")
    if source == target or weight in (source, target):
        raise InvalidInput(
            "`source`, `target` and `weight` must be different columns.",
            "source",
            "target",
            "weight",
        )
    unused = [c for c in range(table.width) if c not in (source, target, weight, relation)]
    if table.names:
        unused = [c for c in unused if c > 0 or plain(table.names[0]) not in names.ROW_NUMBERS]
    unused = [column for column in unused if table.sampled(column)]
    if unused:
        titles = ", ".join(map(table.title, unused[:12])) + (", ..." if unused[12:] else "")
        hint = ""
        if weight is None and not unweighted(options) and any(map(table.is_numeric, unused)):
            hint = " Every edge weighs 1; set `weight` to take the weights from a column."
        table.notes.append(f"Ignored column{'s' if unused[1:] else ''} {titles}.{hint}")
    return EdgeColumns(source, target, weight, relation)


def _ends(table: Table, options: Options, relation: int | None) -> tuple[int, int]:
    header = table.names or []
    source, target = (
        None if given is None else find_column(given, table.names, table.width, option)
        for given, option in ((options.get("source"), "source"), (options.get("target"), "target"))
    )
    keys = [plain(name) for name in header]
    for one, other in names.ENDS:
        if one in keys and other in keys:
            source = find_known([one], header, "source") if source is None else source
            target = find_known([other], header, "target") if target is None else target
    if source is not None and target is not None:
        return source, target

    if len(keys) == 2 and keys[0] in names.NODES and keys[1] in ("label", "class"):
        raise InvalidInput(
            f"The columns are {listed(header)}, as in a label file. Give the edges as the graph. "
            f"If these are the edges: {_NAME_THE_ENDS}",
            "source",
            "target",
        )
    _refuse_matrix(table)
    free = [column for column in range(table.width) if column not in (source, target, relation)]
    if header and table.width > 2 and keys[0] in names.ROW_NUMBERS:
        free = [column for column in free if column > 0]
    if header:
        weights = (*names.WEIGHTS, plain(options.get("weight") or "weight"))
        free = [column for column in free if keys[column] not in weights]
    if len(free) < (source, target).count(None):
        raise InvalidInput(
            f"The columns are {listed(header)}. {_NAME_THE_ENDS}", "source", "target"
        )
    source = free.pop(0) if source is None else source
    target = free.pop(0) if target is None else target
    if header and free:
        _check_guess(table, source, target, free)
    if header:
        table.notes.append(
            f"Took columns {table.title(source)} and {table.title(target)} as the ends of an edge."
        )
    return source, target


def _check_guess(table: Table, source: int, target: int, others: list[int]) -> None:
    """The two ends draw on the same nodes, so their columns should be the ones most alike."""
    cells = {c: set(table.sampled(c)) for c in (source, target, *others[:20])}
    shared = {
        (one, other): len(cells[one] & cells[other]) / max(len(cells[one] | cells[other]), 1)
        for one, other in combinations(cells, 2)
    }
    header = table.names or []
    if (
        max(shared.values()) > max(0.1, 2 * shared[source, target])
        or (table.is_numeric(source) and not table.is_numeric(target))
        or plain(header[source]) in ("id", "edge", "edgeid", "date", "time", "timestamp")
    ):
        raise InvalidInput(
            f"The columns are {listed(header)}. {_NAME_THE_ENDS}", "source", "target"
        )


def _refuse_matrix(table: Table) -> None:
    rows = table.sample
    if table.names:
        heads = [row[0] for row in rows]
        matrix = len(rows) > 1 and table.names[1:51] == heads[:50]
        matrix |= len(rows) == table.width > 2 and _is_symmetric(rows)
    else:
        matrix = table.width > 2 and _is_symmetric(rows)
        matrix |= table.width > _WIDEST_WITHOUT_HEADER and all(map(is_number, rows[0]))
    if matrix:
        raise InvalidInput(
            "The table looks like an adjacency matrix or list. Save it with one edge in each "
            f"row, or in Matrix Market format. If it has that form already: {_NAME_THE_ENDS}",
            "source",
            "target",
        )


def _is_symmetric(rows: list[list[str]]) -> bool:
    """As a matrix with no self-loops is; a short list of edges can be symmetric by chance."""
    square = rows == [list(column) for column in zip(*rows, strict=False)]
    return square and len({row[place] for place, row in enumerate(rows)}) == 1


def _weight(table: Table, options: Options, ends: tuple[int, int]) -> int | None:
    if unweighted(options):
        return None
    if wanted := options.get("weight"):
        return find_column(wanted, table.names, table.width, "weight")
    if table.names is None:
        return 2 if table.width > 2 and sorted(ends) == [0, 1] else None
    others = ["" if column in ends else name for column, name in enumerate(table.names)]
    weight = find_known(names.WEIGHTS, others, "weight")
    if weight is None:
        numeric = [n if any(map(is_number, table.sampled(c))) else "" for c, n in enumerate(others)]
        weight = find_known(names.LIKELY_WEIGHTS, numeric, "weight")
        if weight is None and others == ["", "", "", "2"]:  # pandas, with no column names
            weight = 3
        if weight is not None:
            table.notes.append(f"Took the weights from column {table.title(weight)}.")
    return weight
