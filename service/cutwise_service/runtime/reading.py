"""Where input is read: in a thread if it proves to be brief, and else in a child process."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, BinaryIO, TypeVar

from cutwise.graph import dump_graph, map_file
from cutwise.limits import Limits
from cutwise.live import GraphSnapshot
from cutwise.readers import Labels
from cutwise_service.runtime import footprint, jobs
from cutwise_service.runtime.service import Service
from cutwise_service.store.graphs import GraphSummary
from cutwise_service.store.packing import is_large, scratch_file, write_scratch

T = TypeVar("T")

# Starting a child takes longer than reading this much.
BRIEF = {
    "max_unpacked_bytes": 1 << 19,
    "max_nodes": 30_000,
    "max_edges": 100_000,
    "max_columns": 200,
    "max_attribute_bytes": 4 << 20,
}


@dataclass(frozen=True)
class UploadedGraph(GraphSummary):
    """A graph, with its file's first edges as they were read: source, target and weight.

    `file_attributes` name the file's own node attributes, whether or not they became evidence.
    """

    first_edges: tuple[tuple[str, str, float], ...] = ()
    file_attributes: tuple[str, ...] = ()


class _NotBrief(Exception):
    """The input is within the limits so far, but too much for a thread."""


class _BriefLimits(Limits):
    """The size of a file says little: it may be packed, or declare more than it lists."""

    def check(self, name: str, found: int, what: str) -> None:
        super().check(name, found, what)
        if found > BRIEF.get(name, found):
            raise _NotBrief

    def check_declared(self, nodes: int, packed: int) -> None:
        Limits(**asdict(self)).check_declared(nodes, packed)  # a refusal needs no child
        _check_brief("max_nodes", nodes)


async def result_of(service: Service, read: Callable[[Limits], T], files: Sequence[BinaryIO]) -> T:
    """The small result of reading these open `files`."""
    workers, limits = service.workers, service.settings.limits
    with suppress(_NotBrief):
        return await workers.briefly(lambda: read(_BriefLimits(**asdict(limits))))
    async with workers.children.result(lambda: partial(read, limits), files) as result:
        return result


async def check_briefly(service: Service, read: Callable[[Limits], object]) -> None:
    """Refuse a small input that cannot be read, before a child is started to work on it."""
    with suppress(_NotBrief):
        await service.workers.briefly(lambda: read(_BriefLimits(**asdict(service.settings.limits))))


async def add_graph(
    service: Service, source: jobs.Upload | jobs.Listing, name: str | None, old: str | None = None
) -> GraphSummary:
    """Store the graph that `source` gives, or the stored graph `old` with that added."""
    summary, shown = await stored(service, source, name, old)
    return UploadedGraph(**vars(summary), **shown) if isinstance(source, jobs.Upload) else summary


async def stored(
    service: Service, source: jobs.Source, name: str | None, old: str | None = None
) -> tuple[GraphSummary, dict[str, Any]]:
    """The same, with what else the source showed."""
    graphs, workers, limits = service.graphs, service.workers, service.settings.limits

    def briefly() -> tuple[GraphSummary, dict[str, Any]]:
        brief = _BriefLimits(**asdict(limits))
        if isinstance(source, jobs.Listing) and source.files:
            _check_brief("max_unpacked_bytes", source.files[0].seek(0, 2))
        if old is not None:
            summary = graphs.store.summary(old)
            _check_brief("max_nodes", summary.nodes)
            _check_brief("max_edges", summary.edges)
            _check_brief("max_attribute_bytes", summary.evidence_bytes)
        read = source.read(brief, None if old is None else graphs.get(old))
        return graphs.add(read.graph, name), jobs.shown_by(read)

    with suppress(_NotBrief):
        return await workers.briefly(briefly)

    base = await workers.run(lambda: graphs.if_large(old)) if old else None
    mapped = graphs.file_of(base) if base else None

    def prepare() -> partial[jobs.Packed]:
        stored = mapped or (graphs.store.data(old) if old else None)
        return partial(jobs.packed_graph, source, limits, stored, graphs.store.mapped_bytes, file)

    # The server loads the new graph only when a request needs it.
    with scratch_file() as file:
        files = [*source.files, file, *filter(None, [mapped])]
        async with workers.children.result(prepare, files) as packed:
            summary = GraphSummary(name=name, **packed.facts)
            await workers.run(lambda: graphs.store.insert(summary, packed.data or map_file(file)))
            return summary, packed.shown


@asynccontextmanager
async def labels_of(
    service: Service, source: jobs.Upload, live: GraphSnapshot
) -> AsyncIterator[Labels]:
    """A file's labels, whose memory is accounted for until the caller is done with them."""
    settings, workers = service.settings, service.workers
    brief = _BriefLimits(**asdict(settings.limits))

    def prepare() -> partial[Labels | int]:
        stored = graph is live.stored
        data = file or (service.graphs.store.data(graph.id) if stored else dump_graph(graph))
        return partial(jobs.labels_for, source, settings.limits, data, settings.max_batch)

    graph = live.stored
    if live.folded or (len(live), live.version.updates) != (len(graph), 0):
        async with workers.room(footprint.packing_bytes(live, edges=False)):
            graph = await workers.run(live.without_edges)
    async with AsyncExitStack() as stack:
        labels: Labels | int
        try:
            labels = await workers.briefly(lambda: source.labels(brief, graph))
        except _NotBrief:
            file = service.graphs.file_of(graph)
            if graph is not live.stored and is_large(graph, settings.mapped_bytes):
                file = stack.enter_context(scratch_file())
                await workers.run(partial(write_scratch, graph, file))
            files = [*source.files, *filter(None, [file])]
            labels = await stack.enter_async_context(workers.children.result(prepare, files))
        count = labels if isinstance(labels, int) else len(labels.rows)
        settings.check("max_batch", count, "labels")
        assert isinstance(labels, Labels)
        async with workers.room(footprint.batch_bytes(count)):
            yield labels


def _check_brief(name: str, found: int) -> None:
    if found > BRIEF[name]:
        raise _NotBrief
