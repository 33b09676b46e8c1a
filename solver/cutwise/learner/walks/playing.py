"""The kernel that takes a run of labels in one call."""

from cutwise.arrays import Floats, Ints
from cutwise.jit import kernel
from cutwise.learner.walks.layout import Edges, Known, Sheet, Trail
from cutwise.learner.walks.model import Model
from cutwise.learner.walks.reading import assess
from cutwise.learner.walks.writing import learn


@kernel()
def play(
    edges: Edges,
    known: Known,
    trail: Trail,
    sheet: Sheet,
    model: Model,
    nodes: Ints,
    labels: Ints,
    probabilities: Floats,
    votes: Floats,
) -> None:
    """Assess each node, keep what was found, and learn its label."""
    for i in range(len(nodes)):
        assess(edges, known, trail, sheet, model, nodes[i])
        for c in range(len(sheet.probabilities)):
            probabilities[i, c] = sheet.probabilities[c]
            for expert in range(len(sheet.votes)):
                votes[i, expert, c] = sheet.votes[expert, c]
        learn(edges, known, sheet, model, nodes[i], labels[i])
