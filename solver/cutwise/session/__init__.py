"""Sessions: their settings, their commands and what those answer."""

from cutwise.programs import SolverName
from cutwise.session.check_file import CheckFile, write_check
from cutwise.session.checks import DEFAULT_CHECK_SIZE, DEFAULT_CONFIDENCE, checked_terms
from cutwise.session.conflicts import LabelStands, LogRewritten, NodeHeld
from cutwise.session.erasure import Erasure
from cutwise.session.export import (
    ACCEPTED_HEADER,
    accepted_rows,
    log_lines,
    write_accepted,
    write_sample,
)
from cutwise.session.fits import Begun
from cutwise.session.game import ProgramsFactory
from cutwise.session.history import events_of, never_seen
from cutwise.session.label_times import ReadTimes
from cutwise.session.performance import DEFAULT_PERIOD
from cutwise.session.records import settings_for
from cutwise.session.reports import Reports
from cutwise.session.results import (
    BaselineReport,
    Belief,
    Changes,
    Check,
    CheckResult,
    Curve,
    Explanation,
    LabelCounts,
    Lease,
    Outcome,
    Prediction,
    RegretReport,
)
from cutwise.session.review import DEFAULT_LEASE_SECONDS, LONGEST_LEASE_SECONDS
from cutwise.session.saving import check_session_file, read_session, write_session
from cutwise.session.score_files import CsvScores, ParquetScores, ScoreFile
from cutwise.session.session import Session
from cutwise.session.settings import RuleName, Settings, SolveMode
from cutwise.session.snapshot import Captured
from cutwise.session.tables import Scoring

__all__ = [
    "ACCEPTED_HEADER",
    "DEFAULT_CHECK_SIZE",
    "DEFAULT_CONFIDENCE",
    "DEFAULT_LEASE_SECONDS",
    "DEFAULT_PERIOD",
    "LONGEST_LEASE_SECONDS",
    "BaselineReport",
    "Begun",
    "Belief",
    "Captured",
    "Changes",
    "Check",
    "CheckFile",
    "CheckResult",
    "CsvScores",
    "Curve",
    "Erasure",
    "Explanation",
    "LabelCounts",
    "LabelStands",
    "Lease",
    "LogRewritten",
    "NodeHeld",
    "Outcome",
    "ParquetScores",
    "Prediction",
    "ProgramsFactory",
    "ReadTimes",
    "RegretReport",
    "Reports",
    "RuleName",
    "ScoreFile",
    "Scoring",
    "Session",
    "Settings",
    "SolveMode",
    "SolverName",
    "accepted_rows",
    "check_session_file",
    "checked_terms",
    "events_of",
    "log_lines",
    "never_seen",
    "read_session",
    "settings_for",
    "write_accepted",
    "write_check",
    "write_sample",
    "write_session",
]
