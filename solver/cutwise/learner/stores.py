"""Where fitted models are kept. A key is a digest of all that the fit saw, so none goes stale."""

from typing import Protocol, runtime_checkable

_RECENT = 4


@runtime_checkable
class FitStore(Protocol):
    """It is a cache: a model that it lacks is fitted again, and comes out the same."""

    def fit(self, key: str) -> bytes | None: ...

    def keep_fit(self, key: str, data: bytes) -> None: ...


class RecentFits:
    """The latest few, in memory."""

    def __init__(self) -> None:
        self._fits: dict[str, bytes] = {}

    def fit(self, key: str) -> bytes | None:
        return self._fits.get(key)

    def keep_fit(self, key: str, data: bytes) -> None:
        self._fits = dict([*self._fits.items(), (key, data)][-_RECENT:])
