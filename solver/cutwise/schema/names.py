"""The names that columns and attributes go by."""

import re
from collections.abc import Collection, Iterable, Sequence

from cutwise.errors import InvalidInput
from cutwise.values import listed, shown

_PAIRS = """source/target source/destination source/dest src/dst src/dest src/tgt src/trg from/to
    origin/destination origin/dest start/end node1/node2 nodea/nodeb id1/id2 vertex1/vertex2
    head/tail subject/object"""
ENDS = tuple(
    (source + suffix, target + suffix)
    for suffix in ("", "id", "node", "nodeid", "name")
    for source, target in (pair.split("/") for pair in _PAIRS.split())
)
# These make no header, but as the names of the two ends they mean one kind of node.
_ROLES = re.findall(
    r"(\w+)/(\w+)", "0/1 u/v i/j a/b x/y sender/receiver sender/recipient citing/cited parent/child"
)
# Ends with these names are not interchangeable.
ONE_WAY = ("payer", "payee", "sender", "follower", "citing", "caller")
WEIGHTS = ("weight", "weights", "edgeweight", "wt", "w")
# These are weights only if they hold numbers and none of the above is there.
LIKELY_WEIGHTS = ("value", "strength", "rating", "sign", "freq")
NODES = ("node", "nodeid", "id", "vertex", "vertexid", "name", "nodename")
LABELS = ("label", "class", "classlabel", "category", "group", "community", "target", "y")
TIMES = ("time", "timestamp", "datetime", "date", "createdat", "created", "ts", "step", "day")
ROW_NUMBERS = re.compile(r"|index|unnamed\d+|(?:index)?level0")
# What stands in the last row of a table that is added up.
TOTAL = re.compile(
    r"(?i:(?:grand |sub)?total(?:e|es|s| general| général)?|totaal|sum(?:me|m?a)?|gesamt\w*|"
    r"ergebnis|итого?|[合总總][计計]):?"
)
# Whole numbers under such a name stand for things, and their size means nothing.
CODE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|zip|(?:zip|post|postal)?code))$|[a-z]I[dD]$")


def plain(name: str) -> str:
    """A name without its case, punctuation, unit ("Weight (kg)") and type ("weight:float")."""
    name = re.sub(r"\([^()]*\)\s*$|:(?:int|long|float|double|string)$", "", name.casefold())
    return re.sub(r"^.*:(?=(?:start_|end_)?id$)|[\W_]", "", name)  # Neo4j's "who:START_ID"


def akin(one: str, other: str) -> bool:
    """Whether two names are of one kind of thing, as user1 and user2, or payer and payee."""
    if {(plain(one), plain(other)), (plain(other), plain(one))} & {*ENDS, *_ROLES}:
        return True
    a, b = (re.sub(r"\d|(?:id|name|code|number|key)\d*$", "", plain(n)) for n in (one, other))
    return bool(a) and (a[:4] == b[:4] or a[-4:] == b[-4:])


def why_left_out(name: str, names: Iterable[str]) -> str | None:
    """Why the name alone keeps an attribute out, unless its kind is given."""
    key = plain(name)
    if not name or (key and ROW_NUMBERS.fullmatch(key)):
        return "it numbers the rows"
    if key in (*LABELS[:3], "target") or (key == "y" and "x" not in map(plain, names)):
        return "its name says that it holds the labels"
    return None


def spellings(wanted: str, names: Collection[str]) -> list[str]:
    """Those of the names that are the wanted one: as it is written, or else in any spelling."""
    return [wanted] if wanted in names else [n for n in names if plain(n) == plain(wanted) != ""]


def find_known(known: Iterable[str], names: Sequence[str], option: str) -> int | None:
    """The place of the first of the `known` names that is there."""
    keys = [plain(name) for name in names]
    key = next((key for key in known if key in keys), None)
    return None if key is None else find_column(key, keys, len(keys), option)


def find_column(wanted: str, names: Sequence[str] | None, width: int, option: str) -> int:
    """The column that the user means by a name, or by a number from 1."""
    found = spellings(wanted, names or ())
    places = [place for place, name in enumerate(names or ()) if name in found]
    if len(places) > 1:
        raise InvalidInput(
            f"Columns {places[0] + 1} and {places[1] + 1} are both called {shown(wanted)}. "
            f"Set `{option}` to the number of the right one.",
            option,
        )
    if places:
        return places[0]
    if is_column_number(wanted) and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    columns = f"The columns are {listed(names)}." if names else "The table has no header."
    raise InvalidInput(
        f"There is no column {shown(wanted)}. {columns} "
        f"Set `{option}` to a column's name, or to its number from 1 to {width}.",
        option,
    )


def find_attribute(
    wanted: str, there: Collection[str], owner: str, way_out: str, *options: str
) -> str:
    """The attribute that the user means; `way_out` starts the advice, and names the `options`."""
    if len(found := spellings(wanted, there)) == 1:
        return found[0]
    if not there:
        raise InvalidInput(
            f"There is no {owner} attribute {shown(wanted)}, nor any other. Leave that option out."
        )
    raise InvalidInput(
        f"There is no {owner} attribute {shown(wanted)}. {way_out} one of {listed(there, 30)}.",
        *options,
    )


def is_column_number(wanted: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,6}", wanted))
