"""The reasons for a prediction as they were when it was made, from the log up to there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral

from msgspec import structs

from cutwise.errors import Conflict, InvalidInput
from cutwise.graph import Graph
from cutwise.log.events import Added, Event, Predicted
from cutwise.log.journal import Journal
from cutwise.schema import NUMBER
from cutwise.session import views
from cutwise.session.core import Core
from cutwise.session.history import with_edges
from cutwise.session.results import Explanation
from cutwise.values import Name, as_count, as_text, shown


def recalling(
    core: Core, journal: Journal, node: Name, id: int, limit: int
) -> Callable[[], Explanation]:
    made, limit = _prediction(core, as_text(node), id), as_count(limit, "`limit`", 1)
    earlier = partial(core.reading, _Before(journal, made))
    return partial(_explanation, earlier, made, limit, core.state.moved_at)


def _prediction(core: Core, node: str, id: int) -> Predicted:
    if isinstance(id, Integral) and 0 <= id < core.state.length:
        for event in core.journal.read(int(id), int(id) + 1):
            if isinstance(event, Predicted) and event.node == node:
                return event
    raise InvalidInput(
        f"The node {shown(node)} has no prediction {shown(id)}. Give the `id` of one of its "
        "predictions, which its history lists.",
        "prediction",
    )


def _explanation(
    earlier: Callable[[], Core], made: Predicted, limit: int, moved_at: int
) -> Explanation:
    core = earlier()
    state, settings = core.state, core.requested
    if made.number < moved_at and not state.graph.stored.edges:  # it is a tombstone
        raise Conflict(
            f"The graph on which prediction {made.number} was made has been deleted, so its "
            "reasons are gone. The log still has its answer and its probabilities."
        )
    found = views.explanation(core, state.graph.index(made.node), limit)
    if settings.rule != "guarded":  # whose predictions have their strategy there, and no belief
        return found
    return replace(found, probabilities=dict(zip(state.classes, made.probabilities, strict=True)))


class _Before:
    """A journal that ends before a prediction."""

    def __init__(self, journal: Journal, made: Predicted) -> None:
        self._journal, self._made = journal, made

    def read(self, start: int, stop: int | None = None) -> Iterator[Event]:
        end = self._made.number
        for event in self._journal.read(start, end if stop is None else min(stop, end)):
            if isinstance(event, Added) and end <= event.last_prediction:
                yield _up_to(event, self._made.node)
                return
            yield event

    def graph(self, id: str) -> Graph:
        return self._journal.graph(id)

    def append(self, events: Sequence[Event]) -> None:
        raise Conflict("The past cannot be changed.")

    def keep(self, graph: Graph) -> None:
        raise Conflict("The past cannot be changed.")


def _up_to(event: Added, record: str) -> Added:
    """Its later records become bare nodes, so that the others keep their indices."""
    after = event.nodes[event.nodes.index(record) + 1 :]
    later = {node for node in after if NUMBER in event.attributes[node]}
    kept = [source not in later for source in event.sources]
    attributes = {node: row for node, row in event.attributes.items() if node not in later}
    return structs.replace(with_edges(event, kept), attributes=attributes)
