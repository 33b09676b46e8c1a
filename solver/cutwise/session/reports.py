"""The regret report, now and at evenly spaced rounds of a session's past."""

from typing import NamedTuple, TypeAlias

from cutwise.log.events import CurvePoint
from cutwise.log.journal import Journal, opening
from cutwise.log.state import State
from cutwise.session.game import Game
from cutwise.session.results import Curve, RegretReport
from cutwise.values import as_count

MOST_POINTS = 50

# By a number of rounds: the event with which it was first reached, and the report as it then stood.
Points: TypeAlias = dict[int, tuple[int, CurvePoint | None]]


class Reports(NamedTuple):
    """Only an erasure can change the `points`, so a session keeps them. Their spacing is a power of
    two, so that a longer curve reuses earlier ones."""

    state: State
    game: Game
    journal: Journal
    points: Points

    @property
    def reads_log(self) -> bool:
        """Whether `curve` would."""
        return any(mark not in self.points for mark in self._marks(self.state.length))

    def regret(self, draws: int = 0) -> RegretReport:
        return self.game.report(self.state, as_count(draws, "`draws`"))

    def curve(self) -> Curve:
        state = self.state
        points = self.before(state.length)
        if state.scores.rounds:
            points.append(self._point(state))
        return Curve(points, state.scores.calibration())

    def before(self, number: int) -> list[CurvePoint]:
        """The points that were reached before the event `number`, without the current one."""
        marks = self._marks(number)
        self._fill({mark for mark in marks if mark not in self.points})
        return [point for at, point in map(self.points.__getitem__, marks) if point and at < number]

    def _marks(self, number: int) -> range:
        rounds, step = self.state.scores.rounds, 1
        while rounds > step * MOST_POINTS:
            step *= 2
        return range(step, rounds + (number < self.state.length), step)

    def _fill(self, missing: set[int]) -> None:
        if not missing:
            return
        state, journal = self.state, self.journal
        past, charted = State(state.declared, *opening(journal)), state.charted
        kept = {point.rounds: point for point in charted.points} if charted else {}
        for event in journal.read(past.length, state.length):
            past.apply(event, journal)
            if (rounds := past.scores.rounds) in missing:
                if charted and event.number < charted.until:
                    point = kept.get(rounds)
                else:
                    point = self._point(past, past.length <= state.erased_at)
                self.points[rounds] = event.number, point
                missing.remove(rounds)
                if not missing:
                    return

    def _point(self, state: State, rewritten: bool = False) -> CurvePoint:
        game = self.game.on(state)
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
