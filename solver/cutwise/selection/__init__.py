"""Which nodes to review next. It is given a learner, and no belief depends on anything here.

`candidates.py` finds the nodes worth scoring, a strategy says what makes a node good, and
`diversity.py` spreads a batch over the graph. See docs/internals/learner.md.
"""

from cutwise.selection.parameters import SelectionParameters
from cutwise.selection.records import RecordSelector
from cutwise.selection.selector import Selector

__all__ = ["RecordSelector", "SelectionParameters", "Selector"]
