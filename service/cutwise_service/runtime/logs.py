"""Logs as one JSON object a line, each with the id of the request that it belongs to."""

import faulthandler
import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_STANDARD_ERROR = 2
_encode = json.JSONEncoder(default=str).encode
_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        if id := request_id.get():
            entry["request_id"] = id
        entry.update(item for item in vars(record).items() if item[0] not in _BUILT_IN)
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return _encode(entry)


def configure(level: str) -> None:
    """Send this package's records from `level` up, and all others' warnings, to standard error."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("cutwise_service").setLevel(level.upper())
    # What no line shows need not be found out: see "Optimization" in Python's Logging HOWTO.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
    logging.captureWarnings(True)
    faulthandler.enable(_STANDARD_ERROR)  # a signal such as SIGBUS would leave no word
