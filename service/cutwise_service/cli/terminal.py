"""JSON and reports; and errors, notes and progress, which go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NoReturn

import typer

from cutwise.errors import CutwiseError
from cutwise.options import GRAPH_OPTIONS, LABEL_OPTIONS, PREFIXED_OPTIONS
from cutwise_service.cli.options import (
    GraphFlags,
    LabelFlags,
    LayoutFlags,
    RecordSettingFlags,
    SettingFlags,
    TableFlags,
    TimeFlags,
)

_GROUPS = (
    GraphFlags,
    LabelFlags,
    SettingFlags,
    TimeFlags,
    LayoutFlags,
    TableFlags,
    RecordSettingFlags,
)
_FLAGS = {each.name for group in _GROUPS for each in fields(group)}
_UNPREFIXED = ("after", "dates")  # one flag serves for the edges and the labels
_REPEATED = {"classes": "class", "shares": "share", "costs": "cost", "links": "link"}
_OPTIONS = GRAPH_OPTIONS | LABEL_OPTIONS | PREFIXED_OPTIONS
_SWITCHES = {name for name, option in _OPTIONS.items() if option.is_switch}


def printable(text: str) -> str:
    """A user's text with control characters spelt out, so that it cannot drive the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        # A progress bar replaces `sys.stderr`, to keep such lines above itself.
        typer.echo(f"Note: {printable(note)}", sys.stderr)


def print_json(figures: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(figures, indent=2, allow_nan=False, default=asdict))


def write_report(path: Path, html: str) -> None:
    with errors_in_words(path):
        path.write_text(html, encoding="utf-8")


def fail(message: str, options: Iterable[str] = (), prefix: str = "") -> NoReturn:
    """Stop with a message, and say which flags the options that it names are."""
    typer.echo(f"Error: {printable(message)}", err=True)
    for name in options:
        field = name if name in _UNPREFIXED else prefix + name
        if field in _FLAGS:
            flag = _REPEATED.get(name) or field.replace("_", "-")
            negation = f" or --no-{flag}" if name in _SWITCHES else ""
            typer.echo(f"Here, `{name}` is --{flag}{negation}.", err=True)
    raise typer.Exit(1)


@contextmanager
def errors_in_words(path: Path | None = None, prefix: str = "") -> Iterator[None]:
    place = f"{path}: " if path else ""
    try:
        yield
    except CutwiseError as error:
        fail(f"{place}{error}", error.options, prefix)
    except BrokenPipeError:
        raise
    except OSError as error:
        fail(f"{place}{error.strerror}.")


def check_output(path: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any long work, a file that cannot or must not be written."""
    if path is None:
        return
    if path.is_dir() or not path.absolute().parent.is_dir():
        fail(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and any(each and each.exists() and each.samefile(path) for each in inputs):
        fail(f"{path} is one of the input files. Write to another.")


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """A function of (stage, done, total) that draws on a terminal, and else does nothing."""
    # Every command imports this module, and `serve` and `--version` draw nothing.
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not (wanted and console.is_terminal)
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage)
            bar.update(task, completed=done, total=total)

        yield show
