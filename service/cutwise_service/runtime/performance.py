"""The latest figures of some sessions as metrics. A scrape loads no session and takes no turn."""

from collections.abc import Iterator
from datetime import datetime

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cutwise import InvalidInput, Session
from cutwise.monitoring import Period
from cutwise_service.runtime.cache import Cache

MOST_SESSIONS = 20
_WAIT_SECONDS = 0.02  # for a session that is at work, after which its last figures serve
_GAUGES = {
    "start": "When the period began.",
    "predictions": "Nodes that were predicted in the period.",
    "labelled": "Those that have a label.",
    "pending": "Those that have none.",
    "flagged": "Those whose answer is the class to find.",
    "expected": "The sum of their chances of that class.",
    "found": "Those that are known to be of that class.",
    "precision": "The share of the flagged that are of the class.",
    "recall": "The share of the found that were flagged.",
    "average_precision": "The average precision of the chances.",
    "cost": "What the wrong answers cost.",
    "score_drift": "The population stability index of the scores.",
    "input_drift": "The largest population stability index of an input.",
    "drift": "1 if the scores or the inputs moved.",
    "recall_fell": "1 if recall fell.",
}


class PerformanceMetrics(Collector):
    """It covers the sessions that were used last, among those on records or with a name."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._last: dict[str, dict[str, Period]] = {}

    def describe(self) -> list[GaugeMetricFamily]:
        return [
            GaugeMetricFamily(f"cutwise_period_{name}", text, labels=["session", "period"])
            for name, text in _GAUGES.items()
        ]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        loaded = [(id, each.session) for id, each in self._cache.of_kind("session")]
        watched = [(id, each) for id, each in loaded if each.name or each.live.schema.records]
        self._last = found = {id: self._periods(id, x) for id, x in watched[-MOST_SESSIONS:]}
        for name, family in zip(_GAUGES, self.describe(), strict=True):
            for id, periods in found.items():
                for which, period in periods.items():
                    if (value := getattr(period, name)) is not None:
                        number = value.timestamp() if isinstance(value, datetime) else float(value)
                        family.add_metric([id, which], number)
            yield family

    def _periods(self, id: str, session: Session) -> dict[str, Period]:
        try:
            sums = session.sums_if_free(_WAIT_SECONDS)
        except InvalidInput:  # its times are plain numbers, among which a week has no length
            return {}
        if sums is None:
            return self._last.get(id, {})
        found = {"latest": next(iter(sums.periods(last=1)), None), "complete": sums.last_complete()}
        return {which: period for which, period in found.items() if period}
