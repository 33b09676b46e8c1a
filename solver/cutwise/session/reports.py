"""The regret report, now and at evenly spaced rounds of a session's past."""

from collections import deque
from contextlib import suppress
from typing import NamedTuple

from cutwise.log.events import CurvePoint
from cutwise.log.journal import Journal, opening
from cutwise.log.state import State
from cutwise.session.game import Game
from cutwise.session.results import Curve, RegretReport
from cutwise.values import as_count

MOST_POINTS = 50


class CurveCache:
    """Only an erasure can change a point. Their spacing is a power of two, so that a longer curve
    reuses earlier ones. Threads may share it.

    Attributes:
        points: by a number of rounds, the event that first reached it, and the report as of then.
        past: the state at the latest point, if that is on the present graph and nobody has it.
    """

    def __init__(self, earlier: "CurveCache | None" = None) -> None:
        self.points: dict[int, tuple[int, CurvePoint | None]] = earlier.points if earlier else {}
        self.past = deque[State](maxlen=1)


class Reports(NamedTuple):
    state: State
    game: Game
    journal: Journal
    cache: CurveCache

    @property
    def reads_log(self) -> bool:
        """Whether `curve` would."""
        return bool(self._missing(self._marks(self.state.length)))

    def regret(self, draws: int = 0) -> RegretReport:
        return self.game.report(self.state, as_count(draws, "`draws`"))

    def curve(self) -> Curve:
        state = self.state
        points = self.before(state.length)
        if state.scores.rounds:
            points.append(_point(state, self.game))
        return Curve(points, state.scores.calibration())

    def before(self, number: int) -> list[CurvePoint]:
        """The points that were reached before the event `number`, without the current one."""
        marks, points = self._marks(number), self.cache.points
        if missing := self._missing(marks):
            self._fill(missing)
        return [point for at, point in map(points.__getitem__, marks) if point and at < number]

    def _marks(self, number: int) -> range:
        rounds, step = self.state.scores.rounds, 1
        while rounds > step * MOST_POINTS:
            step *= 2
        return range(step, rounds + (number < self.state.length), step)

    def _missing(self, marks: range) -> set[int]:
        return {mark for mark in marks if mark not in self.cache.points}

    def _fill(self, missing: set[int]) -> None:
        state, game, journal = self.state, self.game, self.journal
        past, charted = self._state_before(min(missing)), state.charted
        kept = {point.rounds: point for point in charted.points} if charted else {}
        for event in journal.read(past.length, state.length):
            past.apply(event, journal)
            if (rounds := past.scores.rounds) in missing:
                if charted and event.number < charted.until:
                    point = kept.get(rounds)
                else:
                    game = game.on(past)
                    # What a report builds is then dropped with the game, and not kept with `past`.
                    point = _point(past, game.for_reports(), past.length <= state.erased_at)
                self.cache.points[rounds] = event.number, point
                missing.remove(rounds)
                if not missing:
                    break
        if past.moved_at == state.moved_at:
            self.cache.past.append(past)

    def _state_before(self, rounds: int) -> State:
        with suppress(IndexError):
            past = self.cache.past.pop()
            if past.scores.rounds < rounds:
                return past
        return State(self.state.declared, *opening(self.journal))


def _point(state: State, game: Game, rewritten: bool = False) -> CurvePoint:
    report = game.report(state)
    # Those rounds were played on a graph that is gone, so they count as after a move.
    carried = game.rule.relaxation.carried(state) if rewritten else 0.0
    return CurvePoint(
        rounds=report.rounds,
        mistakes=report.mistakes,
        expected_mistakes=report.expected_mistakes,
        commonest_class_mistakes=report.commonest_class_mistakes,
        regret=report.regret,
        guarantee=report.guarantee + carried,
        eigenvalue_bound=report.eigenvalue_bound,
        calibration_error=state.scores.calibration_error(),
        baselines_regret=report.baselines.regret if report.baselines else None,
        baselines_guarantee=report.baselines.guarantee if report.baselines else None,
    )
