"""The fewest groups that items can be split into: graph colouring, with a test on whole groups."""

from collections.abc import Callable

from cutwise.theory.limits import Budget


def fewest_groups(conflicts: list[int], fits: Callable[[int], bool], budget: Budget) -> int:
    """The least number of groups that hold every item, each with no conflict and passing `fits`.

    Sets of items are integers with a bit for each, and `conflicts[i]` is those that cannot join
    item i. Any part of a group that fits must fit too.
    """
    clique = _large_clique(conflicts, budget)
    groups = [1 << item for item in clique]
    barred = [conflicts[item] for item in clique]
    fewest = len(conflicts)

    def place(items: list[int]) -> None:
        nonlocal fewest
        if not items:
            fewest = len(groups)
            return
        budget.spend(10 + len(items) * (2 + len(groups) // 2))
        # The item with the fewest groups open to it fails soonest.
        item = max(items, key=lambda i: sum([others >> i & 1 for others in barred]))
        bit, rest = 1 << item, [other for other in items if other != item]
        for number in range(len(groups)):
            group, others = groups[number], barred[number]
            if not others & bit and fits(group | bit):
                groups[number], barred[number] = group | bit, others | conflicts[item]
                place(rest)
                groups[number], barred[number] = group, others
                if len(groups) >= fewest:
                    return
        if len(groups) + 1 < fewest:
            groups.append(bit)
            barred.append(conflicts[item])
            place(rest)
            groups.pop()
            barred.pop()

    place([item for item in _most_conflicts_first(conflicts) if item not in clique])
    return fewest


def undominated(conflicts: list[int]) -> list[int]:
    """The items that decide the number of groups when only conflicts matter.

    An item whose conflicts are all another's too can always join that one's group.
    """
    kept, before = list(range(len(conflicts))), 0
    while len(kept) != before:
        before, alive = len(kept), sum(1 << item for item in kept)
        for item in list(kept):
            own = conflicts[item] & alive
            if any(other != item and own & conflicts[other] == own for other in kept):
                kept.remove(item)
                alive ^= 1 << item
    return kept


def _large_clique(conflicts: list[int], budget: Budget) -> list[int]:
    """Items that all conflict, and so need a group each: the best of a greedy try from each."""
    order, best = _most_conflicts_first(conflicts), list[int]()
    budget.spend(len(order) ** 2)
    for first in order:
        clique, candidates = [first], conflicts[first]
        for item in order:
            if candidates >> item & 1:
                clique.append(item)
                candidates &= conflicts[item]
        best = max(best, clique, key=len)
    return best


def _most_conflicts_first(conflicts: list[int]) -> list[int]:
    return sorted(range(len(conflicts)), key=lambda item: -conflicts[item].bit_count())
