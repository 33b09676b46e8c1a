"""What a backtest is compared with: trees on each row's own columns, and the user's model."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints, Mask
from cutwise.graph import Column
from cutwise.learner.threads import one_thread
from cutwise.replay.measures import sample_by_class
from cutwise.replay.records import Rows
from cutwise.schema.durations import DAY
from cutwise.session.baseline import model_answers

COMPARISON_TITLES = {"own_columns": "Trees on own columns", "baseline": "Your baseline"}

FITS = 5
_TREES = {"max_iter": 150, "learning_rate": 0.06, "l2_regularization": 5.0}
_ROWS_PER_CLASS = 30_000


def own_column_scores(rows: Rows) -> Iterator[Floats]:
    """The chances of the rows after the history, in `FITS` parts with a new fit before each."""
    times, columns = rows.times, rows.columns
    numbers = [each.values for each in columns.values() if isinstance(each.values, np.ndarray)]
    numbers += [times // 3600 % 24, times // DAY % 7] if rows.dated else []
    categories = [
        np.asarray(each.values.dictionary_encode(null_encoding="encode").indices)
        for each in columns.values()
        if each.kind == "category"
    ]
    ends = np.linspace(rows.history, len(times), FITS + 1).astype(int).tolist()
    for begin, end in pairwise(ends):
        known, members = rows.known(begin)
        if members.all() or not members.any() or begin == end:
            yield np.full(end - begin, float(members.any()))
            continue
        kept = sample_by_class(members, _ROWS_PER_CLASS)
        others, own = np.maximum(np.bincount(members) / _ROWS_PER_CLASS, 1)
        offset = np.log(own / others)  # by which the sample lowers the members' log odds
        both = np.concatenate([known[kept], np.arange(begin, end)])
        table = np.column_stack(
            [
                np.empty((len(both), 0)),
                *(_commonest(codes[both], len(kept)) for codes in categories),
                *(values[both] for values in numbers),
            ]
        )
        yield special.expit(offset + _log_odds(table, members[kept]))


def baseline_scores(column: Column, name: str, classes: tuple[str, ...]) -> Floats:
    """The chance of the second class in each row, read as the session reads it. NaN if missing."""
    votes = map(model_answers(column, name, classes), range(len(column)))
    return np.array([vote[1] if isinstance(vote, list) else vote for vote in votes], np.float64)


def _commonest(codes: Ints, fitted: int) -> Floats:
    """Each category's rank by its count in the first `fitted` rows."""
    counts = np.bincount(codes[:fitted], minlength=codes.max() + 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return ranks[codes].astype(np.float64)


def _log_odds(table: Floats, members: Mask) -> Floats:
    """Fit to the first rows, whose classes are `members`, and score the others."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    known, asked = np.split(table, [len(members)])
    used = ~np.isnan(known).all(axis=0)
    if not used.any():
        return np.full(len(asked), special.logit(members.mean()))
    model = HistGradientBoostingClassifier(**_TREES, early_stopping=False, random_state=0)
    with one_thread():
        return np.asarray(model.fit(known[:, used], members).decision_function(asked[:, used]))
