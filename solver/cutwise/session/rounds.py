"""Predicting and labelling."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from cutwise.arrays import Floats
from cutwise.log.events import Predicted
from cutwise.log.state import NONE
from cutwise.session import advice, decide, runs, views
from cutwise.session.core import Core
from cutwise.session.label_times import checked_times
from cutwise.session.results import LabelCounts, Outcome, Prediction
from cutwise.session.rows import Rows, checked_batch, checked_rounds
from cutwise.values import LabelRows, Name

_NOW: Sequence[float | None] = (None,)
_REPLACE = "Set `replace` to correct it."
_LOOK_AGAIN = "It has changed since you saw it: look again."


def predict(core: Core, nodes: Iterable[Name], programs: bool, peek: bool) -> list[Prediction]:
    state = core.state
    if len(nodes := list(decide.listed(nodes))) > 1:
        state.graph.require(nodes)
    indices = [decide.unlabelled(state, node) for node in nodes]
    programs = programs and len(state.classes) == 2
    current, new = decide_predictions(core, indices, programs)
    extra = {
        node: core.game.playouts.pair(state, node)
        for node, event in current.items()
        if programs and not event.programs
    }
    if not peek:
        core.commit(new)
    calibrated = predictions_calibrated(core)
    return [views.prediction(state, current[i], calibrated, extra.get(i), peek) for i in indices]


def predict_one(core: Core, node: Name) -> Prediction:
    """What `predict` gives in the usual case, without the cost of its lists."""
    state = core.state
    if not (made := state.fresh_prediction(index := decide.unlabelled(state, node))):
        core.commit(new := _new_predictions(core, [index], programs=False))
        made = new[0]
    return views.prediction(state, made, predictions_calibrated(core))


def reveal(
    core: Core,
    node: Name,
    label: Name,
    replace: bool,
    prediction: int | None,
    reviewer: str | None,
    replaces: Name | None,
    force: bool,
    time: Any,
) -> Outcome:
    state, reviewer = core.state, decide.reviewer_name(reviewer)
    index, number = state.graph.index(node), decide.class_number(state, label)
    known, at = state.labels[index], _NOW
    if time is not None:
        at = checked_times(core, [time], np.array([index]), np.zeros(1, int), 1)
    if replaces is not None and known != number:
        decide.check_label(state, index, replaces, _LOOK_AGAIN)
    if known == NONE:
        name, now = state.graph.name(index), core.clock()
        if reviewer is not None and not force:
            decide.check_free(state, [name], reviewer, now)
        new = [name], [number], decide.answered(state, core.journal, name, prediction)
        core.commit(decide.new_labels(state, core.game, *new, state.length, now, 1, reviewer, at))
    elif known != number:
        if not replace and replaces is None:
            decide.check_label(state, index, label, _REPLACE)
        _correct(core, index, number, reviewer, at[0])
    return views.outcome(state, index, changed=known != number)


def reveal_many(
    core: Core, labels: LabelRows, replace: bool, reviewer: str | None, force: bool, time: Any
) -> LabelCounts:
    state, now, reviewer = core.state, core.clock(), decide.reviewer_name(reviewer)
    size = len(labels := _sized(labels)) if time is not None else 0
    rows, places = checked_batch(state, labels)
    known = np.asarray(state.labels)[rows.nodes]
    first, other = (
        np.flatnonzero(known == NONE),
        np.flatnonzero((known != NONE) & (known != rows.labels)),
    )
    new, changed = rows if len(first) == len(known) else rows.take(first), rows.take(other)
    if len(other) and not replace:
        decide.check_label(state, changed.nodes[0], state.classes[changed.labels[0]], _REPLACE)
    times = checked_times(core, time, new.nodes, places[first], size)
    if not force:
        decide.check_free(state, new.names, reviewer, now)
    batch, given = len(new.names) + len(other), (new.names, new.labels.tolist())
    added = decide.new_labels(
        state, core.game, *given, state.pending, state.length, now, batch, reviewer, times
    )
    times = checked_times(core, time, changed.nodes, places[other], size) if len(other) else []
    changes = zip(changed.nodes.tolist(), changed.labels.tolist(), times, strict=True)
    corrected = [
        decide.correction(state, core.journal, node, label, number, now, batch, reviewer, known)
        for number, (node, label, known) in enumerate(changes, state.length + len(added))
    ]
    core.commit([*added, *corrected])
    scored = sum(event.prediction is not None for event in added)
    return LabelCounts(len(added), scored, len(other), len(known) - batch)


def play(core: Core, rows: LabelRows, reviewer: str | None, force: bool) -> list[Predicted]:
    rounds, played = checked_rounds(core.state, rows), list[Predicted]()
    reviewer = decide.reviewer_name(reviewer)
    if not force:
        decide.check_free(core.state, rounds.names, reviewer, core.clock())
    core.dirty = True  # while the learner is ahead of the log
    for block in _blocks(core, rounds):
        # The learner does not depend on the rule, so it takes the whole block before the rule.
        played += enter(core, advice.on_rounds(core, block), reviewer)
        core.pass_on_shares()
    core.dirty = False
    return played


def withdraw(core: Core, node: Name, label: Name | None, reviewer: str | None) -> Outcome:
    index, reviewer = core.state.graph.index(node), decide.reviewer_name(reviewer)
    if known := core.state.labels[index] != NONE:
        if label is not None:
            way_out = "Leave `label` out to withdraw it all the same."
            decide.check_label(core.state, index, label, way_out)
        _correct(core, index, NONE, reviewer)
    return views.outcome(core.state, index, changed=known)


def decide_predictions(
    core: Core, nodes: Sequence[int], programs: bool
) -> tuple[dict[int, Predicted], list[Predicted]]:
    """Each node's prediction for the labels as they are, and those of them that are new."""
    current, missing = {}, []
    for node in dict.fromkeys(nodes):
        if made := core.state.fresh_prediction(node):
            current[node] = made
        else:
            missing.append(node)
    if not missing:
        return current, []
    new = _new_predictions(core, missing, programs)
    current.update(zip(missing, new, strict=True))
    return current, new


def predictions_calibrated(core: Core) -> bool:
    """Under the other rules, a prediction's `probabilities` are its strategy, and no belief."""
    return core.requested.rule == "guarded" and core.learner.calibrated


def _new_predictions(core: Core, nodes: Sequence[int], programs: bool) -> list[Predicted]:
    said, version = advice.on_nodes(core, nodes), core.learner.VERSION
    return decide.predictions(core.state, core.game, said, version, nodes, programs, core.clock())


def _blocks(core: Core, rounds: Rows) -> Iterator[Rows]:
    """Split the rounds into blocks. One ends at each check's verdict, which may move `shares`."""
    sampled, start, size = core.state.samples.holding, 0, len(rounds.names)
    verdicts = (stop for stop, name in enumerate(rounds.names, 1) if name in sampled)
    stops = {*range(advice.BLOCK, size, advice.BLOCK), size, *(verdicts if sampled else ())}
    for stop in sorted(stops - {0}):
        yield rounds.between(start, stop)
        start = stop


def enter(core: Core, rounds: runs.Advised, reviewer: str | None) -> list[Predicted]:
    """Decide and commit rounds that the learner has played already."""
    state, game, version = core.state, core.game, core.learner.VERSION
    rows, played = rounds.rows, list[Predicted]()
    while (start := len(played)) < len(rows.names):
        if (length := runs.length(state, game, rounds, start)) >= runs.SHORTEST:
            some = rounds.between(start, start + length)
            made, labelled, run = runs.decide(state, game, some, version, reviewer)
            core.journal.append(list(chain.from_iterable(zip(made, labelled, strict=True))))
            core.tally.note_rounds(made, run.labels, state, core.learner)
            state.apply_run(run, labelled[-1])
            played += made
        else:
            stop = min(start + runs.SHORTEST, len(rows.names))
            played += [_play_round(core, rounds, at, reviewer) for at in range(start, stop)]
    return played


def advised(core: Core, node: int, chances: Floats, votes: Floats, now: float) -> list[Predicted]:
    """A prediction from what the learner has said of one node."""
    said, version = advice.as_lists(core, chances, votes), core.learner.VERSION
    return decide.predictions(core.state, core.game, said, version, [node], False, now)


def _play_round(core: Core, rounds: runs.Advised, at: int, reviewer: str | None) -> Predicted:
    state, game, (asked, now) = core.state, core.game, rounds.times[at].tolist()
    (names, nodes, labels), new = rounds.rows, []
    if not (made := state.fresh_prediction(node := int(nodes[at]))):
        said = rounds.probabilities[at : at + 1], rounds.votes[at : at + 1]
        (made,) = new = advised(core, node, *said, asked)
    given = [names[at]], [int(labels[at])], {names[at]: made}
    labelled = decide.new_labels(state, game, *given, state.length + len(new), now, 1, reviewer)
    core.commit([*new, *labelled], learned=True)
    return made


def _correct(
    core: Core, node: int, label: int, reviewer: str | None, known: float | None = None
) -> None:
    state, now = core.state, core.clock()
    core.commit(
        [decide.correction(state, core.journal, node, label, state.length, now, 1, reviewer, known)]
    )


def _sized(labels: Any) -> Any:
    return list(labels) if isinstance(labels, Iterator) else labels
