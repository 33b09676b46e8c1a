"""A session's fitted models. They are a cache, and go with the session and at each erasure."""

from contextlib import suppress

from sqlalchemy import Connection, select

from cutwise_service.store.database import Database, DatabaseFailed, Refused
from cutwise_service.store.tables import fits, sessions


class StoredFits:
    """The library's `FitStore`, for one who read the log after the erasure at `erased_at`."""

    def __init__(self, database: Database, session: str, erased_at: int) -> None:
        self._database, self._session, self._erased_at = database, session, erased_at

    def fit(self, key: str) -> bytes | None:
        for (data,) in self._database.rows(select(fits.c.data).filter_by(**self._own(key))):
            return bytes(data)
        return None

    def keep_fit(self, key: str, data: bytes) -> None:
        """It keeps nothing if the session is gone, or has had another erasure since."""
        current = select(sessions.c.id).filter_by(id=self._session, erased_at=self._erased_at)

        def write(connection: Connection) -> None:
            if connection.scalar(current.with_for_update(key_share=True)):
                connection.execute(fits.delete().filter_by(**self._own(key)))
                connection.execute(fits.insert(), {**self._own(key), "data": data})

        with suppress(Refused, DatabaseFailed):
            self._database.transact(write, len(data))

    def _own(self, key: str) -> dict[str, str]:
        return {"session": self._session, "key": key}
