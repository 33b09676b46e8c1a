"""What a backtest found: how well each source of scores ranked and counted one class."""

from dataclasses import asdict, dataclass, field, fields
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.replay.comparisons import COMPARISON_TITLES
from cutwise.replay.measures import CurvePoint, precision_recall_curve, ranked
from cutwise.session import Settings
from cutwise.session.costs import cheapest
from cutwise.session.score_files import write_chances
from cutwise.values import as_datetime, counted, shown

_PERIODS = 10
_MEMBERS_PER_PERIOD = 20  # on average; with fewer, a period's average precision is mostly noise


@dataclass(frozen=True)
class Period:
    """Some judged `rows` in a row. `start` and `end` are ISO dates in UTC, or plain numbers."""

    start: str | float
    end: str | float
    rows: int
    average_precision: float | None
    expected: float
    found: int


@dataclass(frozen=True)
class Figures:
    """Of the `scored` rows, the figures count the `judged` ones, whose class is known.

    `expected` sums their chances of being members, and `found` counts the members. A figure that
    needs a class of which there is no row is None. `cost` is that of the wrong answers, and None
    without `costs`.
    """

    scored: int
    judged: int
    average_precision: float | None
    roc_auc: float | None
    precision_top_1_percent: float | None
    expected: float
    found: int
    cost: float | None
    seconds: float
    periods: list[Period] = field(repr=False)
    curve: list[CurvePoint] = field(repr=False)


@dataclass(frozen=True)
class GroundTruth:
    """The places of the judged `rows` among the scored ones, with their classes, times and
    `costs` [row, class]."""

    rows: Ints
    members: Ints
    times: Floats
    dated: bool
    costs: Floats | None

    def figures(self, scores: Floats, seconds: float, answers: Ints | None = None) -> Figures:
        """The `answers` are by default those with the least expected cost."""
        chances, found = scores[self.rows], int(self.members.sum())
        ranking = ranked(chances, self.members)
        count = min(max(found // _MEMBERS_PER_PERIOD, 1), _PERIODS)
        ends = np.linspace(0, len(chances), count + 1).astype(int).tolist()
        return Figures(
            scored=len(scores),
            judged=len(chances),
            average_precision=ranking.average_precision,
            roc_auc=ranking.roc_auc,
            precision_top_1_percent=ranking.precision_top_1_percent,
            expected=float(chances.sum()),
            found=found,
            cost=self.cost(self._cheapest(chances) if answers is None else answers[self.rows]),
            seconds=seconds,
            periods=[self._period(chances, slice(*each)) for each in pairwise(ends)],
            curve=precision_recall_curve(chances, self.members),
        )

    def cost(self, answers: Ints | int) -> float | None:
        if self.costs is None:
            return None
        wrong = np.flatnonzero(self.members != answers)
        return float(self.costs[wrong, self.members[wrong]].sum())

    def _cheapest(self, chances: Floats) -> Ints:
        return cheapest(np.column_stack([1 - chances, chances]), self.costs)

    def _period(self, chances: Floats, rows: slice) -> Period:
        chances, members = chances[rows], self.members[rows]
        start, end = (
            as_datetime(time).isoformat(timespec="seconds") if self.dated else time
            for time in self.times[rows][[0, -1]].tolist()
        )
        average = ranked(chances, members).average_precision
        return Period(start, end, len(chances), average, float(chances.sum()), int(members.sum()))


@dataclass(frozen=True)
class Backtest(Figures):
    """The session's figures for the class `positive`, and those of each comparison.

    Attributes:
        history: the number of rows before the scored ones.
        cost_of_misses: what it would have cost never to name `positive`, if there are `costs`.
        giveaways: from each column that tells a class all but perfectly to those classes.
        findings: sentences on what makes the figures less than they seem.
        notes: what the reader had to say about the table.
        columns: the names of the table's columns.
        scores: an Arrow table with `node` and the `p_` columns of the scored rows, by time.
    """

    positive: str
    history: int
    cost_of_misses: float | None
    compared: dict[str, Figures]
    giveaways: dict[str, list[str]]
    findings: list[str]
    notes: tuple[str, ...]
    settings: Settings = field(repr=False)
    columns: tuple[str, ...] = field(repr=False)
    scores: Any = field(repr=False, compare=False)

    @property
    def titled(self) -> dict[str, Figures]:
        """Ours and then the comparisons, each under its name for people."""
        others = {COMPARISON_TITLES[name]: each for name, each in self.compared.items()}
        return {"Cutwise": self, **others}

    @property
    def conclusion(self) -> str:
        rows, positive = counted(self.judged, "row"), shown(self.positive)
        if self.average_precision is None:
            return f"None of the {rows} is {positive}, so there is no ranking to measure."
        others = [
            f"{each.average_precision:.3f} for {COMPARISON_TITLES[name].lower()}"
            for name, each in self.compared.items()
        ]
        costs = ""
        if self.cost is not None:
            costs = (
                f" Its mistakes cost {self.cost:,.0f}, against {self.cost_of_misses:,.0f} if no "
                f"row were called {positive}."
            )
        return (
            f"On {rows}, the average precision for {positive} is {self.average_precision:.3f}, "
            f"against {', '.join(others)} and {self.found / self.judged:.3f} by chance. "
            f"Cutwise expected {self.expected:,.0f} of that class, and there were {self.found:,}."
            f"{costs}"
        )

    def as_dict(self) -> dict[str, Any]:
        """All but `scores`, as JSON holds it."""
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        del plain["scores"]
        return plain | {
            "periods": list(map(asdict, self.periods)),
            "curve": list(map(asdict, self.curve)),
            "compared": {name: asdict(each) for name, each in self.compared.items()},
            "settings": self.settings.stored(),
            "conclusion": self.conclusion,
        }

    def write_scores(self, path: str | PathLike[str]) -> None:
        """Write `scores` as CSV, or as Parquet to a `.parquet` file."""
        write_chances(path, self.scores)
