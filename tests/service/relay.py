"""A network between a replica and its database, which can hold up what the replica sends."""

import socket
from contextlib import suppress
from threading import Event, Thread
from urllib.parse import urlsplit


class Relay:
    """Connect to `self.url` in place of `url`."""

    def __init__(self, url):
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.holding, self._released, self._drained = Event(), Event(), Event()
        self._mark = None

    def __enter__(self):
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._released.set()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def hold_at(self, mark, both_ways=True):
        """Stop the next connection that sends these bytes, just before them."""
        self._mark, self._both_ways = mark, both_ways

    def release(self):
        """Deliver what was held, and wait until the database has closed that connection."""
        self._released.set()
        assert self._drained.wait(30)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, socket.create_connection(("127.0.0.1", self._port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            held = Event()
            answers = Thread(target=self._answer, args=[server, client, held], daemon=True)
            answers.start()
            with suppress(OSError):
                while data := client.recv(1 << 20):
                    if self._mark and (place := data.find(self._mark)) >= 0:
                        self._mark = None
                        server.sendall(data[:place])
                        data = data[place:]
                        held.set()
                        self.holding.set()
                        self._released.wait()
                    server.sendall(data)
            with suppress(OSError):
                server.shutdown(socket.SHUT_WR)
            answers.join()
        if held.is_set():
            self._drained.set()

    def _answer(self, server, client, held):
        with suppress(OSError):
            while data := server.recv(1 << 20):
                if not (held.is_set() and self._both_ways):
                    client.sendall(data)
        with suppress(OSError):
            if held.is_set() and self._both_ways:
                self._released.wait()
            client.shutdown(socket.SHUT_RDWR)
