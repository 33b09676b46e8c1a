"""Write-behind for rounds in single calls: a prediction, its label, the next prediction, and so on.

While no guard can step in, the answer is the learner's. So the events and the books can wait until
something else takes a turn, and be made as one run. This needs a journal that nobody else can
read, and that would be lost with the process anyway.
"""

from typing import Self

import numpy as np

from cutwise.arrays import Floats
from cutwise.learner import Source
from cutwise.log.state import NONE
from cutwise.rules.guard import cheapest
from cutwise.session import advice, decide, rounds, runs
from cutwise.session.core import Core
from cutwise.session.results import Outcome, Prediction
from cutwise.session.rows import Rows
from cutwise.values import Name


class Streak:
    """Rounds that the learner has played, and the log lacks.

    `predict` and `reveal` need the core's lock, and give None for a call that must take a turn.
    """

    def __init__(self, first: int, spare: float) -> None:
        self._first, self._spare = first, spare  # its first event's number, and mistakes to spare
        self._nodes: dict[str, int] = {}
        self._said: list[tuple[Floats, Floats, float]] = []  # probabilities, votes and the time
        self._given: list[tuple[int, float]] = []  # the label and the time
        self._reached = set[int]()  # the components that get their first label here
        self._awaited: tuple[int, int, str] | None = None  # a node, its prediction and the answer

    @classmethod
    def after(cls, core: Core, node: str) -> Self | None:
        """A new one, if the log ends with a whole round on this node. Another may well follow."""
        state = core.state
        is_round = state.answered[state.graph.index(node)] == state.length - 2
        if not is_round or state.setup.experts != core.learner.EXPERTS:
            return None
        spare = runs.spare_mistakes(state, core.game)
        return cls(state.length, spare) if spare >= 0 else None

    @property
    def played(self) -> int:
        return len(self._given)

    def predict(self, core: Core, node: Name) -> Prediction | None:
        state, played = core.state, len(self._given)
        if core.dirty or self._awaited or self._spare < 0 or played == advice.BLOCK:
            return None
        name = state.graph.name(index := state.graph.index(node))
        if state.labels[index] != NONE or name in self._nodes or not state.is_untouched(name):
            return None
        if (now := self._now(core)) is None:
            return None
        core.dirty = True
        probabilities, votes = core.learner.assess([index])
        classes, chances = state.classes, probabilities.tolist()[0]
        strategy = dict.fromkeys(classes, 0.0)
        strategy[answer := classes[cheapest(chances, None)]] = 1.0
        q = strategy[classes[1]] if len(classes) == 2 else None
        if not (evidence := state.components.has_label(index)):
            evidence = (root := state.components.root(index)) in self._reached
            self._reached.add(root)
        number, calibrated = self._first + 2 * played, core.learner.calibrated
        self._nodes[name], self._awaited = index, (index, number, answer)
        self._said.append((probabilities, votes, now))
        core.dirty = False
        beliefs = dict(zip(classes, chances, strict=True))
        return Prediction(
            number, name, answer, strategy, q, beliefs, evidence, False, None, calibrated
        )

    def reveal(self, core: Core, node: Name, label: Name, prediction: int | None) -> Outcome | None:
        if core.dirty or not self._awaited:
            return None
        state, (index, number, answer) = core.state, self._awaited
        is_its_own = prediction is None or (type(prediction) is int and prediction == number)
        if state.graph.index(node) != index or not is_its_own:
            return None
        given = decide.class_number(state, label)
        if (now := self._now(core)) is None:
            return None
        core.dirty, correct = True, state.classes[given] == answer
        core.learner.learn(index, given, Source.ROUND)
        self._given.append((given, now))
        self._awaited, self._spare, core.dirty = None, self._spare - (not correct), False
        return Outcome(state.graph.name(index), state.classes[given], True, correct, True)

    def enter(self, core: Core) -> None:
        state, names, nodes = core.state, list(self._nodes), list(self._nodes.values())
        if (start := (state.length - self._first) // 2) < (stop := len(self._given)):
            probabilities, votes, asked = zip(*self._said[:stop], strict=True)
            labels, told = zip(*self._given, strict=True)
            rows = Rows(names[:stop], np.array(nodes[:stop]), np.array(labels))
            said = np.concatenate(probabilities), np.concatenate(votes), np.array([asked, told]).T
            rounds.enter(core, runs.Advised(rows, *said).between(start, stop), None)
        if len(self._said) > stop and state.length == self._first + 2 * stop:
            core.commit(rounds.advised(core, nodes[stop], *self._said[stop]))

    def _now(self, core: Core) -> float | None:
        """None if the user's clock has looked at the session, which ends the streak."""
        now = core.clock()
        return now if core.unwritten is self else None
