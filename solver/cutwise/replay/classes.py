"""One class set against all the others."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from cutwise.errors import InvalidInput
from cutwise.readers import match_class
from cutwise.values import Name, shown


def against_rest(positive: Name, classes: Iterable[str]) -> tuple[str, str]:
    """The name of all other `classes` together, and then the one that `positive` means."""
    classes = sorted(set(classes))
    chosen = match_class(positive, classes)
    others, twin = [other for other in classes if other != chosen], None
    with suppress(InvalidInput):  # as a rule, no other class is like it
        twin = match_class(positive, others)
    if twin is not None:
        raise InvalidInput(
            f"Both {shown(chosen)} and {shown(twin)} are classes. Write them alike in the file."
        )
    return _rest(chosen, others), chosen


def one_against_rest(
    rows: Sequence[tuple[str, str]], positive: str
) -> tuple[list[tuple[str, str]], tuple[str, str]]:
    """The rows with every other class merged into one, and the two classes, positive second."""
    rest = _rest(positive, list({label for _, label in rows} - {positive}))
    merged = [(node, label if label == positive else rest) for node, label in rows]
    return merged, (rest, positive)


def _rest(positive: str, others: list[str]) -> str:
    return others[0] if len(others) == 1 else f"not {positive}"
