"""Sessions: their settings, their commands and what those answer."""

from cutwise.session.export import log_lines, score_header, score_rows, write_scores
from cutwise.session.results import (
    Belief,
    Curve,
    Explanation,
    LabelCounts,
    Lease,
    Outcome,
    Prediction,
    RegretReport,
)
from cutwise.session.review import DEFAULT_LEASE_SECONDS, LONGEST_LEASE_SECONDS
from cutwise.session.session import Session
from cutwise.session.settings import RuleName, Settings, SolveMode, SolverName, list_shares

__all__ = [
    "DEFAULT_LEASE_SECONDS",
    "LONGEST_LEASE_SECONDS",
    "Belief",
    "Curve",
    "Explanation",
    "LabelCounts",
    "Lease",
    "Outcome",
    "Prediction",
    "RegretReport",
    "RuleName",
    "Session",
    "Settings",
    "SolveMode",
    "SolverName",
    "list_shares",
    "log_lines",
    "score_header",
    "score_rows",
    "write_scores",
]
