"""Plays the shipped rules on the six-node graph over every playout, with no sampling."""

import copy
import itertools
from functools import cache
from types import SimpleNamespace

import numpy as np

from cutwise import Programs
from cutwise.log.state import NONE, State
from cutwise.session import decide
from cutwise.session.game import Game
from cutwise.session.settings import Settings
from tests.support import SIX_K, six

GRAPH = six()
LABELLINGS = list(itertools.product((0, 1), repeat=6))
RADEMACHER = 4.066236
LEAD_STEP = 0.05
_SUMS = [("scores", "expected_mistakes")] + [
    ("ledger", name) for name in ("credits", "losses", "loans", "slack")
]
_PROGRAMS = Programs(GRAPH, SIX_K, solver="cvxpy", tolerance=1e-5)


@cache
def solved(x):
    return _PROGRAMS.solve(np.array(x))


class Remembered:
    """There are few different programs on six nodes, so each is solved once."""

    graph, K, tolerance = GRAPH, SIX_K, 1e-5

    def solve(self, x, tolerance=None):
        return solved(tuple(x.tolist()))

    def pair(self, x, node):
        x = x.tolist()
        return [solved((*x[: int(node)], half, *x[int(node) + 1 :])) for half in (0.5, -0.5)]


@cache
def believing(label):
    """A learner that is sure of `label`, as are all the experts."""
    probabilities = [0.9, 0.1] if label == 0 else [0.1, 0.9]
    return lambda node: (probabilities, [[1.0 - label, float(label)]] * 4, None)


class Table:
    """A distribution over a session's states is a list of (chance, state)."""

    def __init__(self, **settings):
        self.settings = Settings.of(K=SIX_K, seed=0, **settings)
        setup = self.settings.on(GRAPH, 0, 0.0)
        self.game = Game(self.settings, setup, GRAPH, lambda *_: Remembered())
        self.start = [(1.0, State(self.settings.classes, setup, GRAPH))]
        self._shipped = copy.copy(self.game.playouts)
        self._outcomes = {}
        self.game.playouts.pair = lambda state, node: self._draw(self.pairs(state, node))
        self.game.playouts.audit = lambda state: self._draw(self.audits(state))

    def pairs(self, state, node):
        free = [label == NONE and i != node for i, label in enumerate(state.labels)]
        key = (bytes(state.labels), node)
        return self._over_playouts(key, free, lambda: self._shipped.pair(state, node))

    def audits(self, state):
        free = (np.asarray(state.labels) == NONE) | np.asarray(state.uncredited, bool)
        key = (bytes(state.labels), bytes(state.uncredited))
        return self._over_playouts(key, free, lambda: self._shipped.audit(state))

    def _over_playouts(self, key, free, function):
        """(chance, result) for the different results of `function` over all playouts."""
        if key not in self._outcomes:
            found = {}
            for signs in itertools.product(*((-1, 1) if each else (1,) for each in free)):
                playout = self._shipped._scale * np.array(signs)
                self._shipped._playout = lambda *_, playout=playout: playout
                result = function()
                value = round(getattr(result, "q", result) or 0, 5)
                found.setdefault(value, [0.0, result])[0] += 2.0 ** -sum(free)
            self._outcomes[key] = list(found.values())
        return self._outcomes[key]

    def _draw(self, options):
        if len(options) == 1:
            return options[0][1]
        if not self._script:
            raise _NeedsDraw(options)
        return self._script.pop(0)

    def _every_draw(self, function):
        scripts = [(1.0, [])]
        while scripts:
            chance, script = scripts.pop()
            self._script = list(script)
            try:
                yield chance, function()
            except _NeedsDraw as need:
                scripts += [(chance * more, [*script, result]) for more, result in need.options]

    def predict(self, states, node, believed=0):
        learner = believing(believed)

        def events(state):
            return self._every_draw(
                lambda: decide.predictions(
                    state, self.game, map(learner, [node]), "sure", [node], False, 0.0
                )[0]
            )

        return [
            (chance * more, _after(state, event))
            for chance, state in states
            for more, event in events(state)
        ]

    def reveal(self, states, node, label):
        def labelled(state):
            given = [GRAPH.nodes[node]], [label], state.pending
            return _after(state, decide.new_labels(state, self.game, *given, state.length, 0.0)[0])

        after = [(chance, labelled(state)) for chance, state in states]
        return _merged(after, self.settings.rule == "guarded")

    def play(self, states, node, label):
        """One round, with a learner that is wrong."""
        return self.reveal(self.predict(states, node, 1 - label), node, label)

    def correct(self, states, node, label):
        def corrected(state):
            log = SimpleNamespace(read=lambda at, _: [state.log[at]])
            return _after(state, decide.correction(state, log, node, label, state.length, 0.0))

        return [(chance, corrected(state)) for chance, state in states]

    def mean_report(self, states):
        """The mean regret, and the mean guarantee with the exact start in place of its bound."""
        regret = guarantee = 0.0
        for chance, state in states:
            self.game._comparator_losses.clear()
            report = self.game.report(state)
            room = (report.eigenvalue_bound - RADEMACHER) * self.game.playouts._scale
            regret += chance * report.regret
            guarantee += chance * (report.guarantee - room)
        return regret, guarantee

    def all_labellings(self, states=None, labels=()):
        """The final states of each labelling, with the nodes played in order."""
        states = states or self.start
        if len(labels) == 6:
            yield labels, states
            return
        for label in (0, 1):
            yield from self.all_labellings(self.play(states, len(labels), label), (*labels, label))


class _NeedsDraw(Exception):
    def __init__(self, options):
        self.options = options


def _essence(event):
    q = event.programs.q if event.programs else -1
    return round(event.strategy[1], 5), round(q, 5)


def _after(state, event):
    """A copy with the event applied. Copies share the calibration bins, which no test reads."""
    state = copy.copy(state)
    for name in ("labels", "answered", "drawn", "uncredited", "class_counts"):
        setattr(state, name, getattr(state, name)[:])
    state._components = None
    state.ledger, state.scores = copy.copy(state.ledger), copy.copy(state.scores)
    state.scores.standings = copy.copy(state.scores.standings)
    state.pending, state.pending_since = dict(state.pending), dict(state.pending_since)
    state.log = {**getattr(state, "log", {}), event.number: event}
    state.apply(event, None)
    return state


def _merged(states, guarded):
    """States that differ only in the lead, by under LEAD_STEP, become one that holds their means.

    Only the guard reads the lead. Every sum keeps its mean, so a biased credit or an overspent
    room shows in full, while thousands of states become dozens.
    """
    groups = {}
    for chance, state in states:
        pending = tuple(_essence(made) for made in state.pending.values())
        # A correction scores a round again, so the first round's strategy is kept apart.
        first = round(state.log[1].strategy[1], 5) if hasattr(state.log[1], "strategy") else None
        lead = round(state.ledger.lead / LEAD_STEP) if guarded else 0
        key = lead, round(state.ledger.loans, 1), bytes(state.uncredited), pending, first
        groups.setdefault(key, []).append((chance, state))
    merged = []
    for group in groups.values():
        total, kept = sum(chance for chance, _ in group), group[0][1]
        for book, name in _SUMS:
            mean = sum(c * getattr(getattr(state, book), name) for c, state in group) / total
            setattr(getattr(kept, book), name, mean)
        merged.append((total, kept))
    return merged
