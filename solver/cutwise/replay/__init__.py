"""Known labels played on a session and scored: in their order, in time, or as the queue asks."""

from collections.abc import Sequence

from cutwise.replay.evaluation import Evaluation
from cutwise.replay.ordered import Replay, replay
from cutwise.replay.simulation import Simulation, rehearse
from cutwise.replay.sources import SOURCE_TITLES, SourceScores
from cutwise.replay.timed import TimedReplay, Timing, replay_in_time

__all__ = [
    "SOURCE_TITLES",
    "Evaluation",
    "Replay",
    "Simulation",
    "SourceScores",
    "TimedReplay",
    "Timing",
    "one_against_rest",
    "rehearse",
    "replay",
    "replay_in_time",
]


def one_against_rest(
    rows: Sequence[tuple[str, str]], positive: str
) -> tuple[list[tuple[str, str]], tuple[str, str]]:
    """The rows with every other class merged into one, and the two classes, positive second."""
    others = {label for _, label in rows} - {positive}
    rest = others.pop() if len(others) == 1 else f"not {positive}"
    merged = [(node, label if label == positive else rest) for node, label in rows]
    return merged, (rest, positive)
