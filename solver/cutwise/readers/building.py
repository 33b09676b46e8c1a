"""From what a file or a frame holds to a graph, with notes on what deserves a look."""

import unicodedata
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.graph import Attributes, Graph, Ids
from cutwise.graph.edges import EdgeRows
from cutwise.limits import Limits
from cutwise.readers.options import Options
from cutwise.schema import Schema
from cutwise.schema.cells import first

_SAMPLE_ROWS = 200_000
_FEW = 0.02  # this share of the pairs may be slips


@dataclass(frozen=True)
class Contents:
    """A file as read. `attributes` has the values of each node attribute by id.

    `one_way` is whether the file says that edges have a direction. `schema` says how their ends and
    times were read.
    """

    rows: EdgeRows
    notes: list[str]
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    one_way: bool = False
    schema: Schema = field(default_factory=Schema)


class Built(NamedTuple):
    """As in a `GraphFile`. The `rows` are kept only if they have times."""

    graph: Graph
    attributes: dict[str, dict[str, str]]
    first_edges: tuple[tuple[str, str, float], ...]
    rows: EdgeRows | None = None


def build(contents: Contents, options: Options, limits: Limits) -> Built:
    ids = Ids.of(contents.rows.ids)
    notes = [*contents.notes, *_look_alikes(ids)]
    attributes = contents.attributes
    rows = replace(contents.rows, ids=ids, directed=bool(options.get("directed")))
    if rows.directed and rows.two_way is not None and len(rows.weights) and rows.two_way.all():
        raise InvalidInput(
            "The file says that its edges have no direction. Leave out `directed`.", "directed"
        )
    if options.get("directed") is None:
        notes += _direction_notes(rows, contents.one_way)
    top = zip(rows.sources[:5], rows.targets[:5], rows.weights[:5].tolist(), strict=True)
    edges = tuple((ids[source], ids[target], weight) for source, target, weight in top)
    # With no name left on them here, the rows are freed before the matrix takes its memory.
    handed, schema, timed = [rows], contents.schema, None if rows.times is None else rows
    del contents, rows, ids, top
    graph = Graph.from_rows(handed.pop(), options.get("duplicates", "auto"), notes, limits)
    graph.attributes = Attributes(None, schema)
    return Built(graph, attributes, edges, timed)


def _look_alikes(ids: Ids) -> list[str]:
    """A note if two ids seem meant as one, such as 7 and 7.0, or Ann and ANN."""
    column = ids.column()
    simple, foreign = pc.ascii_lower(column), pc.invert(pc.string_is_ascii(column))
    if foreign.true_count:
        texts = Ids.from_arrow(column.filter(foreign))
        folded = pa.array((unicodedata.normalize("NFKC", x).casefold() for x in texts), simple.type)
        simple = pc.replace_with_mask(simple, foreign, folded)
    if (pointed := pc.ends_with(simple, ".0")).true_count:
        simple = pc.if_else(pointed, pc.utf8_slice_codeunits(simple, 0, -2), simple)
    simple = pc.ascii_trim(simple, " .")
    if not (odd := pc.not_equal(simple, column)).true_count:
        return []
    # Two that are spelled otherwise may share their simplest spelling, or a third may have it.
    others, simple = column.filter(odd), simple.filter(odd)
    firsts = pc.index_in(simple, simple).to_numpy()
    if (again := firsts != np.arange(len(firsts))).any():
        twins = [others[place].as_py() for place in (again.argmax(), firsts[again.argmax()])]
    elif (place := first((found := pc.index_in(column, simple)).is_valid())) is not None:
        twins = [ids[place], others[found[place].as_py()].as_py()]
    else:
        return []
    one, other = (ascii(node[:80]) for node in sorted(twins))
    return [f"Ids are kept exactly, so {one} and {other} are two nodes."]


def _direction_notes(rows: EdgeRows, declared: bool) -> list[str]:
    """An undirected list has each pair once, or each in both directions with equal weight."""
    # Both rows of a pair are in the sample, or neither.
    step = len(rows.weights) // _SAMPLE_ROWS + 1
    chosen = ((rows.sources ^ rows.targets) % step == step // 2) & (rows.sources != rows.targets)
    if rows.two_way is not None:
        chosen &= ~rows.two_way
    sources, targets = rows.sources[chosen].astype(np.int64), rows.targets[chosen]
    keys = np.minimum(sources, targets) * len(rows.ids) + np.maximum(sources, targets)
    pairs, pair = np.unique(keys, return_inverse=True)
    way = np.sign(targets - sources)
    both = np.abs(np.bincount(pair, way)) < np.bincount(pair)
    size = np.bincount(pair, np.abs(rows.weights[chosen]))
    uneven = np.abs(np.bincount(pair, way * rows.weights[chosen])) > 1e-9 * size
    if uneven.sum() <= _FEW * len(pairs) or not (declared or both.sum() > _FEW * len(pairs)):
        return []
    return ["The edges look directed. Set `directed` to let the learner tell the two ways apart."]
