"""How much each attribute and relation weighs in one prediction, by occlusion."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutwise.arrays import Floats
from cutwise.learner.context import Context
from cutwise.learner.features.table import Origin
from cutwise.learner.models.base import Scores
from cutwise.learner.models.stacking import MemberScores, StackedModel

_REFERENCES = 12  # random nodes, whose values take the place of the node's own
_AT_ONCE = 256  # attributes and relations


@dataclass(frozen=True)
class Weight:
    """By how much an attribute or a relation raises the log odds of a node's likeliest class."""

    kind: Literal["attribute", "relation"]
    name: str
    weight: float


def attributions(model: StackedModel, context: Context, node: int, label: int) -> list[Weight]:
    """What the log odds of `label` lose if one of them says what it does of other nodes."""
    graph, nodes, ensemble = context.graph, np.array([node]), model.ensemble()
    origins = [Origin("attribute", name) for name in graph.attributes]
    origins += [Origin("relation", name) for name in graph.relations]
    references = np.random.default_rng(0).integers(len(graph), size=_REFERENCES).tolist()
    counts, own = context.walks[0].known.counts + 1, model.members(nodes)

    def log_odds(members: MemberScores) -> Floats:
        found = model.combine(members)
        odds: Floats = found[:, label] / np.delete(found, label, axis=1).sum(axis=1)
        return np.log(odds)

    actual, weights = log_odds(own), []
    for start in range(0, len(origins), _AT_ONCE):
        some = origins[start : start + _AT_ONCE]
        walks = [Scores(*(x.repeat(len(some), axis=0) for x in each)) for each in own.walks]
        for scores, names in zip(walks[1:], context.relation_names, strict=True):
            occluded = [each.kind == "relation" and each.name in names for each in some]
            scores.probabilities[occluded] = counts / counts.sum()
        tables = [own.ensemble.repeat(len(some), axis=0)]
        if ensemble:
            live = context.table.live_rows(nodes)
            tables = [ensemble.swapped_scores(node, some, other, live) for other in references]
        given = own.baseline
        if given is not None:
            given = np.where([each == ("attribute", model.baseline) for each in some], 0.0, given)
        others = [log_odds(MemberScores(walks, each, own.timing, given)) for each in tables]
        lost = actual - np.mean(others, axis=0)
        weights += [Weight(*each, x) for each, x in zip(some, lost.tolist(), strict=True)]
    return weights
