"""How a trainer begins: by learning the labels of one moment, or from what another learned."""

from contextlib import suppress
from typing import NamedTuple, TypeAlias

from cutwise.arrays import Ints
from cutwise.learner import plain
from cutwise.learner.context import Context, LabelState
from cutwise.learner.labels import Change, Counts
from cutwise.learner.options import Options
from cutwise.learner.training.schedule import Schedule
from cutwise.learner.training.trainer import Trainer
from cutwise.live import Version

# The changes of labels before each later version of the graph, and that version.
Backlog: TypeAlias = list[tuple[list[Change], Version]]


class Start(NamedTuple):
    """The graph and the labels with which a trainer begins. With a `key`, it may be stored."""

    version: Version
    labels: Ints
    picked_at: Ints
    counts: Counts
    batch: int
    thorough: bool
    key: str = ""


def new_trainer(context: Context, options: Options, version: Version, counts: Counts) -> Trainer:
    context.follow(version)
    counts = Counts.of(counts.table)  # the schedule counts on in its own
    schedule = Schedule(options.training, options.assumptions, version.nodes, counts)
    return Trainer(context, schedule, options)


def begin(trainer: Trainer, start: Start, data: bytes | None = None) -> None:
    """`data` is what `stored` gave after the same start, if it is at hand."""
    found = None
    with suppress(ValueError):
        found = data and plain.loads(data, [LabelState])
    if not found:
        return trainer.start(start.labels, start.picked_at, start.batch, start.thorough)
    labels, state, models = found
    trainer.context.restore(labels)
    trainer.load(state)
    trainer.stack.adopt(models.tobytes())


def stored(trainer: Trainer) -> bytes | None:
    """All that it has learned, unless its models are no plain arrays."""
    context, state = trainer.context, trainer.state()
    trainer.stack.fit_models()
    if not len(models := trainer.models(state)) and trainer.stack.ensemble():
        return None
    return plain.dumps([context.label_state(context.known()), state, models], [LabelState])


def work_off(trainer: Trainer, backlog: Backlog) -> None:
    for changes, version in backlog:
        trainer.replaced = []
        trainer.apply(changes)
        trainer.context.follow(version)
