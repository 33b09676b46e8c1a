"""Which classes are rare and which is the usual one, where their names leave one reading."""

import re
from collections.abc import Mapping, Sequence

# The beginnings of words. A name that negates one is a usual class's.
_RARE_WORDS = (
    r"(?:fraud|spam|scam|abus|fake|bots?\b|banned|malicious|malware|phish|illicit|launder|anomal"
    r"|outlier|vandal|sybil|toxic|chargeback|suspicious|attack|bad\b|rare\b)"
)
_RARE = re.compile(rf"\b{_RARE_WORDS}")
_USUAL = re.compile(
    r"(?:ok|okay|legit|legitimate|normal|benign|genuine|sound|clean|ham|licit|safe|honest|usual)"
    r"(?: (?:user|account|payment|transaction|review|traffic)s?)?(?: \d+)?$"
    rf"|.*\b(?:not|non|no) ?{_RARE_WORDS}"
)
_PAIRS = ("0", "1"), ("-1", "1"), ("false", "true"), ("False", "True"), ("no", "yes")
_FEW_CLASSES = 4  # among more, a name such as "normal" may be just one topic


def usual_by_name(classes: Sequence[str]) -> int | None:
    """The one class with a name such as "ok"."""
    found = [place for place, name in enumerate(classes) if _USUAL.match(_words(name))]
    return found[0] if len(found) == 1 else None


def rare_by_name(classes: Sequence[str]) -> tuple[int, ...]:
    """Those with a name such as "fraud", and all those beside a name such as "ok"."""
    names, usual = list(map(_words, classes)), usual_by_name(classes)
    rare = [i for i, name in enumerate(names) if _RARE.search(name) and not _USUAL.match(name)]
    if usual is not None and (rare or len(classes) <= _FEW_CLASSES):
        return tuple(place for place in range(len(classes)) if place != usual)
    return tuple(rare) if len(rare) < len(classes) else ()


def usual_first(counts: Mapping[str, int], rare: object = None) -> tuple[str, ...]:
    """The classes of labels with these counts. A class that is alone gets its opposite."""
    names = sorted(counts, key=lambda name: (-counts[name], name))
    for pair in _PAIRS if names else ():
        if counts.keys() <= set(pair):
            return pair
    if len(names) == 1:
        names.insert(usual_by_name(names) is not None, f"not {names[0]}")
    named = rare_by_name(names)
    return tuple(sorted(names, key=lambda name: (name == rare, names.index(name) in named)))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.casefold()).strip().removeprefix("is ")
