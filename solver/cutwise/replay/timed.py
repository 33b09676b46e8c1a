"""A replay in order of time: the session's graph grows, and holds nothing that came later."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from cutwise.arrays import Ints
from cutwise.errors import InvalidInput
from cutwise.graph import Graph, selected
from cutwise.graph.edges import EdgeRows
from cutwise.readers import Stream
from cutwise.readers.frames import label_rows
from cutwise.replay.evaluation import evaluate
from cutwise.replay.loop import Step
from cutwise.replay.ordered import Replay, play
from cutwise.replay.timeline import Timeline
from cutwise.schema.durations import Duration, duration_text
from cutwise.session import Session, Settings
from cutwise.values import LabelRows, as_count, as_label_rows, counted


@dataclass(frozen=True)
class Timing:
    """How the rounds fell among the stream's `edges`, of which the last round saw `edges_seen`.

    Of the rounds, `own_times` had a time and the others came `after` their node's first edge.
    `skipped` counts the labels with neither a time nor an edge. Each label was revealed `delay`
    after its round.
    """

    after: str | None
    own_times: int
    before_first_edge: int
    after_last_edge: int
    skipped: int
    edges: int
    edges_seen: int
    delay: str | None = None

    @property
    def order(self) -> str:
        """In words, when the labels were played."""
        late = f", and revealed {self.delay} later" if self.delay else ""
        if self.after is None:
            return f"each label at its own time{late}"
        after = self.after if Duration.of(self.after, "after").length else "right"
        which = "at its own time, or else " if self.own_times else ""
        return f"each label {which}{after} after its node's first edge{late}"


@dataclass(frozen=True)
class TimedReplay(Replay):
    """`session` is as the last round left it. `seconds` includes the additions."""

    time: Timing = field(kw_only=True)
    session: Session = field(kw_only=True, repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        return {**super().as_dict(), "time": asdict(self.time)}


def replay_in_time(
    stream: Stream,
    rows: LabelRows,
    times: Mapping[Any, Any] | None = None,
    *,
    after: str | float | timedelta | None = None,
    delay: str | float | timedelta | None = None,
    limit: int | None = None,
    draws: int = 0,
    on_round: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> TimedReplay:
    """Predict and reveal each `(node, label)` row at its time, under a session's `settings`.

    A label outside `where` is revealed at its time too, and is no round. Under a `window`, a node
    that has left comes back for its round, and a label that is held back is lost if its node has
    left by then.

    Args:
        times: from a node to its label's time. Edges of that very time come after the label,
            unless the node's first edge is among them.
        after: for the other labels, how long after the node's first edge, such as "7d". The edges
            up to its end come first. It is 0 if left out and no label has a time.
        delay: how long each label is held back after that. Only a later round sees it.
        limit: play only so many rounds, the earliest.
        on_round: is told how many rounds are played, and of how many.
    """
    graph, timeline, asked_for = stream.graph, Timeline(stream), Settings.of(**settings)
    window = asked_for.window
    span = np.inf if window is None else Duration.of(window, "window").among(stream.dated)
    asked_for.check(graph)
    labels = as_label_rows(label_rows(rows, graph))
    nodes = np.array([graph.index(node) for node, _ in labels], np.int64)
    wait = Duration.of(0 if delay is None else delay, "delay").among(stream.dated)
    waited = None if after is None else Duration.of(after, "after")
    due, own, inclusive = timeline.due(nodes, {} if times is None else times, waited)

    order = np.lexsort((inclusive, due))[: np.isfinite(due).sum()]
    rounds = np.flatnonzero(selected(graph, asked_for.where)[nodes[order]])
    rounds = rounds[: None if limit is None else as_count(limit, least=1, option="limit")]
    if not len(rounds):
        raise InvalidInput("There is no labelled node with a time or an edge to play.")
    skipped, order = len(labels) - len(order), order[: rounds[-1] + 1]
    labels, nodes, own, due = [labels[i] for i in order], nodes[order], own[order], due[order]
    until = np.where(inclusive[order], np.nextafter(due, np.inf), due)
    asked, start = np.isin(np.arange(len(labels)), rounds), int(rounds[0])
    seen = timeline.times.searchsorted(np.maximum(until, until[start]))
    early = until <= timeline.first[nodes]

    begun = _beginning(graph, timeline.edges.part(slice(seen[start])), nodes[: start + 1])
    session = Session(begun, **vars(asked_for))
    session.slide()

    def steps() -> Iterator[Step]:
        # A step ends where an edge or a node arrives, or where rounds and history alternate.
        arrives = (np.diff(seen, prepend=0) > 0) | early
        arrives[: start + 1] = False
        ends = arrives[1:] | np.diff(asked) | (np.diff(due) > 0) & (wait > 0)
        for begin, end in pairwise([0, *(np.flatnonzero(ends) + 1).tolist(), len(labels)]):
            change, some = None, labels[begin:end]
            if arrives[begin] or window:
                edges = timeline.edges.part(slice(seen[max(begin - 1, 0)], seen[begin]))
                change = partial(session.add_from, graph, edges, nodes[begin:end].tolist())
            step = Step(due[begin], change)
            yield step._replace(rows=some) if asked[begin] else step._replace(history=some)

    progress = None if on_round is None else lambda done: on_round(done, len(rounds))
    played, overruled, seconds = play(session, graph, steps(), progress, wait)
    timed = int(own[rounds].sum())
    timing = Timing(
        after=None if timed == len(rounds) else duration_text(after or 0, "after"),
        own_times=timed,
        before_first_edge=int(early[rounds].sum()),
        after_last_edge=int((seen[rounds] == len(timeline.times)).sum()),
        skipped=skipped,
        edges=len(timeline.times),
        edges_seen=int(seen[-1]),
        delay=duration_text(delay or 0, "delay") if wait else None,
    )
    known = (due[rounds] + wait).searchsorted(due[rounds]) if wait else np.arange(len(rounds))
    classes, lost = len(session.classes), len(labels) - len(session.labels()) if window else 0
    votes = timeline.votes(played.nodes, seen[rounds], span, known, played.truth, classes)
    scores = evaluate(graph, session.classes, played, asked_for.rule, votes, known)
    return TimedReplay(
        session.settings,
        session.regret(draws),
        replace(scores, findings=[*_findings(timing, len(rounds), lost), *scores.findings]),
        session.calibration_error(),
        overruled,
        seconds,
        time=timing,
        session=session,
    )


def _beginning(whole: Graph, edges: EdgeRows, labelled: Ints) -> Graph:
    """The graph of these edges and labelled nodes, without any node or kind that comes later."""
    nodes = np.unique(np.concatenate([edges.sources, edges.targets, labelled]))
    places = np.zeros(len(whole), np.int32)
    places[nodes] = np.arange(len(nodes))
    rows = edges.among(whole.ids.take(nodes), places)
    if rows.kinds is not None:
        used, kinds = np.unique(rows.kinds, return_inverse=True)
        rows = replace(rows, kinds=kinds, kind_names=[rows.kind_names[i] for i in used])
    graph = Graph.from_rows(replace(rows, directed=whole.relations.directed), "sum")
    return graph.with_columns(whole.attributes.take(nodes))


def _findings(timing: Timing, rounds: int, lost: int) -> list[str]:
    findings = []
    if lost:
        findings.append(
            f"The session lost {counted(lost, 'label')} whose node had left by then. A live one "
            "would need a longer `window`."
        )
    if timing.skipped:
        findings.append(f"Skipped {counted(timing.skipped, 'label')} with no time and no edge.")
    if early := timing.before_first_edge:
        findings.append(f"In {early:,} of {counted(rounds, 'round')} the node had no edge yet.")
    if 2 * timing.after_last_edge > rounds:
        findings.append(
            f"{timing.after_last_edge:,} of {counted(rounds, 'round')} came after the last edge, "
            "and so saw the whole graph."
        )
    return findings
