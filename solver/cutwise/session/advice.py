"""What the learner says before a label, in the form that the rule and the log take."""

from collections.abc import Sequence

import numpy as np

from cutwise.arrays import Floats
from cutwise.rules.base import Advice
from cutwise.session.core import Core
from cutwise.session.rows import Rows
from cutwise.session.runs import Advised

BLOCK = 512  # nodes that the learner takes in one call


def on_nodes(core: Core, nodes: Sequence[int]) -> Advice:
    for start in range(0, len(nodes), BLOCK):
        probabilities, votes = core.learner.assess(nodes[start : start + BLOCK])
        yield from as_lists(core, probabilities, _in_log_order(core, votes))


def on_rounds(core: Core, rows: Rows) -> Advised:
    """The learner takes each label after its advice, so this leaves it ahead of the log."""
    state = core.state
    chosen = (node for node in rows.names if node in state.leases or node in state.samples.holding)
    sources = {state.graph.index(node): core.source_of(node, scored=True) for node in chosen}
    probabilities, votes = core.learner.play(rows.nodes.tolist(), rows.labels.tolist(), sources)
    times = np.full((len(votes), 2), core.clock())
    return Advised(rows, probabilities, _in_log_order(core, votes), times)


def as_lists(core: Core, probabilities: Floats, votes: Floats) -> Advice:
    experts, chances = len(core.state.setup.experts), probabilities.tolist()
    for place, rows in enumerate(votes.tolist()):
        alone = rows.pop() if len(rows) > experts else []
        yield chances[place], rows, alone if any(alone) else None


def _in_log_order(core: Core, votes: Floats) -> Floats:
    """From the learner's votes [..., expert, class], those of the experts that the log names,
    and then any on attributes alone. An expert that the learner lacks votes evenly."""
    named, offered, size = core.state.setup.experts, core.learner.EXPERTS, votes.shape[-2]
    if named == offered:
        return votes
    even = np.full_like(votes[..., :1, :], 1 / len(core.state.classes))
    rows = [offered.index(name) if name in offered else size for name in named]
    return np.concatenate([votes, even], axis=-2)[..., [*rows, *range(len(offered), size)], :]
