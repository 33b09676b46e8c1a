"""The learner's parameters, but for the walks'. They are the same for every graph.

A change to any of them changes the answers, and so needs another `Learner.VERSION`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class TableParameters:
    """How attributes become columns."""

    few_values: int = 32  # a category with no more gets a column for each
    most_words: int = 100_000
    components: int = 256  # principal components of all text, tags and vectors together
    component_cells: int = 1 << 26  # fewer are taken where nodes times components would pass this
    component_rows: int = 50_000  # an even sample, from which they are taken
    leading_components: int = 16  # of each attribute, which the trees see
    furthest_component: float = 100.0  # deviations, for a later node
    averaged_columns: int = 64  # plain columns whose means over the neighbours are taken
    relation_columns: int = 128  # columns of such means, for all relations together
    interacting_columns: int = 16  # plain columns that are multiplied by the labels behind them
    interactions: int = 34  # the most of those products
    relation_walks: int = 8  # kinds of edges come before directions, and the largest first

    # The table is made anew when a share of the edges or of the nodes' attributes has changed, or
    # a smaller share of the edges in one step, but never for a few changes.
    changed_share: float = 0.2
    changed_at_once: float = 0.04
    few_changes: int = 200
    # Under a window the labels stay while their edges go, and relearning takes time for each label.
    # So it also waits for this many rows of changes for each. An edge that expires makes three.
    rows_per_label: int = 10


@dataclass(frozen=True)
class EnsembleParameters:
    """The batch models on those columns."""

    first_fit: int = 10  # labels
    most_rows: int = 20_000
    leading_classes: int = 12  # the commonest; the trees take all others for one
    least_deviation: float = 0.25  # of a column's among all nodes, in the narrow ridge
    furthest_score: float = 1.5  # of a ridge, which estimates a difference of two chances
    chance_floor: float = 0.05  # under a log, so that no model can rule a class out

    trees_from: int = 60  # rows
    boosted_from: int = 1_000  # rows
    boosting_rounds: int = 80
    boosting_length: float = 8.0  # the rate is this over the rounds
    forest: int = 50  # trees
    forest_rows: int = 5_000  # that each is grown on
    thorough: int = 3  # times as many trees, after a batch
    own_trees_below: int = 5_000  # rows, with two classes: trees on a node's own attributes alone
    own_trees: int = 30
    own_boosting_length: float = 6.0


@dataclass(frozen=True)
class TimingParameters:
    """The trees on when a node's edges came."""

    first_fit: int = 200  # labelled nodes that have an edge with a time
    most_nodes: int = 5_000
    ages: int = 3  # at which each is learned
    trees: int = 30
    boosting_length: float = 3.6  # the trees times the learning rate
    leaves: int = 8
    leaf_nodes: int = 10  # at least. A node's rows are alike, so they count as one.


@dataclass(frozen=True)
class StackParameters:
    """Each pair is the mean and the deviation of a weight's prior. `MEMBERS` has the others."""

    walk: tuple[float, float] = (0.9, 0.3)  # on the whole graph
    relation: tuple[float, float] = (0.0, 0.2)  # a walk on one kind or direction of edges
    timing: tuple[float, float] = (0.3, 0.3)  # the trees on the edges' times
    baseline: tuple[float, float] = (1.0, 0.5)  # the log odds of the user's model
    baseline_bias: tuple[float, float] = (0.0, 1.0)
    pagerank: tuple[float, float] = (0.7, 0.25)  # from the labels of a list
    list_bias: tuple[float, float] = (-1.2, 2.0)  # beyond its odds against the pseudo-negatives
    lift_floor: float = 0.1  # under the log of PageRank over its stationary value


@dataclass(frozen=True)
class TrainingParameters:
    # Relearning takes steps on a window of labels, and only counts the others. A batch of labels
    # can afford a larger window.
    window: int = 5_000
    window_per_batch_label: int = 10
    largest_window: int = 30_000
    large_batch: float = 0.01  # of the labels; a larger one is relearned at once

    # Changes that took no step are stale. They are relearned when they pass a share of their
    # class's labels and a share of the window, which bounds the cost for each change.
    stale_share: float = 0.04
    least_stale_share: float = 0.01
    correction_weight: float = 2.0  # a wrong label has misled the weights
    round_weight: float = 0.5  # an answer follows every round, so no relearning can be skipped

    # The batch models are fitted again at each such growth of the labels, and sooner under picks.
    refit_growth: float = 1.4
    refit_picks: int = 40
    refit_pick_share: float = 0.1

    # The calibration is fitted again after so many picks, or when the labels have grown by a share.
    calibration_picks: tuple[int, int] = (10, 50)  # at first, and at the most
    calibration_growth: float = 0.02

    pseudo_negatives: int = 300  # for a list alone
    negatives_halve_at: int = 30  # labels of the usual classes
    pagerank_halves_at: int = 40  # labels
    list_change: float = 0.25  # in a list's weights, which calls for relearning

    undo_depth: int = 1_000  # changes
    undo_page: int = 128  # changes between two checkpoints


@dataclass(frozen=True)
class CalibrationParameters:
    held_out: int = 400  # of the latest labels, with the probabilities that they had before
    pick_half_life: float = 70.0  # picks
    unpicked_half_life: float = 10.0
    slope_deviation: float = 0.35  # of its log
    bias_deviation: float = 0.3
    list_bias_deviation: float = 3.0

    given_precision: float = 1e4  # of the log of a share that is given
    assumed_precision: float = 0.5  # of the log of a list's assumed share
    most_sampled: float = 8.0  # what the labels of the second commonest class count for
    least_assumed: float = 0.04
    most_assumed: float = 0.25  # of the unlabelled nodes
    least_ceiling: float = 0.01  # of them, that may be called rare after a list
    left_over: float = 0.01  # of a class's share is expected even if the labels alone pass it

    # The sample of unlabelled nodes doubles until a given share has this standard error.
    first_sample: int = 400
    largest_sample: int = 32_000
    sample_cells: int = 1 << 18
    sampling_error: float = 0.025


TABLE, ENSEMBLE, STACK = TableParameters(), EnsembleParameters(), StackParameters()
TIMING = TimingParameters()
