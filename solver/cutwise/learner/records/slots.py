"""A row of counters for each entity, pair of entities or category, found by hashing."""

import numpy as np

from cutwise.arrays import Floats, Growing, Ints
from cutwise.jit import bare, inlined

GROUP, FIRST, SECOND = range(3)  # the columns of a key: its group, and the columns with its ids
_BLOCK = 1 << 15


class Slots:
    """Each of the `keys` gives a record one slot, or -1 where an id is missing.

    Keys of one group share their slots. A key of one id has the same column twice.
    """

    def __init__(self, keys: Ints, width: int) -> None:
        self._keys, self._table = keys, np.full((16, 2), -1, np.int64)
        self._counters = Growing(np.zeros((0, width)))
        self._of_records = Growing(np.zeros((0, len(keys)), np.int32))

    @property
    def counters(self) -> Floats:
        """[slot, counter]"""
        return self._counters.rows

    @property
    def of_records(self) -> Ints:
        """[record, key]"""
        return self._of_records.rows

    def add(self, ids: Ints) -> None:
        """Give slots to more records, from their ids [record, column]."""
        self._number(self._keys, ids, self._of_records.grow(len(ids)))

    def keep(self, records: Ints, ids: Ints) -> None:
        """Leave only these records, which have other `ids` from now on, and the same slots."""
        self._of_records.keep(records)
        self._table[:] = -1
        found = np.empty_like(self.of_records)
        old = np.full(self._enter(self._keys, ids, found, 0) + 1, -1)  # the last is for no slot
        old[found] = self.of_records
        self._table[:, 1] = old[self._table[:, 1]]

    def of_ids(self, groups: Ints, ids: Ints) -> Ints:
        """[id, group]: the slots of single ids. One that has none gets one."""
        keys = np.column_stack([groups, np.zeros((len(groups), 2), np.int64)])
        found = np.empty((len(ids), len(groups)), np.int32)
        self._number(keys, ids.astype(np.int32).reshape(-1, 1), found)
        return found

    def _number(self, keys: Ints, ids: Ints, found: Ints) -> None:
        used = len(self._counters)
        self._counters.grow(self._enter(keys, ids, found, used) - used)

    def _enter(self, keys: Ints, ids: Ints, found: Ints, used: int) -> int:
        """New ones get the slots from `used` on. It gives the next."""
        for start in range(0, len(ids), _BLOCK):
            some = slice(start, start + _BLOCK)
            if (needed := 3 * (used + found[some].size) // 2) >= len(self._table):
                self._table = _rehashed(self._table, 1 << needed.bit_length())
            used = _number(self._table, keys, ids[some], used, found[some])
        return used


def _rehashed(old: Ints, size: int) -> Ints:
    _copy(old, new := np.full((size, 2), -1, np.int64))
    return new


@inlined
def _code(key: Ints, first: int, second: int) -> int:
    """Ids are below 2^30. The groups of pairs are below 7, and those of single ids any number."""
    if key[FIRST] == key[SECOND]:
        return int(7 << 60 | key[GROUP] << 30 | first)
    return int(key[GROUP] << 60 | first << 30 | second)


@inlined
def _place(table: Ints, code: int) -> int:
    """Where the table [place, code or slot] has a code or would put it, by linear probing."""
    mixed = np.uint64(code ^ code >> 29) * np.uint64(0x9E3779B97F4A7C15)
    place = int(np.int64(mixed >> np.uint64(24))) & len(table) - 1
    while table[place, 0] != code and table[place, 0] != -1:
        place = place + 1 & len(table) - 1
    return place


@bare
def _number(table: Ints, keys: Ints, ids: Ints, used: int, found: Ints) -> int:
    for record in range(len(ids)):
        for key in range(len(keys)):
            first, second = ids[record, keys[key, FIRST]], ids[record, keys[key, SECOND]]
            found[record, key] = -1
            if first >= 0 and second >= 0:
                code = _code(keys[key], first, second)
                place = _place(table, code)
                if table[place, 0] == -1:
                    table[place, 0], table[place, 1] = code, used
                    used += 1
                found[record, key] = table[place, 1]
    return used


@bare
def _copy(old: Ints, new: Ints) -> None:
    for i in range(len(old)):
        if old[i, 0] != -1:
            place = _place(new, old[i, 0])
            new[place, 0], new[place, 1] = old[i, 0], old[i, 1]
