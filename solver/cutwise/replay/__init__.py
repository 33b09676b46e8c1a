"""Known labels played on a session and scored: in their order, in time, or as the queue asks."""

from cutwise.replay.backtest_result import Backtest, Figures, Period
from cutwise.replay.backtesting import backtest
from cutwise.replay.classes import against_rest, one_against_rest
from cutwise.replay.evaluation import Evaluation
from cutwise.replay.ordered import Replay, replay
from cutwise.replay.simulation import Simulation, rehearse
from cutwise.replay.sources import SOURCE_TITLES, SourceScores
from cutwise.replay.timed import TimedReplay, replay_in_time

__all__ = [
    "SOURCE_TITLES",
    "Backtest",
    "Evaluation",
    "Figures",
    "Period",
    "Replay",
    "Simulation",
    "SourceScores",
    "TimedReplay",
    "against_rest",
    "backtest",
    "one_against_rest",
    "rehearse",
    "replay",
    "replay_in_time",
]
