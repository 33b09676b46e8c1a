"""A reverse proxy in front of a server, which can be told to fail as real ones do."""

from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = "/" + "/".join(self.path.split("/")[1 + proxy.depth :])
        reply = proxy.client.request(self.command, path, headers=self.headers.items(), content=body)
        if (self.command, path.rpartition("/")[2]) in proxy.losing:
            reply = httpx.Response(502, html="<h1>Bad Gateway</h1>")
        with suppress(ConnectionError):  # the browser may have left
            self.send_response_only(reply.status_code)
            for name, value in reply.headers.items():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

    do_GET = do_POST = do_DELETE = forward


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def proxy_to(server, depth=0):
    """It drops the first `depth` parts of a path.

    A request whose (method, last part of the path) is in `losing` is served, but gets 502.
    """
    with (
        httpx.Client(base_url=server.url, trust_env=False, timeout=120, verify=False) as client,
        _Proxy(("127.0.0.1", 0), _Handler) as proxy,
    ):
        proxy.client, proxy.depth, proxy.losing = client, depth, set()
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
