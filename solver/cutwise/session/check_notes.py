"""What a check does not certify, in sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from cutwise.session.results import CheckResult
from cutwise.values import counted, shown

_MOST_NAMED = 3


class Rare(NamedTuple):
    """A class that few answers name, its members in the sample, and how many had another answer."""

    name: str
    found: int
    overlooked: int


def notes(result: CheckResult, rare: Sequence[Rare]) -> list[str]:
    if result.cancelled:
        return ["This check was cancelled, and accepts nothing."]
    found = [_on_rare(result, x) for x in sorted(rare, key=lambda x: -x.overlooked)[:_MOST_NAMED]]
    later = "It speaks only of the nodes whose answers it froze, and not of later nodes"
    if result.label is None:
        found.append(f"{later} or later answers.")
    else:
        found.append(f"It does not tell how many of {shown(result.label)} are missed.")
        found.append(f"{later}. Its threshold is for the chances as they were then.")
    if result.attempt > 1:
        found.append(
            f"This is attempt {result.attempt}, counting cancelled checks. If you draw until a "
            f"check passes, the confidence is only {result.joint_confidence * 100:.4g}%."
        )
    return found


def _on_rare(result: CheckResult, rare: Rare) -> str:
    name = shown(rare.name)
    text = (
        f"It counts all mistakes alike, so it does not certify that the rare class {name} is found."
    )
    if result.most_wrong:
        text += f" Up to {result.most_wrong:,} of the accepted may be {name} under another answer."
    if rare.found:
        text += (
            f" The sample has {counted(rare.found, 'node')} of that class, and the answers missed "
            f"{rare.overlooked:,}."
        )
    return f"{text} A check with that `label` certifies its precision."
