"""Servers that start in a fraction of a second, as forks of a process that has the code loaded."""

import multiprocessing
import os

from tests.service import preloaded
from tests.service.server import Server, environment

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([preloaded.__name__])


class ForkedServer(Server):
    def launch(self):
        self.log.write_text("")
        self.process = _Fork(environment(**self.settings), self.log)


class _Fork:
    """The part of `subprocess.Popen` that `Server` uses."""

    def __init__(self, variables, log):
        self._process = _CONTEXT.Process(target=preloaded.serve, args=(variables, log), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self):
        self._process.join()
