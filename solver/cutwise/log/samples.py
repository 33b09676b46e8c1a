"""The checks of a session, and the verdicts that their samples have so far."""

from collections.abc import Mapping

from cutwise.log.events import NAMELESS, CheckDrawn


class Samples:
    """The verdicts on each check's sample. They go by id, so they outlast a change of graph.

    `shares` are those of the newest finished check over all unlabelled nodes, by class number.
    """

    def __init__(self, classes: int) -> None:
        self.checks: list[CheckDrawn] = []
        self.holding: dict[str, list[int]] = {}  # from a sampled node to its places in `checks`
        self.shares: dict[int, float] = {}
        self.withheld: set[str] = set()  # the unlabelled nodes in the samples of blind checks
        self.cancelled: set[int] = set()  # ids
        self.departed: list[dict[str, int]] = []  # [check]: the last label of each node that left
        self._classes = classes
        self._verdicts: list[list[int]] = []  # [check][class]
        self._sizes: list[int] = []  # of the samples, without the nodes that can get no verdict

    def add(self, check: CheckDrawn, departed: Mapping[str, int] | None = None) -> None:
        """A snapshot gives the nodes that have `departed` since."""
        departed = dict(departed or {})
        present = [node for node in check.sample if node != NAMELESS and node not in departed]
        for node in present:
            self.holding.setdefault(node, []).append(len(self.checks))
        self.withheld.update(present if check.blind else ())
        self.checks.append(check)
        self.departed.append(departed)
        labels = list(departed.values())
        self._verdicts.append([labels.count(label) for label in range(self._classes)])
        self._sizes.append(len(present) + sum(self._verdicts[-1]))
        self._find_shares()

    def cancel(self, id: int) -> None:
        """Its sample becomes ordinary nodes again, and it supplies no shares."""
        self.cancelled.add(id)
        self._verdicts[id - 1], self._sizes[id - 1] = [0] * self._classes, 0
        for node in self.holding.keys() & self.checks[id - 1].sample:
            self.holding[node] = places = [x for x in self.holding[node] if x != id - 1]
            if not any(self.checks[place].blind for place in places):
                self.withheld.discard(node)
            if not places:
                del self.holding[node]
        self._find_shares()

    def depart(self, node: str, label: int) -> None:
        """A sampled node leaves the graph. Its verdict stands, and if it has none, none is due."""
        for place in self.holding.pop(node):
            self.departed[place][node] = label
            self._sizes[place] -= label < 0
        self.withheld.discard(node)
        self._find_shares()

    def add_class(self) -> None:
        self._classes += 1
        for verdicts in self._verdicts:
            verdicts.append(0)
        self._find_shares()

    def is_typical(self, node: str) -> bool:
        """Whether a sampled node was drawn from all the unlabelled ones."""
        return any(self.checks[place].known is not None for place in self.holding[node])

    def note(self, node: str, old: int, new: int) -> None:
        """Count a change in a sampled node's label. A negative number means no label."""
        for place in self.holding[node]:
            if self.checks[place].blind:
                (self.withheld.add if new < 0 else self.withheld.discard)(node)
            for label, more in ((old, -1), (new, 1)):
                if label >= 0:
                    self._verdicts[place][label] += more
        self._find_shares()

    def _find_shares(self) -> None:
        shares: dict[int, float] = {}
        for check, verdicts, size in zip(self.checks, self._verdicts, self._sizes, strict=True):
            if check.known is not None and 0 < sum(verdicts) == size:
                known = check.known + [0] * (self._classes - len(check.known))
                shares = _estimate(known, verdicts, check.nodes - len(check.sample))
        if shares != self.shares:
            self.shares = shares


def _estimate(known: list[int], verdicts: list[int], unseen: int) -> dict[int, float]:
    """Each class's share, smoothed by one extra verdict so that no share is estimated as 0."""
    prior, size = 1 / len(known), sum(verdicts) + 1
    counts = [
        max(before + found + unseen * (found + prior) / size, prior)
        for before, found in zip(known, verdicts, strict=True)
    ]
    total = sum(counts)
    return {label: count / total for label, count in enumerate(counts)}
