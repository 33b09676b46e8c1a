"""Stacking: an online softmax over the scores of the walks, of PageRank and of the batch models.

It learns only from scores that were given before a label was known, so a member that overfits
gets no weight.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cutwise.arrays import Arrays, Floats, Ints, Mask, nested, part_of
from cutwise.learner import plain
from cutwise.learner.context import Context
from cutwise.learner.features.baseline import BaselineScale
from cutwise.learner.features.live_table import NO_LIVE_ROWS, LiveRows
from cutwise.learner.features.walks.parameters import WALK
from cutwise.learner.models import trees
from cutwise.learner.models.base import ALL_REAL, NO_LIST, Examples, Indices, ListPrior, Scores
from cutwise.learner.models.ensemble import MEMBERS, Ensemble, TrainingSet
from cutwise.learner.models.ridge import Ridge
from cutwise.learner.models.softmax import Gaussian, softmax_each
from cutwise.learner.models.timing import TimingModel
from cutwise.learner.models.walks import WalkModel
from cutwise.learner.parallel import blocks
from cutwise.learner.parameters import ENSEMBLE, STACK, TIMING

_NONE: Ints = np.empty(0, np.int64)
_STORED = Ridge, *trees.STORED
# The features that follow the walks and the ensemble. The first two are there only with a baseline.
_BASELINE, _BASELINE_BIAS, _TIMING, _PAGERANK, _LIST_BIAS = range(-5, 0)


class MemberScores(NamedTuple):
    walks: Sequence[Scores]  # on the whole graph first, and then on each relation
    ensemble: Floats  # [node, member, class]
    timing: Floats | float  # [node, class], or 0
    baseline: Floats | None  # [node] the log ratios of the user's chances, NaN where one is missing


class StackedModel:
    def __init__(self, context: Context, user: Any = None, baseline: str | None = None) -> None:
        """`user` is a scikit-learn classifier to fit beside the others, and `baseline` the
        attribute that may hold the chances of the user's present model."""
        self._context, self._user, self._classes = context, user, context.classes
        self.walks = [WalkModel(each) for each in context.walks]
        graph = context.graph
        self.has_ensemble = bool(graph.attributes or graph.relations) or user is not None
        self.baseline, self._scale = baseline, None
        if (
            baseline
            and baseline in graph.attributes
            and graph.attributes[baseline].kind == "number"
        ):
            self._scale = BaselineScale.of(graph.attributes[baseline].values, self._classes)
        self.list_prior = NO_LIST
        self._weights = self._prior(0)
        self._data = TrainingSet(_NONE, _NONE, False, NO_LIVE_ROWS)
        self._fitted: tuple[Ints, Ensemble | None] = _NONE, None
        self._moment = 0  # of the history at the last refit, or 0 if it takes no part
        self._timing: tuple[Ints, TimingModel | None] = _NONE, None
        self._last_scores: tuple[object, object, Floats, Floats | float] | None = None

    @property
    def is_needed(self) -> bool:
        """False if it would have nothing to combine with the first of its `walks`."""
        return self.has_ensemble or len(self.list_prior.rare) > 0 or self._moment > 0

    @property
    def has_timing(self) -> bool:
        return self._moment > 0

    def wants_timing(self) -> bool:
        """Whether enough labelled nodes have an edge with a time."""
        context = self._context
        if context.label_count() < TIMING.first_fit or not (history := context.history()).length:
            return False
        return bool(np.count_nonzero(history.began(context.known())) >= TIMING.first_fit)

    def choose_members(self) -> None:
        """Settle whether the times take part. Call it before a `fit`, with all labels counted."""
        self._moment = self._context.history().length if self.wants_timing() else 0

    def predict(self, nodes: Indices) -> Scores:
        found = []
        for block in self._blocks(np.array(nodes, np.int64)):
            members = self.members(block)
            found.append(self._scores(members, self.combine(members)))
        return Scores.joined(found)

    def learn(self, nodes: Indices, labels: Indices, pseudo: Mask = ALL_REAL) -> Scores:
        at, truth, found = np.array(nodes, np.int64), np.array(labels, np.int64), []
        for rows in self._blocks(np.arange(len(at))):
            known, flags = self._context.label_count(), pseudo[rows] if len(pseudo) else pseudo
            walks = [walk.learn(at[rows], truth[rows], flags) for walk in self.walks]
            members = self._members(walks, at[rows])
            found.append(self._scores(members, self.combine(members, truth[rows], known)))
        return Scores.joined(found)

    def fit(self, examples: Examples, prior: ListPrior) -> Floats:
        """In stages, each of which doubles the labels. The softmax learns from what the walks and
        the ensemble made of a stage beforehand, so that it compares them on the same labels."""
        (nodes, labels, pseudo), before = examples, self._context.label_count()
        self.list_prior = prior
        self._weights = self._prior(np.isin(labels, prior.rare).sum(), prior)
        for walk in self.walks:
            walk.fit(Examples(_NONE, _NONE, ALL_REAL), prior)
        known = before + np.cumsum(~pseudo)
        ends = [(before + int((~pseudo).sum())) >> halvings for halvings in range(64)]
        found = [np.empty((0, self._classes))]
        for start, stop in pairwise(sorted({0, *known.searchsorted(ends, "right").tolist()})):
            self.refit(thorough=False)
            for rows in self._blocks(np.arange(start, stop)):
                steps = int(known[rows[0]]) - 1
                found.append(self.combine(self.members(nodes[rows]), labels[rows], steps))
            for walk in self.walks:
                walk.learn(nodes[start:stop], labels[start:stop], pseudo[start:stop])
        return np.concatenate(found)

    def refit(self, thorough: bool) -> None:
        """The fit itself waits until a score is asked for."""
        if self.has_ensemble or self.has_timing:
            context = self._context
            nodes = np.union1d(context.known(), self.list_prior.negatives)
            labels = context.labels[nodes].astype(np.int64)
            labels[labels < 0] = self.list_prior.usual
            new = nodes[nodes >= len(context.graph)]
            live = context.table.live_rows(new) if self.has_ensemble else NO_LIVE_ROWS
            self._moment = self._moment and context.history().length
            self._data = TrainingSet(nodes, labels, thorough, live)

    def state(self) -> Arrays:
        data = self._data._asdict()
        return nested(
            **{f"walk{i}": walk.state() for i, walk in enumerate(self.walks)},
            weights={name: values.copy() for name, values in self._weights._asdict().items()},
            list=self.list_prior._asdict(),
            live=data.pop("live")._asdict(),
            data=data,
            timing={"moment": np.array(self._moment)},
        )

    def load(self, state: Arrays) -> None:
        for i, walk in enumerate(self.walks):
            walk.load(part_of(state, f"walk{i}"))
        for name, values in self._weights._asdict().items():
            values[:] = state[f"weights.{name}"]
        self.list_prior = ListPrior(**part_of(state, "list"))
        self._data = TrainingSet(**part_of(state, "data"), live=LiveRows(**part_of(state, "live")))
        self._moment = int(state["timing.moment"])

    def fit_models(self) -> None:
        """Make the batch models now, and not when a score is first asked for."""
        self.ensemble()
        self._timing_scores(_NONE)

    def models(self, nodes: Ints) -> bytes:
        """The batch models for `adopt`, if they are plain arrays and fitted to this very array."""
        made = self._fitted, self._timing
        with suppress(TypeError):
            if any(fitted_to is nodes for fitted_to, _ in made):
                parts = [x.stored() if x and fitted_to is nodes else None for fitted_to, x in made]
                return plain.dumps(parts, _STORED)
        return b""

    def adopt(self, models: bytes) -> None:
        """After a `load`, take the batch models that would otherwise be fitted again."""
        ensemble, timing = plain.loads(models, _STORED) if models else (None, None)
        data, context = self._data, self._context
        if ensemble:
            self._fitted = data.nodes, Ensemble.restored(ensemble, context.table.table, data)
        if timing:
            self._timing = data.nodes, TimingModel.restored(timing, context.history())

    def members(self, nodes: Ints) -> MemberScores:
        return self._members([walk.predict(nodes) for walk in self.walks], nodes)

    def combine(self, members: MemberScores, labels: Ints = _NONE, steps: int = 0) -> Floats:
        """The probabilities. With `labels`, each row then takes a step, after `steps` earlier."""
        walks, ensemble, timing, baseline = members
        features = np.zeros((len(ensemble), len(self._weights.mean), self._classes))
        for i, each in enumerate(walks):
            features[:, i] = np.log(each.probabilities)
        features[:, len(walks) : len(walks) + len(MEMBERS)], features[:, _TIMING] = ensemble, timing
        if baseline is not None:
            features[:, _BASELINE, 1] = np.nan_to_num(baseline)
            features[:, _BASELINE_BIAS, 1] = ~np.isnan(baseline)
        if len(rare := self.list_prior.rare):
            # PageRank over what it would be if the walks had mixed.
            lift = walks[0].pagerank[:, rare] * (2 * self._context.graph.edges + 1)
            lift *= 1 - WALK.near_passes
            features[:, _PAGERANK, rare] = np.sign(lift) * np.log1p(np.abs(lift) / STACK.lift_floor)
            features[:, _LIST_BIAS, rare] = 1.0
        return softmax_each(self._weights, features, labels, steps)

    def ensemble(self) -> Ensemble | None:
        """As fitted to the labels of the last `refit`, or None if those were too few."""
        data = self._data
        if self.has_ensemble and self._fitted[0] is not data.nodes:
            fitted = None
            if len(data.nodes) >= ENSEMBLE.first_fit and np.ptp(data.labels) > 0:
                fitted = Ensemble(self._context.table.table, self._classes, data, self._user)
            self._fitted = data.nodes, fitted
        return self._fitted[1]

    def _prior(self, listed: int, prior: ListPrior = NO_LIST) -> Gaussian:
        """Of the weights of the walks, the batch models, PageRank and a bias for a list."""
        learned = [STACK.walk, *[STACK.relation] * (len(self.walks) - 1), *MEMBERS.values()]
        weight, odds = prior.pagerank_weight, np.log((listed + 1) / (len(prior.negatives) + 1))
        pagerank = np.multiply(STACK.pagerank, [weight, 1 - weight])
        bias = weight * (odds + STACK.list_bias[0]), STACK.list_bias[1]
        given = (STACK.baseline, STACK.baseline_bias) if self._scale else ()
        timing = np.multiply(STACK.timing, 1 - weight)
        rows = np.array(learned) * (1 - weight), *given, timing, pagerank, bias
        return Gaussian.prior(*np.vstack(rows).T)

    def _blocks(self, nodes: Ints) -> Iterator[Ints]:
        return blocks(nodes, max(16 * self._classes, 128))

    def _members(self, walks: Sequence[Scores], nodes: Ints) -> MemberScores:
        """The last batch scores are kept, since a round asks for them again to learn its label."""
        key, last = (self._context.table.version, self._moment, nodes.tobytes()), self._last_scores
        if last is None or last[0] is not self._data or last[1] != key:
            scores = self._ensemble_scores(nodes), self._timing_scores(nodes)
            self._last_scores = last = self._data, key, *scores
        return MemberScores(walks, last[2], last[3], self._baseline_scores(nodes))

    def _baseline_scores(self, nodes: Ints) -> Floats | None:
        if not (self.baseline and self._scale):
            return None
        return self._scale.log_ratios(self._context.numbers(self.baseline, nodes))

    def _ensemble_scores(self, nodes: Ints) -> Floats:
        if ensemble := self.ensemble():
            return ensemble.scores(nodes, self._context.table.live_rows(nodes))
        return np.zeros((len(nodes), len(MEMBERS), self._classes))

    def _timing_scores(self, nodes: Ints) -> Floats | float:
        if not self.has_timing:
            return 0.0
        data, history, (fitted_to, model) = self._data, self._context.history(), self._timing
        if model is None or fitted_to is not data.nodes:
            model = TimingModel(history, self._moment, data, self._classes)
            self._timing = data.nodes, model
        return model.scores(nodes)

    def _scores(self, members: MemberScores, probabilities: Floats) -> Scores:
        """A model on the attributes alone has one more vote, which is all 0 before a fit."""
        _, votes, pagerank = members.walks[0]
        if self._context.graph.attributes:
            vote = np.zeros((len(votes), 1, self._classes))
            if ensemble := self.ensemble():
                vote[np.arange(len(vote)), 0, ensemble.by_own_attributes(members.ensemble)] = 1.0
            votes = np.concatenate([votes, vote], axis=1)
        return Scores(probabilities, votes, pagerank)
