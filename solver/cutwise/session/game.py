"""A session's rule and solvers on one graph, and the regret report that follows from them."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from cutwise.bounds import eigenvalue_bound, rademacher, report_tolerance
from cutwise.graph import Graph
from cutwise.live import GraphSnapshot, LiveGraph
from cutwise.log.events import GraphSet
from cutwise.log.standings import OTHER_BASELINES
from cutwise.log.state import State
from cutwise.programs import Programs, SolverName
from cutwise.rules import baselines
from cutwise.rules.base import Relaxation, Rule
from cutwise.rules.draws import unsigned
from cutwise.rules.experts import ExponentialWeights
from cutwise.rules.playout import PLAYOUT_SCALE, Playouts, half_labels
from cutwise.session.baseline import LiveAnswers
from cutwise.session.costs import LiveCosts
from cutwise.session.promise import TYPICAL_SHARE, promise
from cutwise.session.results import BaselineReport, RegretReport
from cutwise.session.settings import Settings

ProgramsFactory: TypeAlias = Callable[[Graph, float, SolverName, float], Programs]


class _Solvers:
    """The programs on a graph as it is now, which is built only when one is to be solved."""

    def __init__(
        self, graph: LiveGraph, requested: Settings, setup: GraphSet, factory: ProgramsFactory
    ) -> None:
        self._graph, self._requested, self._setup, self._factory = graph, requested, setup, factory
        self._made: tuple[tuple[int, ...], Programs, Programs] | None = None

    def budget_and_solver(self) -> tuple[float, SolverName]:
        if not self._graph.reshaped:
            return self._setup.K, self._setup.solver
        return self._requested.budget_and_solver(self._graph.bare())

    def for_reports(self) -> Programs:
        return self._both()[0]

    def for_rounds(self) -> Programs:
        return self._both()[1]

    def _both(self) -> tuple[Programs, Programs]:
        live, asked = self._graph, self._requested
        if not self._made or self._made[0] != live.version[:2]:
            graph = live.bare() if live.reshaped else live.stored
            K, solver = self.budget_and_solver()
            # `auto` lets each solver back up the other, but the published rule has CVXPY alone.
            reporting = rounds = self._factory(graph, K, asked.solver, asked.tolerance)
            if asked.rule == "paper" and asked.solver == "auto":
                rounds = self._factory(graph, K, solver, asked.tolerance)
            self._made = live.version[:2], reporting, rounds
        return self._made[1:]


class Game:
    """Its answers depend only on the settings, the graph and the state that it is given."""

    def __init__(
        self,
        settings: Settings,
        setup: GraphSet,
        graph: Graph | LiveGraph,
        programs: ProgramsFactory,
    ) -> None:
        self.setup, self.graph = setup, LiveGraph.of(graph)
        self.reshaped, self._base = self.graph.reshaped, self.graph.base
        self._requested, self._programs, self.seed = settings, programs, settings.seed
        self.settings = settings.resolved(setup)
        if self.reshaped and settings.solve == "auto" and settings.rule != "paper":
            self.settings = replace(self.settings, solve="when-needed")
        self.answers = LiveAnswers(
            self.graph, settings.baseline, settings.classes, setup.added_classes
        )
        costs = settings.costs
        self.costs = LiveCosts(self.graph, costs, self.settings.classes) if costs else None
        self._solvers = _Solvers(self.graph, settings, setup, programs)
        scale = PLAYOUT_SCALE["paper" if settings.rule == "paper" else "minimax"]
        self.playouts = Playouts(self._solvers.for_rounds, scale, settings.seed)

        laplacian = self.settings.comparator == "laplacian"
        relaxation: Relaxation = self.playouts if laplacian else ExponentialWeights()
        self.rule = Rule(relaxation)
        guarded = settings.rule == "guarded"
        self.always_solves = laplacian and (not guarded or self.settings.solve == "always")
        if guarded:
            self.rule = baselines.BaselineGuard(relaxation, self.always_solves, self.answers)
        # The latest, by the count of changes. The games `for_reports` share it.
        self._comparator_losses: dict[int, float] = {}
        self._snapshot: GraphSnapshot | None = None  # which keeps what reports have built of it

    def on(self, state: State) -> "Game":
        """Itself, or another if the state has another graph or setup."""
        graph = state.graph
        same = graph is self.graph and graph.base is self._base and graph.reshaped == self.reshaped
        if same and state.setup == self.setup:
            return self
        return Game(self._requested, state.setup, graph, self._programs)

    def for_reports(self, programs: ProgramsFactory | None = None) -> "Game":
        """One for another thread, on the nodes and edges as they are now."""
        if not self._snapshot or self._snapshot.version[:2] != self.graph.version[:2]:
            self._snapshot = GraphSnapshot(self.graph)
        game = Game(self._requested, self.setup, self._snapshot, programs or self._programs)
        game._comparator_losses = self._comparator_losses
        return game

    def current_settings(self) -> Settings:
        """The settings, with K and the solver resolved on the graph as it is now."""
        K, solver = self._solvers.budget_and_solver()
        return replace(self.settings, K=K, solver=solver)

    def report(self, state: State, draws: int = 0) -> RegretReport:
        scores, settings = state.scores, self.settings
        rounds = scores.rounds
        bound = estimate = None
        if settings.comparator == "laplacian":
            programs = self._solvers.for_reports()
            bound = eigenvalue_bound(programs.graph, programs.K)
            if draws:
                estimate = rademacher(programs, draws, unsigned(settings.seed))
        # Taking a round back can leave -1e-16.
        expected = max(0.0, scores.expected_mistakes)
        comparator_loss = max(0.0, self._comparator_loss(state))
        slack = self.rule.slack(state)
        guarantee = self.rule.relaxation.start(state) + self.rule.allowance(state) + slack
        if settings.comparator == "experts":
            # One run can meet this guarantee exactly, so the sums' rounding must not tip it.
            guarantee += 4 * sys.float_info.epsilon * state.changes * len(state.graph)
        share = rounds / (rounds + len(state.pending) + scores.unanswered or 1)
        says_more = guarantee + comparator_loss < scores.commonest_mistakes
        report = RegretReport(
            rounds=rounds,
            labels=sum(state.class_counts),
            pending=len(state.pending),
            scored_share=share,
            mistakes=scores.mistakes,
            cost=max(0.0, scores.cost) if self.costs else None,
            expected_mistakes=expected,
            comparator=settings.comparator,
            comparator_loss=comparator_loss,
            regret=expected - comparator_loss,
            eigenvalue_bound=bound.value if bound else None,
            eigenvalue_bound_per_round=bound.value / rounds if bound and rounds else None,
            eigenvalue_method=bound.method if bound else None,
            rademacher=estimate,
            guarantee=guarantee,
            slack=slack,
            loans=state.ledger.loans,
            informative=says_more and share >= TYPICAL_SHARE,
            commonest_class_mistakes=scores.commonest_mistakes,
            solves=scores.solves,
            baselines=self._against_baselines(state, share) if settings.rule == "guarded" else None,
            promise="",
        )
        return replace(report, promise=promise(report))

    def _against_baselines(self, state: State, share: float) -> BaselineReport:
        books, (attributes, model, learner) = state.scores.standings, OTHER_BASELINES
        names = (*state.setup.experts, *OTHER_BASELINES)
        losses = {name: max(0.0, loss) for name, loss in zip(names, books.losses, strict=True)}
        # A baseline that never had an answer has just the learner's losses, so it is left out.
        if not books.with_attributes:
            del losses[attributes]
        if not books.with_model:
            del losses[model]
        best = min((name for name in losses if name != learner), key=losses.__getitem__)
        expected, slack = max(0.0, books.expected_cost), baselines.overdraft(books)
        guarantee, least = baselines.bound(books) + slack, min(losses.values())
        ours, _, theirs = books.log_losses if books.with_chances else (None,) * 3
        return BaselineReport(
            rounds=books.rounds,
            expected_mistakes=max(0.0, books.expected_mistakes),
            expected_cost=expected if self.costs else None,
            losses=losses,
            best=best,
            regret=expected - losses[best],
            guarantee=guarantee,
            slack=slack,
            informative=share >= TYPICAL_SHARE and guarantee + least < books.commonest_cost,
            log_loss=ours,
            baseline_log_loss=theirs,
        )

    def _comparator_loss(self, state: State) -> float:
        if self.settings.comparator == "experts":
            return min(state.scores.expert_losses)
        if (loss := self._comparator_losses.get(state.changes)) is None:
            gap = report_tolerance(len(state.graph), self.settings.tolerance)
            # The upper end understates the comparator's loss, so the regret is rounded up.
            best = self._solvers.for_reports().solve(half_labels(state), gap).upper
            loss = sum(state.class_counts) / 2 - float(best)
            self._comparator_losses.clear()
            self._comparator_losses[state.changes] = loss
        return loss
