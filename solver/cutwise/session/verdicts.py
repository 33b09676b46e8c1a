"""What follows from a check's events and the verdicts on its sample. It needs no learner."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain, islice
from operator import neg

from cutwise.log.events import NAMELESS, CheckDrawn, Event, Frozen
from cutwise.log.state import NONE
from cutwise.rules.sampling import interval, most_marked
from cutwise.session import check_notes
from cutwise.session.results import CheckResult

_PAGES_AT_ONCE = 20


class Verdicts:
    """A missing verdict counts as wrong, so an early result never claims more than the final one.

    An erased node also counts as wrong, although the check does not wait for it. A *head* is a
    prefix of the frozen answers, which are sorted with the surest first. In a check of one class,
    it holds all the answers whose chance reaches some threshold.

    Args:
        labels: a class's number for each sampled node, or -1 while it is open.
        read: gives the events from one number and below another.
        is_unlabelled: tells whether a node outside of the sample still lacks a label.
        missed: how many sampled nodes left the window without a label. They count as erased ones.
        earlier: the confidence of each check that asked the same before it, cancelled or not.
    """

    def __init__(
        self,
        drawn: CheckDrawn,
        classes: Sequence[str],
        labels: Sequence[int],
        read: Callable[[int, int], Iterable[Event]],
        is_unlabelled: Callable[[str], bool],
        missed: int = 0,
        earlier: Sequence[float] = (),
        cancelled: bool = False,
    ) -> None:
        self._drawn, self._classes, self._read = drawn, classes, read
        self._is_unlabelled, self._earlier, self._cancelled = is_unlabelled, earlier, cancelled
        self._counts = Counter(labels)
        self._waiting = self._counts[NONE] - drawn.sample.count(NAMELESS) - missed
        rows = list(zip(drawn.places, drawn.answers, labels, strict=True))
        self._overlooked = Counter(label for _, answer, label in rows if answer != label)
        self._against = sorted(place for place, answer, label in rows if answer != label)

    def result(self) -> CheckResult:
        drawn, against, unknown = self._drawn, len(self._against), self._counts[NONE]
        size, risk = len(drawn.sample), 1 - drawn.confidence

        def share(sure: int) -> tuple[float, float]:
            return interval(drawn.nodes, size, sure, sure + unknown, risk)

        accepted = sum(1 for _ in self.accepted())
        length, within = self._head()
        most_wrong = min(self._limit(within), accepted)
        of_all = self._limit(against) / max(drawn.nodes - size, 1)
        spent = sum(1 - each for each in self._earlier)
        result = CheckResult(
            id=drawn.id,
            error=drawn.error,
            confidence=drawn.confidence,
            nodes=drawn.nodes,
            size=size,
            open=0 if self._cancelled else self._waiting,
            wrong=against - unknown,
            done=not (self._waiting or self._cancelled),
            accuracy=share(size - against),
            shares={name: share(self._counts[label]) for label, name in enumerate(self._classes)},
            error_bound=most_wrong / accepted if accepted else of_all,
            accepted=accepted,
            most_wrong=most_wrong,
            label=drawn.label,
            threshold=self._chances[length - 1] if accepted and drawn.label is not None else None,
            cancelled=self._cancelled,
            attempt=len(self._earlier) + 1,
            joint_confidence=max(round(drawn.confidence - spent, 12), 0.0),
            notes=[],
        )
        return replace(result, notes=check_notes.notes(result, self._rare()))

    def accepted(self) -> Iterator[tuple[str, str]]:
        return ((node, label) for _, node, label in self.placed(0))

    def placed(self, start: int) -> Iterator[tuple[int, str, str]]:
        """The accepted answers as (place, node, class), from the frozen answer `start` on."""
        sample, length = set(self._drawn.sample), self._head()[0]
        for place, (node, answer) in islice(enumerate(self._answers()), min(start, length), length):
            if node != NAMELESS and node not in sample and self._is_unlabelled(node):
                yield place, node, self._classes[answer]

    def _head(self) -> tuple[int, int]:
        """The length of the longest head that passes, and its count of wrong sampled answers."""
        drawn = self._drawn
        if self._cancelled or (drawn.error is None and self._waiting):
            return 0, 0
        if drawn.error is None:
            return drawn.nodes, len(self._against)
        places = sorted(drawn.places)
        # Of the heads with the same count, the longest ends just before the next such answer.
        for length in map(self._without_a_split_tie, [drawn.nodes, *reversed(self._against)]):
            against = bisect_left(self._against, length)
            others = self._limit(against)
            # Whoever uses the threshold may apply it to the sampled nodes as well.
            whole = drawn.label is None or others + against <= drawn.error * length
            if whole and others <= drawn.error * (length - bisect_left(places, length)):
                return length, against
        return 0, 0

    def _without_a_split_tie(self, length: int) -> int:
        if self._drawn.label is None or length == self._drawn.nodes:
            return length
        return bisect_left(self._chances, -self._chances[length], key=neg)

    @cached_property
    def _chances(self) -> list[float]:
        """They fall. An erased node has that of the node before it."""
        given = chain.from_iterable(page.chances or () for page in self._pages())
        return list(accumulate(given, _or_the_last, initial=1.0))[1:]

    def _rare(self) -> list[check_notes.Rare]:
        """The classes that have under half of an even share of the frozen answers."""
        if self._drawn.label is not None:
            return []
        answers = Counter(chain.from_iterable(page.answers for page in self._pages()))
        return [
            check_notes.Rare(name, self._counts[label], self._overlooked[label])
            for label, name in enumerate(self._classes)
            if 2 * len(self._classes) * answers[label] < self._drawn.nodes
        ]

    def _limit(self, against: int) -> int:
        """The most wrong answers outside of the sample, in a head with so many inside it."""
        drawn = self._drawn
        if drawn.error is None:
            risk = 1 - drawn.confidence
            return most_marked(drawn.nodes, len(drawn.sample), against, risk) - against
        return drawn.limits[bisect_left(drawn.limits, (against, 0))][1]

    def _answers(self) -> Iterator[tuple[str, int]]:
        return chain.from_iterable(zip(x.nodes, x.answers, strict=True) for x in self._pages())

    def _pages(self) -> Iterator[Frozen]:
        first = self._drawn.number + 1
        stop = first + self._drawn.pages
        for start in range(first, stop, _PAGES_AT_ONCE):
            for page in self._read(start, min(start + _PAGES_AT_ONCE, stop)):
                assert isinstance(page, Frozen)
                yield page


def _or_the_last(last: float, chance: float | None) -> float:
    return last if chance is None else chance
