"""The kernel that assesses a run of nodes in one call."""

from cutwise.arrays import Floats, Ints
from cutwise.jit import bare
from cutwise.learner.walks.layout import Edges, Known, Sheet, Trail
from cutwise.learner.walks.model import Model
from cutwise.learner.walks.reading import assess
from cutwise.learner.walks.writing import learn


@bare
def play(
    edges: Edges,
    known: Known,
    trail: Trail,
    sheet: Sheet,
    model: Model,
    nodes: Ints,
    labels: Ints,
    out: tuple[Floats, Floats, Floats],
) -> None:
    """Assess each node, and learn its label if there are `labels`.

    `out` gets the probabilities, and those of the pulls and the votes for which it has rows.
    """
    probabilities, pulls, votes = out
    for i in range(len(nodes)):
        assess(edges, known, trail, sheet, model, nodes[i])
        for c in range(len(sheet.probabilities)):
            probabilities[i, c] = sheet.probabilities[c]
            if len(pulls):
                pulls[i, c] = sheet.pull[c]
            for expert in range(len(sheet.votes) if len(votes) else 0):
                votes[i, expert, c] = sheet.votes[expert, c]
        if len(labels):
            learn(edges, known, sheet, model, nodes[i], labels[i])
