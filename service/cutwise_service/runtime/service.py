"""The parts of a running server, put together."""

from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from cutwise import Session
from cutwise.graph import dump_graph
from cutwise.warm import start_warming_up
from cutwise_service import karate
from cutwise_service.errors import CannotStart
from cutwise_service.runtime import visit
from cutwise_service.runtime.cache import Cache
from cutwise_service.runtime.catalog import Catalog
from cutwise_service.runtime.erasing import Eraser
from cutwise_service.runtime.fitting import Fitter
from cutwise_service.runtime.health import Health
from cutwise_service.runtime.keyring import Keyring
from cutwise_service.runtime.metrics import Metrics
from cutwise_service.runtime.performance import PerformanceMetrics
from cutwise_service.runtime.sessions import Sessions
from cutwise_service.runtime.turns import Batch, Turns
from cutwise_service.runtime.workers import Workers
from cutwise_service.settings import ServerSettings
from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.graph_files import GraphFiles
from cutwise_service.store.graphs import GraphStore, insert_graph, summarise
from cutwise_service.store.keys import KeyStore
from cutwise_service.store.migrate import is_current, migrate

T = TypeVar("T")


class Service:
    """Making one migrates the database and loads the kernels, or starts to compile them."""

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.database = open_database(settings)
        self.keys = Keyring(KeyStore(self.database))
        self.health = Health(self.database)
        start_warming_up()
        cache = Cache(settings.cache_bytes, settings.share_bytes)
        self.metrics = Metrics()
        self.metrics.cache_bytes.set_function(lambda: cache.size)
        self.metrics.registry.register(PerformanceMetrics(cache))
        store = GraphStore(self.database, settings.mapped_bytes)
        folder = settings.graph_folder or self.database.backend.graph_folder()
        self.graphs = Catalog(store, GraphFiles(store, folder), cache)
        self.sessions = Sessions(settings, self.database, self.graphs, cache, self.metrics)
        self.eraser = Eraser(self.database, self.graphs, self.sessions, cache)
        self.workers = Workers(settings)
        self.turns = Turns(settings, self.workers, self.sessions, self.metrics)
        self.fitter = Fitter(settings, self.workers, self.turns, self.metrics)

    async def command(
        self,
        session: str,
        command: Callable[[Session], T],
        short: bool = False,
        batch: Batch | None = None,
    ) -> T:
        """The result of `command`, once all that it appended is committed.

        One that is `short` reads and writes little, and may share its turn and its commit.
        """
        current = visit.current()

        def run(loaded: Session) -> tuple[T, bool]:
            if current.blinded:
                current.withheld = loaded.withheld
            return command(loaded), self.fitter.is_needed(session, loaded)

        result, needs_fit = await self.turns.command(session, run, short, batch)
        if needs_fit:
            self.fitter.start(session)
        return result

    def close(self) -> None:
        self.eraser.close()
        self.keys.close()
        self.workers.close()
        self.sessions.close()
        self.database.close()


def open_database(settings: ServerSettings, starting: bool = True) -> Database:
    """Only a server that is `starting` clears up, which would disturb those that are running."""
    database = Database(settings.database, settings.database_connections, settings.database_seconds)
    try:
        if starting or not is_current(database):
            migrate(database, _add_karate)
    except DatabaseFailed as failure:
        raise unopenable(database, failure) from None
    return database


def unopenable(database: Database, failure: DatabaseFailed) -> CannotStart:
    return CannotStart(
        f"The database ({database}) cannot be opened: {failure.reason}. Check --database."
    )


def _add_karate(connection: Connection) -> None:
    graph = karate.graph()
    insert_graph(connection, summarise(graph, karate.NAME), dump_graph(graph))
