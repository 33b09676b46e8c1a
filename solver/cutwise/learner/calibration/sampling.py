"""How far the labels are a list of rare classes, and not a sample of the nodes.

Thirty frauds and one sound account could be either, and the labels cannot tell. So the rare
classes are given, or follow from their names, and all else changes gradually with the counts.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple

from cutwise.learner.calibration.names import rare_by_name, usual_by_name
from cutwise.learner.labels import Counts, Source
from cutwise.values import shown

# The leading rare class's share among its own labels and those of the usual classes, over which
# they turn from a sample into a list. An even sample stays one, unless `rare` was given.
_FADE, _DECLARED_FADE = (0.6, 0.8), (0.4, 0.55)
_HEAD_START = 4  # labels of the rare class, so that a short list outlasts a few others
TINY_GRAPH = 8, 32  # nodes, up to which the labels are taken as they are: wholly, and in part
_MOST_PICKED = 0.1  # of a class's labels, in what still passes for a random sample


class Sampling(NamedTuple):
    """Each weight is 0 for a sample and 1 for a list."""

    rare: tuple[int, ...] = ()
    unpicked_weight: float = 0.0  # by the labels that neither the queue nor a check chose
    weight: float = 0.0  # by those or by all labels, whichever is more


_SAMPLE = Sampling()


@dataclass(frozen=True)
class Assumptions:
    """What the settings say about the classes, which are indices."""

    shares: Mapping[int, float] = field(default_factory=dict)
    rare: tuple[int, ...] = ()
    declared: bool = False  # whether `rare` was given; with no class, the labels are a sample
    usual: int | None = None

    @classmethod
    def of(
        cls, classes: Sequence[str], rare: str | bool | None, shares: Mapping[int, float]
    ) -> Assumptions:
        named, usual = rare_by_name(classes), usual_by_name(classes)
        if not isinstance(rare, str):
            return cls(shares, named if rare is None else (), rare is not None, usual)
        given = classes.index(rare)
        # Names that contradict the user count for nothing.
        every = tuple(sorted({given, *named}))
        return cls(shares, every if len(every) < len(classes) else (given,), True, usual)

    def sampling(self, counts: Counts, nodes: int = TINY_GRAPH[1]) -> Sampling:
        if not (rare := self._rare(counts)):
            return _SAMPLE
        fade = _DECLARED_FADE if self.declared and not self.shares else _FADE

        def weight(by_class: list[int]) -> float:
            members = [by_class[label] for label in rare]
            most, others = max(members) + _HEAD_START, sum(by_class) - sum(members)
            x = _ramp(most / (most + others), *fade) if any(members) else 0.0
            return x * x * (3 - 2 * x) * _ramp(nodes, *TINY_GRAPH)

        unpicked = weight(counts.unpicked)
        return Sampling(rare, unpicked, max(unpicked, weight(counts.labels)))

    def usual_class(self, counts: Counts, rare: Sequence[int]) -> int:
        """Of the classes that are not rare: by their shares, their names, or else their labels."""
        labels, shares = counts.unpicked, self.shares
        rest = (1 - sum(shares.values())) / max(len(labels) - len(shares), 1)
        others = (label for label in range(len(labels)) if label not in rare)
        return max(others, key=lambda i: (shares.get(i, rest), i == self.usual, labels[i]))

    def calibrated(self, counts: Counts) -> bool:
        """Whether the labels and the shares tell how common each class is."""
        labels, chosen = counts.labels, counts.picked
        if len(self.shares) >= len(labels) - 1:
            return True
        random = self.declared and not self.rare  # however lopsided or sorted
        if (every := sum(labels)) in labels and not (random and every):
            return False
        doubtful, sampling = set(self._ambiguous(counts)), self.sampling(counts)
        if sampling.weight:
            doubtful.update(sampling.rare)
        if not random and any(runs := counts.table[Source.RUN]):
            chosen = list(map(add, chosen, runs))
        if any(chosen):
            doubtful.update(i for i, n in enumerate(labels) if chosen[i] > _MOST_PICKED * n)
        return doubtful <= self.shares.keys()

    def notes(
        self, counts: Counts, classes: Sequence[str], nodes: int = TINY_GRAPH[1]
    ) -> tuple[str, ...]:
        """What was assumed of lopsided labels that have two readings, and how to say otherwise."""
        sampling = self.sampling(counts, nodes)
        listed = [i for i in sampling.rare if counts.unpicked[i] and i not in self.shares]
        settled = self.declared or len(self.shares) >= len(classes) - 1
        if sampling.unpicked_weight and listed and not settled:
            names = " or ".join(shown(classes[label]) for label in listed)
            return (
                f"Most labels are {names}, so they are taken for a list of a rare class: the "
                "probabilities rank the other nodes, but are not calibrated. Give `shares` to "
                "calibrate them, or `rare=False` if the labels are a random sample.",
            )
        return tuple(
            f"Most labels are {shown(classes[label])}, so most nodes are taken to be as well. If "
            "the labels are a list of a rare class, name it with `rare`."
            for label in (() if sampling.weight else self._ambiguous(counts))
        )

    def _ambiguous(self, counts: Counts) -> tuple[int, ...]:
        """The class that has most labels, if nothing says whether most nodes have it too.

        That is never the first class, which is documented as the usual one.
        """
        labels = counts.unpicked
        most = labels.index(max(labels))
        known = self.rare or self.declared or most in self.shares
        return (most,) if most and not known and labels[most] >= _FADE[1] * sum(labels) else ()

    def _rare(self, counts: Counts) -> tuple[int, ...]:
        if not self.shares and (self.rare or self.declared):
            return self.rare
        labels = counts.unpicked if any(counts.unpicked) else counts.labels
        most, shares = labels.index(max(labels)), self.shares
        if shares:
            rest = 1 - sum(shares.values())
            small = {i for i in range(len(labels)) if shares.get(i, rest) <= 0.5}
            unknown = set(range(len(labels))) - shares.keys()
            named = {i for i in self.rare if i in small or (i in unknown and len(unknown) > 1)}
            rare = named | (small & {most})
            return tuple(sorted(rare)) if len(rare) < len(labels) else (most,)
        # History of one class is a list, unless that class is the first. A scored stream is not.
        alone = most and counts.unpicked[most] == sum(counts.unpicked) > 0
        return (most,) if alone and labels[most] >= 2 * counts.total(Source.ROUND) else ()


def _ramp(x: float, low: float, high: float) -> float:
    return min(max((x - low) / (high - low), 0.0), 1.0)
