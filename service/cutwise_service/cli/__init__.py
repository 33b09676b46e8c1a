"""The command line. The library is imported inside the commands, so that help comes at once."""

from importlib.metadata import version
from typing import Annotated

import typer

from cutwise_service.cli.backtest import backtest
from cutwise_service.cli.check import check, checked
from cutwise_service.cli.evaluate import evaluate
from cutwise_service.cli.inspect import inspect
from cutwise_service.cli.keys import keys
from cutwise_service.cli.options import with_flag_groups
from cutwise_service.cli.predict import predict
from cutwise_service.cli.save import save
from cutwise_service.cli.serve import serve
from cutwise_service.cli.startup import run_as_process

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (serve, backtest, evaluate, predict, check, checked, inspect, save):
    app.command(context_settings={"allow_extra_args": command is serve})(with_flag_groups(command))
app.add_typer(keys, name="keys")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"cutwise {version('cutwise')}")
        raise typer.Exit


@app.callback()
def _cutwise(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Online node classification on a graph, with a regret guarantee."""


def main() -> None:
    run_as_process(app)
