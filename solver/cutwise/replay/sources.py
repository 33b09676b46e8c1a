"""What the edges and the attributes are each worth: the learner's beliefs on one, or on both."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.graph import Graph
from cutwise.learner import Source
from cutwise.replay.evaluation import Rounds
from cutwise.replay.measures import log_loss, ranked
from cutwise.session import Session
from cutwise.session.advice import BLOCK

SOURCE_TITLES = {"graph": "graph alone", "attributes": "attributes alone", "both": "both"}


@dataclass(frozen=True)
class SourceScores:
    """`accuracy` is that of the likeliest class. A class without rows has no precision."""

    accuracy: float
    log_loss: float
    average_precision: dict[str, float | None]


def compare_sources(
    session: Session, known: Mapping[str, str], rounds: Rounds
) -> dict[str, SourceScores]:
    """Score the `rounds` that a session played after the labels `known`. Nothing is solved."""
    graph, classes, settings = session.graph, session.classes, session.settings

    def beliefs(part: Graph) -> Floats:
        where = settings.where if part.attributes.keys() >= set(settings.where or ()) else None
        options = replace(settings, where=where).learner_options({})
        learner = session.learner_type(part, len(classes), options)
        for node, label in known.items():
            learner.learn(graph.index(node), classes.index(label), Source.HISTORY, len(known))
        blocks = (slice(start, start + BLOCK) for start in range(0, len(rounds.nodes), BLOCK))
        played = (learner.play(rounds.nodes[b].tolist(), rounds.truth[b].tolist()) for b in blocks)
        return np.concatenate([probabilities for probabilities, _ in played])

    found = {
        "graph": beliefs(graph.only(attributes=False)),
        "attributes": beliefs(graph.only(edges=False)),
        # Under the other rules, a round's probabilities are not the learner's.
        "both": rounds.probabilities if settings.rule == "guarded" else beliefs(graph),
    }
    return {name: _scores(classes, rounds.truth, each) for name, each in found.items()}


def _scores(classes: tuple[str, ...], truth: Ints, probabilities: Floats) -> SourceScores:
    precisions = {
        name: ranked(probabilities[:, label], truth == label).average_precision
        for label, name in enumerate(classes)
    }
    accuracy = float((probabilities.argmax(axis=1) == truth).mean())
    return SourceScores(accuracy, log_loss(probabilities, truth), precisions)
