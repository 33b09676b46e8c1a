"""What the library answers in memory, in the shape of the service's replies."""

import msgspec

from cutwise import Session
from cutwise_service import karate


def plain(result):
    return msgspec.json.decode(msgspec.json.encode(result))


def timeless(events):
    return [{name: value for name, value in event.items() if name != "time"} for event in events]


def twin(graph=None, **settings):
    """The library's session for `api.new_session` with the same settings."""
    return Session(graph or karate.graph(), **{"classes": karate.CLASSES, "seed": 1, **settings})


def played(session, rows):
    return [
        (plain(session.predict(node)), plain(session.reveal(node, label))) for node, label in rows
    ]
