"""Which learner a graph gets."""

from typing import TypeAlias

from cutwise.graph import Graph
from cutwise.learner.learner import Learner
from cutwise.learner.records.learner import RecordLearner

AnyLearner: TypeAlias = Learner | RecordLearner


def learner_for(graph: Graph, otherwise: type[Learner] = Learner) -> type[AnyLearner]:
    return RecordLearner if graph.attributes.schema.records else otherwise
