"""What the parent of all forked servers loads, once."""

import os

from cutwise.warm import warm_up
from cutwise_service import server

warm_up()


def serve(variables, log):
    os.environ.clear()
    os.environ.update(variables)
    with open(log, "a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    server.run(server.read_settings())
