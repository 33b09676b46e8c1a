"""A table to try Cutwise on. It is simulated, so figures on it say nothing about real fraud."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Floats, Ints
from cutwise.values import as_count

_START = np.datetime64("2025-01-01", "s")
_DAY, _DAYS = 86_400, 120


def payments(rows: int = 20_000, seed: int = 0) -> Any:
    """An Arrow table of card payments over four months, in order of time.

    Its columns are id, time, card, device, merchant, amount, label and label_time. About 2% of the
    labels are fraud, and the rest are ok. A fraud is reported after a few days, and a sound payment
    is known to be so after 14.

    Frauds come from rings that use many cards on few devices, from stolen cards that are spent in a
    burst, and from merchants that are compromised for some weeks. Honest people also share
    devices, change them and go on sprees, so no single sign is sure.
    """
    market = _Market(as_count(rows, least=1, option="rows"), as_count(seed, option="seed"))
    market.share_devices(0.03, size=25, days=_DAYS, fraud=False)  # kiosks and offices
    market.share_devices(0.008, size=20, days=14, fraud=True)
    market.burst(0.02, new_device=0.3, markup=1.2, fraud=False)
    market.burst(0.006, new_device=0.9, markup=2.0, fraud=True)
    market.compromise_merchants(0.006)
    return market.table()


class _Market:
    """Ordinary payments, of which each method rewrites a share."""

    def __init__(self, rows: int, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        self.rows, self.cards, self.merchants = rows, rows // 12 + 1, rows // 100 + 1
        self.day: Floats = random.uniform(0, _DAYS, rows)
        self.card = self._popular(self.cards, 0.8)
        self.merchant = self._popular(self.merchants, 0.7)
        # A card is mostly used on its household's device, and now and then on a second one.
        households = random.integers(self.cards, size=self.cards)
        self.device = np.where(random.random(rows) < 0.85, households[self.card], ~self.card)
        self.devices = self.cards
        habit = random.normal(3.5, 0.7, self.cards)
        self.amount: Floats = random.lognormal(habit[self.card], 0.5)
        self.fraud = np.zeros(rows, bool)
        self._unused = random.permutation(rows)

    def share_devices(self, share: float, size: int, days: int, fraud: bool) -> None:
        rows, group = self._groups(share, size, fraud)
        start = self.random.uniform(0, _DAYS - days, len(rows))
        self.day[rows] = start[group] + self.random.uniform(0, days, len(rows))
        self.device[rows] = self._new_devices(group)

    def burst(self, share: float, new_device: float, markup: float, fraud: bool) -> None:
        """Several payments with one card within hours."""
        rows, group = self._groups(share, 5, fraud)
        first = rows[group]
        self.day[rows] = self.day[first] + self.random.exponential(0.1, len(rows))
        self.card[rows] = self.card[first]
        self.amount[rows] = self.amount[first] * markup * self.random.lognormal(0, 0.6, len(rows))
        moved = (self.random.random(len(rows)) < new_device)[group]
        self.device[rows] = np.where(moved, self._new_devices(group), self.device[first])

    def compromise_merchants(self, share: float) -> None:
        rows, group = self._groups(share, 20, True)
        start = self.random.uniform(0, _DAYS - 14, len(rows))
        self.day[rows] = start[group] + self.random.uniform(0, 14, len(rows))
        self.merchant[rows] = self.random.integers(self.merchants, size=len(rows))[group]

    def table(self) -> Any:
        seconds = (self.day * _DAY).astype(np.int64)
        wait = np.where(self.fraud, 0.5 + self.random.gamma(2, 1.5, self.rows), 14)
        columns = {
            "time": _START + seconds,
            "card": self._names("c", self.card),
            "device": self._names("d", self.device),
            "merchant": self._names("m", self.merchant),
            "amount": self.amount.round(2),
            "label": np.where(self.fraud, "fraud", "ok"),
            "label_time": _START + seconds + (wait * _DAY).astype(np.int64),
        }
        table = pa.table(columns).take(np.argsort(seconds, kind="stable"))
        return table.add_column(0, "id", _numbered("p", np.arange(self.rows)))

    def _popular(self, things: int, spread: float) -> Ints:
        weights = self.random.lognormal(0, spread, things)
        return self.random.choice(things, self.rows, p=weights / weights.sum())

    def _groups(self, share: float, size: int, fraud: bool) -> tuple[Ints, Ints]:
        """Rows that nothing has changed yet, and the number of each one's group."""
        count = round(share * self.rows)
        rows, self._unused = self._unused[:count], self._unused[count:]
        self.fraud[rows] = fraud
        return rows, self.random.integers(count // size + 1, size=count)

    def _new_devices(self, group: Ints) -> Ints:
        self.devices += len(group)
        return self.devices - len(group) + group

    def _names(self, prefix: str, things: Ints) -> Any:
        """Numbered at random, so that a name tells nothing."""
        distinct, places = np.unique(things, return_inverse=True)
        return _numbered(prefix, self.random.permutation(len(distinct))[places])


def _numbered(prefix: str, numbers: Ints) -> Any:
    digits = pc.utf8_lpad(pa.array(numbers).cast(pa.string()), len(str(numbers.max())), "0")
    return pc.binary_join_element_wise(prefix, digits, "")
