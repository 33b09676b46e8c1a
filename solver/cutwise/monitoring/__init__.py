"""How a session's predictions fare over time, from sums that follow its log."""

from cutwise.monitoring.report import Period, Sums
from cutwise.monitoring.tally import MOST_CLASSES, Tally

__all__ = ["MOST_CLASSES", "Period", "Sums", "Tally"]
