"""Lengths of time, as options and settings give them."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from cutwise.errors import InvalidInput
from cutwise.values import shown

DAY = 86_400  # seconds

_FORM = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:(s|h|d|w|min)|(second|minute|hour|day|week)s?)?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}


@dataclass(frozen=True)
class Duration:
    """`length` is in seconds if it came with a unit, and else in the numbers of the times."""

    length: float
    has_unit: bool
    option: str  # what a message calls it

    @classmethod
    def of(cls, given: str | float | timedelta, option: str) -> Self:
        text = f"{given.total_seconds():f}s" if isinstance(given, timedelta) else str(given)
        if not (found := _FORM.fullmatch(text.strip().lower())):
            raise InvalidInput(
                f"`{option}` is a duration such as 30min, 12h, 7d or 2w, not {shown(given)}. If "
                "the times are plain numbers, it is one too.",
                option,
            )
        unit = found[2] or found[3]
        return cls(float(found[1]) * (_SECONDS[unit[0]] if unit else 1), bool(unit), option)

    def among(self, dated: bool) -> float:
        """Its length among times that are dates, or else plain numbers."""
        if self.length and dated != self.has_unit:
            raise InvalidInput(
                f"The times are dates, so `{self.option}` needs a unit, as in 7d."
                if dated
                else f"The times are plain numbers, so give `{self.option}` as such a number, "
                "without a unit.",
                self.option,
            )
        return self.length


def far_ahead(times: Any, latest: float, now: float, days: int = 30) -> Any:
    """Whether each date is so many days after the latest so far and after now, and so mistyped."""
    return times > max(latest, now) + days * DAY


def duration_text(given: str | float | timedelta, option: str) -> str:
    """A checked duration as text that `Duration.of` reads."""
    Duration.of(given, option)
    if isinstance(given, timedelta):
        return f"{given.total_seconds():f}".rstrip("0").removesuffix(".") + "s"
    return str(given).strip()
