"""Adding records to a session: each becomes a node, and is predicted as of its arrival."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, count, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from cutwise.errors import Conflict, InvalidInput
from cutwise.learner import RecordLearner, usual_first
from cutwise.log.events import Added, Predicted, widened
from cutwise.readers import RecordRows, later_records
from cutwise.schema import KIND, NUMBER, RECORD, Value
from cutwise.schema.durations import far_ahead
from cutwise.session import decide, tables, window
from cutwise.session.core import Core
from cutwise.session.growth import check_limits
from cutwise.values import shown


class _Belief(NamedTuple):
    node: str
    label: str
    probabilities: list[float]


Answer: TypeAlias = Predicted | _Belief


def settings_for(labels: Iterable[str], given: dict[str, Any]) -> dict[str, Any]:
    """With the defaults for a history that has these labels."""
    defaults: dict[str, Any] = {"where": {KIND: RECORD}}
    if given.get("classes") is None and (
        classes := usual_first(Counter(labels), given.get("rare"))
    ):
        defaults["classes"] = classes
    return defaults | {name: value for name, value in given.items() if value is not None}


def add(core: Core, table: Any, admit: Callable[[Added], None] | None) -> list[Answer]:
    graph, learner = core.state.graph, core.learner
    if not isinstance(learner, RecordLearner):
        raise InvalidInput(
            "This session is on a graph of edges, and not on a table of records. Use `add`, or "
            "start a session with `from_records`."
        )
    rows, first = later_records(table, graph.schema, graph.columns, core.limits), _next_number(core)
    ids = rows.ids or [str(number) for number in range(first, first + len(rows))]
    new = _new_rows(core, learner, rows, ids)
    # Those that came before may leave the window during this call.
    known = set(ids).difference(ids[row] for row in new) if len(new) < len(ids) else ()
    answers = {id: _first_prediction(core, id) or _belief(core, id) for id in known}
    if new:
        _check_times(learner, rows, core.clock())
        window.check_times(core, times := [rows.times[row] for row in new], learner.table.latest)
        slide(core)
        event = _addition(core, learner, rows, ids, new, first)
        core.game.answers.check(event.attributes)
        check_limits(event, graph, core.limits)
        if admit:
            admit(event)
        additions: Iterator[Added] = iter([event])
        if window.records_until_fold(core, learner, times) < len(new):
            additions = _between_folds(core, learner, rows, ids, new)
            additions = chain([event := next(additions)], additions)
            if admit:  # it has seen how much comes, and must also know the event that leads
                admit(event)
        answers.update((made.node, made) for made in _commit(core, learner, additions))
    return [answers[id] for id in ids]


def slide(core: Core) -> None:
    assert isinstance(core.learner, RecordLearner)
    if fold := window.fold_of_records(core, core.learner):
        core.commit([fold])


def _next_number(core: Core) -> int:
    """Numbers are not given again, even if their records were erased."""
    assert isinstance(core.learner, RecordLearner)
    return max(core.state.next_record, core.learner.table.next_number)


def _new_rows(core: Core, learner: RecordLearner, rows: RecordRows, ids: list[str]) -> list[int]:
    """The rows that the session lacks, each once. It refuses one that differs from its first."""
    nodes, firsts = core.state.graph.indices(ids).tolist(), dict[str, int]()
    for row, (id, node) in enumerate(zip(ids, nodes, strict=True)):
        if node < 0 and firsts.setdefault(id, row) == row:
            continue
        now = _given(learner, rows, row)
        before = _given(learner, rows, firsts[id]) if node < 0 else _stored(learner, node)
        if differing := [name for name in now | before if now.get(name) != before.get(name)]:
            name = differing[0]
            raise Conflict(
                f"{rows.place(row)}: the record {shown(id)} came before with another "
                f"{shown(name)}. A record cannot be changed: send it as it was, or give this one "
                "an id of its own."
            )
    return list(firsts.values())


def _given(learner: RecordLearner, rows: RecordRows, row: int) -> dict[str, Value]:
    cells = {name: column[row] for name, column in (rows.entities | rows.values).items()}
    return {learner.table.layout.time: rows.times[row], **cells}


def _stored(learner: RecordLearner, node: int) -> dict[str, Value]:
    table, graph = learner.table, learner.table.live
    entities = zip(table.links, table.ids[table.places[node]].tolist(), strict=False)
    found = graph.values(node, graph.columns.keys() - {KIND, NUMBER})
    return found | {link: graph.nodes[entity] for link, entity in entities if entity >= 0}


def _check_times(learner: RecordLearner, rows: RecordRows, now: float) -> None:
    """A mistyped year would make every record mature and every label due, for good."""
    table, latest = learner.table, max(rows.times)
    if table.dated and far_ahead(latest, table.latest, now):
        raise InvalidInput(
            f"{rows.place(rows.times.index(latest))}: the time is more than 30 days after today "
            "and after the latest record. Correct it."
        )


def _addition(
    core: Core, learner: RecordLearner, rows: RecordRows, ids: list[str], new: list[int], first: int
) -> Added:
    """The records come first among its nodes, in order, and then the entities that are new."""
    state, layout, columns = core.state, learner.table.layout, core.state.graph.columns

    def picked(column: list[Any]) -> list[Any]:
        return column if len(new) == len(column) else [column[row] for row in new]

    records, times = picked(ids), picked(rows.times)
    names = [KIND, NUMBER, layout.time, *rows.values]
    cells = zip([RECORD] * len(new), count(float(first)), times, *map(picked, rows.values.values()))
    attributes = {
        id: dict(zip(names, row, strict=True)) for id, row in zip(records, cells, strict=True)
    }
    sources, targets, kinds, dates = list[str](), list[str](), list[str](), list[float | None]()
    for link, column in rows.entities.items():
        entities = list(filter(None, column := picked(column)))
        sources += compress(records, column)
        targets += entities
        kinds += [link] * len(entities)
        dates += compress(times, column)
        distinct = list(dict.fromkeys(entities))
        for entity, node in zip(distinct, state.graph.indices(distinct).tolist(), strict=True):
            if node < 0:
                attributes[entity] = {KIND: layout.links[link]}
    return Added(
        number=state.length,
        time=core.clock(),
        nodes=list(attributes),
        sources=sources,
        targets=targets,
        weights=[1.0] * len(sources),
        kinds=kinds,
        times=dates,
        columns={
            name: (kind, width)
            for name, (kind, width) in rows.columns.items()
            if (old := columns.get(name)) is None or (old.kind, old.width) != (kind, width)
        },
        fields=rows.fields,
        attributes=attributes,
        removed=[],
        before=None,
        slack=core.game.rule.relaxation.carried(state),
        key=None,
        digest=None,
        records=(first, first + len(new)),
    )


def _between_folds(
    core: Core, learner: RecordLearner, rows: RecordRows, ids: list[str], new: list[int]
) -> Iterator[Added]:
    """Additions that end where a fold is due, so that it comes after the same record however the
    rows are split into calls. Each must be applied before the next is asked for."""
    times = np.array(rows.times)[new]
    while new:
        size = window.records_until_fold(core, learner, times)
        yield _addition(core, learner, rows, ids, new[:size], _next_number(core))
        new, times = new[size:], times[size:]


def _commit(core: Core, learner: RecordLearner, additions: Iterable[Added]) -> list[Predicted]:
    """The predictions need the records in the graph, and are kept together with them."""
    made: list[Predicted] = []
    with core.ahead_of_log() as apply:
        for event in additions:
            first = len(learner.table)
            apply([event])
            apply(predictions := _predictions(core, learner, first, event.time))
            made += predictions
            if fold := window.fold_of_records(core, learner):
                apply([fold])
    return made


def _predictions(core: Core, learner: RecordLearner, first: int, now: float) -> list[Predicted]:
    """For the records from `first` on, which have just come."""
    nodes = learner.table.nodes[first:].tolist()
    chances, votes = learner.on_arrival(first)
    advice = zip(chances, votes, repeat(None))
    return decide.predictions(core.state, core.game, advice, learner.VERSION, nodes, False, now)


def as_table(answers: list[Answer], classes: tuple[str, ...]) -> Any:
    nodes = pa.array([each.node for each in answers], pa.string())
    labels = pa.array([each.label for each in answers], pa.string())
    chances = np.array([each.probabilities for each in answers]).reshape(-1, len(classes))
    return tables.scores_table(nodes, labels, classes, chances.T.copy())


def _belief(core: Core, id: str) -> _Belief:
    """A row of the history has no first answer, and gets the belief of now."""
    (row,) = tables.scores(core, core.state.graph.indices([id])).to_pylist()
    _, label, *chances = row.values()
    return _Belief(id, label, chances)


def _first_prediction(core: Core, id: str) -> Predicted | None:
    """The predictions of an addition's records follow it in the log, in their order."""
    state = core.state
    number = state.graph.values(state.graph.index(id), [NUMBER])[NUMBER]
    assert isinstance(number, float)
    if place := bisect_right(state.first_records, number):
        at = state.additions[place - 1] + 1 + int(number) - state.first_records[place - 1]
        for event in core.journal.read(at, min(at + 1, state.length)):
            if isinstance(event, Predicted) and event.node == id:
                return widened(event, len(state.classes))
    return None
