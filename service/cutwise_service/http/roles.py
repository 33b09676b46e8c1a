"""What each role may do, and in whose name."""

from dataclasses import dataclass

import numpy as np
from fastapi import Request

from cutwise.live import LiveGraph
from cutwise.log import Added
from cutwise.values import shown
from cutwise_service.errors import Forbidden
from cutwise_service.store.keys import ROLES, Role

# By the names of the routes. Any other GET takes `read`, and all the rest takes `admin`.
_NEEDS: dict[str, Role] = {
    **dict.fromkeys(("search_graph", "neighbourhood", "scores", "explain", "history"), "read"),
    **dict.fromkeys(("search_session", "session_neighbourhood", "node_facts"), "read"),
    **dict.fromkeys(("predict", "predict_many", "reveal", "add_labels", "withdraw"), "review"),
    **dict.fromkeys(("claim", "lease", "release", "add_to_session", "add_records"), "review"),
    "export_session": "admin",
}


@dataclass(frozen=True)
class Caller:
    """`name` is null for the server's own key, and on a server without keys."""

    name: str | None
    role: Role


OWNER = Caller(None, "admin")


def role_for(route: str, method: str) -> Role:
    return _NEEDS.get(route, "read" if method == "GET" else "admin")


def check_role(request: Request, route: str) -> None:
    caller: Caller | None = request.scope["caller"]  # None where no key is needed
    needed = role_for(route, request.method)
    if ROLES.index(caller.role if caller else "read") < ROLES.index(needed):
        raise Forbidden(
            f"This takes a key with the role {needed}, and yours may do less. Ask for one."
        )


def check_weakens_nothing(request: Request, graph: LiveGraph, event: Added) -> None:
    """Weights are summed, so one of the opposite sign would remove an edge, or nearly."""
    if request.scope["caller"].role == "admin":
        return
    signs = np.sign(event.weights)
    for sign in (-1, 1) if graph.version.signed else (-1,):
        rows = np.flatnonzero(signs == sign).tolist()
        ends = [[end[row] for row in rows] for end in (event.sources, event.targets)]
        places = np.array([graph.indices(end) for end in ends])
        old = np.flatnonzero((places >= 0).all(axis=0))
        if len(old) and (opposed := graph.are_tied(places[0, old], places[1, old], -sign)).any():
            u, v = (shown(end[old[opposed.argmax()]]) for end in ends)
            raise Forbidden(
                f"{u} and {v} have an edge of the opposite sign, which this one would weaken or "
                "remove. That takes a key with the role admin.",
            )


def author(request: Request, given: str | None) -> str | None:
    """The `reviewer` of a request: its key's name, or with no such name the one that it gives."""
    name: str | None = request.scope["caller"].name
    if name is None:
        settings = request.app.state.service.settings
        settings.check("max_id_length", len(given or ""), "characters in `reviewer`")
        return given
    if given not in (None, name):
        raise Forbidden(
            f"This key acts as {shown(name)}, not as {shown(given)}. Leave `reviewer` out."
        )
    return name
