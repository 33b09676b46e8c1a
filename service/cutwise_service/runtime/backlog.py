"""What a session would have to replay if it were loaded now, and when that calls for a snapshot."""

import time
from dataclasses import dataclass

from cutwise.live import LiveGraph
from cutwise.log import Added

# Each of these takes about as long to replay as one event of a round.
_ADDED_BYTES = 1_000
_SEARCHED_ROWS = 5_000  # a removal looks at all rows that were added
_SMALL_SNAPSHOT_BYTES = 16 << 20
_SHARE = 0.02  # of the time, for which a busy session's requests may compete with its snapshots
MOST_DELAY = 5  # times the usual work, after which one is written all the same


@dataclass
class Backlog:
    """What came after the last snapshot known here, at which the log had the length `saved`."""

    saved: int = 0
    snapshot_bytes: int = 0
    added_bytes: int = 0
    removals: int = 0
    moved: bool = False
    rest_until: float = 0.0

    def start_at(self, length: int) -> None:
        self.saved, self.added_bytes, self.removals, self.moved = length, 0, 0, False

    def rest_after(self, began: float) -> None:
        """A snapshot has been written beside the requests since then."""
        self.rest_until = began + (time.monotonic() - began) / _SHARE

    def note(self, event: Added, size: int) -> None:
        self.added_bytes += size
        self.removals += bool(event.removed) or event.before is not None

    def is_due(self, length: int, graph: LiveGraph, events: int) -> bool:
        """A snapshot holds all that was added. So large ones come less often, in proportion, and
        all of them together cost no more than a multiple of what was added.
        """
        if self.moved and self.snapshot_bytes:  # that needs the old graph, and holds its additions
            return True
        work = length - self.saved + self.added_bytes // _ADDED_BYTES
        work += self.removals * graph.version.rows // _SEARCHED_ROWS
        grown = graph.folded or graph.version != graph.first
        events *= MOST_DELAY if time.monotonic() < self.rest_until else 1
        return work >= events * max(1, grown * self.snapshot_bytes / _SMALL_SNAPSHOT_BYTES)
