"""Waiting for what happens in its own time."""

import time


def eventually(look, seconds=120):
    """The first true result of `look`."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def await_health(client, status):
    """/healthz gives its last verdict while a probe is slow, as it may be on a busy machine."""
    eventually(lambda: client.get("/healthz").status_code == status, 30)
