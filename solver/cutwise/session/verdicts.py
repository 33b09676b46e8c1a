"""What follows from a check's events and the verdicts on its sample. It needs no learner."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from cutwise.log.events import NAMELESS, CheckDrawn, Event, Frozen
from cutwise.log.state import NONE
from cutwise.rules.sampling import interval, most_marked
from cutwise.session.results import CheckResult

_PAGES_AT_ONCE = 20


class Verdicts:
    """A missing verdict counts as wrong, so an early result never claims more than the final one.

    An erased node also counts as wrong, although the check does not wait for it. A *head* is a
    prefix of the frozen answers, which are sorted with the surest first.

    Args:
        labels: a class's number for each sampled node, or -1 while it is open.
        read: gives the events from one number and below another.
        is_unlabelled: tells whether a node outside of the sample still lacks a label.
        missed: how many sampled nodes left the window without a label. They count as erased ones.
    """

    def __init__(
        self,
        drawn: CheckDrawn,
        classes: Sequence[str],
        labels: Sequence[int],
        read: Callable[[int, int], Iterable[Event]],
        is_unlabelled: Callable[[str], bool],
        missed: int = 0,
    ) -> None:
        self._drawn, self._classes, self._read = drawn, classes, read
        self._is_unlabelled = is_unlabelled
        self._counts = Counter(labels)
        self._waiting = self._counts[NONE] - drawn.sample.count(NAMELESS) - missed
        rows = zip(drawn.places, drawn.answers, labels, strict=True)
        self._against = sorted(place for place, answer, label in rows if answer != label)

    def result(self) -> CheckResult:
        drawn, against, unknown = self._drawn, len(self._against), self._counts[NONE]
        size, risk = len(drawn.sample), 1 - drawn.confidence

        def share(sure: int) -> tuple[float, float]:
            return interval(drawn.nodes, size, sure, sure + unknown, risk)

        accepted = sum(1 for _ in self.accepted())
        most_wrong = min(self._limit(self._head()[1]), accepted)
        of_all = self._limit(against) / max(drawn.nodes - size, 1)
        return CheckResult(
            id=drawn.id,
            error=drawn.error,
            confidence=drawn.confidence,
            nodes=drawn.nodes,
            size=size,
            open=self._waiting,
            wrong=against - unknown,
            done=not self._waiting,
            accuracy=share(size - against),
            shares={name: share(self._counts[label]) for label, name in enumerate(self._classes)},
            error_bound=most_wrong / accepted if accepted else of_all,
            accepted=accepted,
            most_wrong=most_wrong,
        )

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
        if drawn.error is None:
            return (0, 0) if self._waiting else (drawn.nodes, len(self._against))
        places = sorted(drawn.places)
        # Of the heads with the same count, the longest ends just before the next such answer.
        for against, length in reversed(list(enumerate([*self._against, drawn.nodes]))):
            if self._limit(against) <= drawn.error * (length - bisect_left(places, length)):
                return length, against
        return 0, 0

    def _limit(self, against: int) -> int:
        """The most wrong answers outside of the sample, in a head with so many inside it."""
        drawn = self._drawn
        if drawn.error is None:
            risk = 1 - drawn.confidence
            return most_marked(drawn.nodes, len(drawn.sample), against, risk) - against
        return drawn.limits[bisect_left(drawn.limits, (against, 0))][1]

    def _answers(self) -> Iterator[tuple[str, int]]:
        first = self._drawn.number + 1
        stop = first + self._drawn.pages
        for start in range(first, stop, _PAGES_AT_ONCE):
            for page in self._read(start, min(start + _PAGES_AT_ONCE, stop)):
                assert isinstance(page, Frozen)
                yield from zip(page.nodes, page.answers, strict=True)
