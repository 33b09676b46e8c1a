"""A quick first score for every record, whose running means by entity are further features.

This is stacked graphical learning (Kou and Cohen, 2007). It tells the model that an entity's
records have looked suspicious, weeks before their labels say so.
"""

import math

from cutwise.arrays import Floats, Mask, Singles
from cutwise.jit import bare, direct
from cutwise.learner.models.boosting import boosted
from cutwise.learner.records import kernels
from cutwise.learner.records.examples import thinned
from cutwise.learner.records.kernels import MISSING, SCORE_COUNTERS, SCORE_FEATURES
from cutwise.learner.records.parameters import RECORDS

_PREVIOUS, _SHORT, _LONG, _RECENT, _HIGHEST, _SEEN, _AT = range(SCORE_COUNTERS)


class FirstStage:
    """Its trees are few and small, so that a score does not betray the record's own label."""

    def __init__(self, rows: Singles, members: Mask, shift: float) -> None:
        """`shift` is by how much the drawing of these rows has raised the members' log odds."""
        some, more = thinned(members, RECORDS.first_rows, 3)
        rows, members, rounds = rows[some], members[some], RECORDS.first_rounds
        growth = RECORDS.growth_of_trees(RECORDS.first_leaves, 20)
        self._trees = boosted(rows, members, rounds, RECORDS.first_length, growth)
        self._shift = shift + more

    def pass_on(self, shape: kernels.Shape, data: kernels.Arrays, start: int) -> None:
        """Fill in the last features of the records from `start` on."""
        scores = self._trees.scores(data.features[start:]) - self._shift
        _direct_pass_on(shape, data, start, scores)


@bare
def _pass_on(shape: kernels.Shape, data: kernels.Arrays, start: int, scores: Floats) -> None:
    for record, score in enumerate(scores, start):
        now, chance = data.times[record], 1 / (1 + math.exp(-score))
        for link in range(shape.links):
            slot = data.entity_slots[record, link]
            out = data.features[record, (link - shape.links) * SCORE_FEATURES :]
            out[:SCORE_FEATURES] = MISSING
            if slot < 0:
                continue
            row = data.entities[slot, -SCORE_COUNTERS:]
            row[_RECENT] *= kernels.kept(now - row[_AT], shape.half_lives[2])
            for i in range(SCORE_FEATURES if row[_SEEN] else 0):
                out[i] = row[i]
            row[_AT], row[_SEEN] = max(now, row[_AT]) if row[_SEEN] else now, row[_SEEN] + 1
            row[_PREVIOUS], row[_HIGHEST] = score, max(row[_HIGHEST], chance)
            row[_SHORT] += (score - row[_SHORT]) / min(row[_SEEN], 4)
            row[_LONG] += (chance - row[_LONG]) / min(row[_SEEN], 64)
            row[_RECENT] += chance


_direct_pass_on = direct(_pass_on)
