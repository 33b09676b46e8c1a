"""The scores of a replayed label file, beside two baselines on the same rows."""

from dataclasses import dataclass, field

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.graph import Graph
from cutwise.replay.leakage import leaking_columns, on_leak
from cutwise.replay.measures import clearly_better, counts_before, log_loss, neighbour_votes, ranked
from cutwise.values import shown


@dataclass(frozen=True)
class Rounds:
    """A row for each round: the node, its class, the class answered, and the probabilities."""

    nodes: Ints
    truth: Ints
    answers: Ints
    probabilities: Floats


@dataclass(frozen=True)
class ClassScores:
    """Recall and precision are of the answers; the rest ranks the rows by this class's probability.

    `share` is also the precision of a ranking made by chance. A figure without rows is None.
    """

    rows: int
    share: float
    recall: float | None
    precision: float | None
    average_precision: float | None
    precision_top_1_percent: float | None
    precision_top_5_percent: float | None
    neighbour_vote_average_precision: float | None
    ranking_gain: bool


@dataclass(frozen=True)
class Evaluation:
    """`confusion[i][j]` counts rounds of true class i that were answered j.

    `giveaways` maps a column to the classes that it tells all but perfectly.
    """

    accuracy: float
    log_loss: float
    commonest_class_accuracy: float
    neighbour_vote_accuracy: float
    accuracy_gain: bool
    by_class: dict[str, ClassScores]
    confusion: list[list[int]]
    findings: list[str]
    giveaways: dict[str, list[str]] = field(default_factory=dict)

    @property
    def rarest(self) -> str:
        """The class with the fewest rows, of those that have any."""
        return min((each.rows, name) for name, each in self.by_class.items() if each.rows)[1]


def evaluate(
    graph: Graph,
    classes: tuple[str, ...],
    rounds: Rounds,
    rule: str = "guarded",
    votes_in_time: Floats | None = None,
    known: Ints | None = None,
) -> Evaluation:
    """A replay in order of time gives `votes_in_time`, as its neighbours changed over time.

    Where labels are late, `known` tells for each round how many of the first had theirs by then.
    """
    truth, size = rounds.truth, len(classes)
    counts = counts_before(truth, size)[slice(None) if known is None else known]
    in_time = votes_in_time is not None
    votes = votes_in_time
    if votes is None:
        votes = neighbour_votes(graph, rounds.nodes, truth, size)
    # The commonest class so far settles a tied vote, and so also an empty one.
    voted = np.where(votes == votes.max(axis=1, keepdims=True), counts, -1).argmax(axis=1)
    right, by_vote = rounds.answers == truth, voted == truth
    commonest = counts.argmax(axis=1) == truth
    confusion = np.bincount(truth * size + rounds.answers, minlength=size**2).reshape(size, size)
    cast = np.abs(votes).sum(axis=1, keepdims=True)
    # A vote against one class is shared among the others.
    against = np.maximum(-votes, 0)
    support = np.maximum(votes, 0) + (against.sum(axis=1, keepdims=True) - against) / (size - 1)
    shares = np.divide(support, cast, out=np.zeros_like(votes), where=cast > 0)
    by_class = {
        name: _class_scores(label, rounds, shares[:, label], confusion)
        for label, name in enumerate(classes)
    }
    gain = clearly_better(right, commonest)
    given_away = leaking_columns(graph.attributes, rounds.nodes, truth, classes)
    return Evaluation(
        accuracy=float(right.mean()),
        log_loss=log_loss(rounds.probabilities, truth),
        commonest_class_accuracy=float(commonest.mean()),
        neighbour_vote_accuracy=float(by_vote.mean()),
        accuracy_gain=gain,
        by_class=by_class,
        confusion=confusion.tolist(),
        findings=[
            *(on_leak(name, told, size) for name, told in given_away.items()),
            *_on_order(truth, in_time),
            *_findings(gain, clearly_better(by_vote, right), by_class, rule),
        ],
        giveaways=given_away,
    )


def _class_scores(label: int, rounds: Rounds, vote: Floats, confusion: Ints) -> ClassScores:
    members = rounds.truth == label
    rows, answered = int(confusion[label].sum()), int(confusion[:, label].sum())
    hits = int(confusion[label, label])
    ours, theirs = ranked(rounds.probabilities[:, label], members), ranked(vote, members)
    return ClassScores(
        rows=rows,
        share=rows / len(members),
        recall=hits / rows if rows else None,
        precision=hits / answered if answered else None,
        average_precision=ours.average_precision,
        precision_top_1_percent=ours.precision_top_1_percent,
        precision_top_5_percent=ours.precision_top_5_percent,
        neighbour_vote_average_precision=theirs.average_precision,
        ranking_gain=ours.beats_chance,
    )


def _on_order(truth: Ints, in_time: bool) -> list[str]:
    changes = int((truth[1:] != truth[:-1]).sum())
    by_chance = len(truth) * (1 - ((np.bincount(truth) / len(truth)) ** 2).sum())
    if by_chance < 10 or changes > by_chance / 4:
        return []
    advice = (
        "Check the labels' times, and shuffle the rows if many share one."
        if in_time
        else "Shuffle them, or use the order in which the labels came."
    )
    return [f"The rows are grouped by class, so these figures say little about the graph. {advice}"]


def _findings(
    gain: bool, vote_wins: bool, by_class: dict[str, ClassScores], rule: str
) -> list[str]:
    findings = ["A plain neighbour vote was more accurate than this rule."] if vote_wins else []
    # Only the default rule tries to get all that there is from the graph.
    source = "The graph" if rule == "guarded" and not vote_wins else "This rule"
    if not gain:
        findings.append(
            f"{source} gives no clear gain in accuracy over answering the commonest class."
        )
    unranked = [name for name, each in by_class.items() if each.rows and not each.ranking_gain]
    if not any(each.ranking_gain for each in by_class.values()):
        findings.append(
            f"{source} gives no clear gain in ranking: on these labels, it could all be chance."
        )
    elif unranked:
        findings.append(
            f"{source} gives no clear gain in ranking {', '.join(map(shown, unranked))}."
        )
    findings += [
        f"{shown(name)} is seldom the likeliest class, but its ranking is useful: average "
        f"precision {each.average_precision:.3f}, against {each.share:.3f} by chance. "
        "Act on `probabilities`."
        for name, each in by_class.items()
        if each.ranking_gain and (each.recall or 0) < 0.5
    ]
    return findings
