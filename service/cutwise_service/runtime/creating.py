"""Making a session, once for each key that its caller gives."""

import json
import time
from hashlib import sha256

from cutwise.session import Settings
from cutwise_service.runtime.service import Service
from cutwise_service.store.sessions import SessionRecord


def id_prefix(caller: str | None, key: str | None, *request: object) -> str | None:
    """How the id begins of the session that this caller's `request` makes under this key.

    The rest of the id is random. If a deleted session's id came back, a replica that still had
    that session in memory could take it for the new one.
    """
    if key is None:
        return None
    return sha256(json.dumps([caller, key, *request], sort_keys=True).encode()).hexdigest()[:16]


def create(service: Service, graph: str, settings: Settings, prefix: str | None) -> SessionRecord:
    """A new session, or the one that was made before with this `prefix`."""
    loaded = service.graphs.get(graph)
    setup = settings.on(loaded, 0, time.time())
    service.sessions.check_fits(loaded, settings, settings.classes)
    return service.sessions.store.add(settings, setup, prefix)
