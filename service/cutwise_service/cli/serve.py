"""`cutwise serve`."""

from typing import Annotated

import typer

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        envvar="CUTWISE_DATABASE",
        metavar="URL",
        help="sqlite:///FILE, postgresql://USER:PASSWORD@HOST/NAME or key=value pairs.",
        show_default="a file in your data folder",
    ),
]


def serve(
    context: typer.Context,
    host: Annotated[
        str,
        typer.Option(envvar="CUTWISE_HOST", help="The address. All but loopback need an API key."),
    ] = "127.0.0.1",
    port: Annotated[
        int | None,  # the variable need not be a number, so the server's settings read it
        typer.Option(help="The port; 0 takes a free one.", show_default="CUTWISE_PORT, or 8000"),
    ] = None,
    database: DatabaseUrl = None,
    api_key: Annotated[
        str | None,
        typer.Option(
            envvar="CUTWISE_API_KEY",
            metavar="KEY",
            help="The bearer token that requests must carry. Prefer the variable: "
            "other users can see a command line.",
        ),
    ] = None,
    log_level: Annotated[
        str,
        typer.Option(
            envvar="CUTWISE_LOG_LEVEL", metavar="LEVEL", help="debug, info, warning or error."
        ),
    ] = "info",
) -> None:
    """Run the HTTP service and its web page.

    Limits and cache sizes are variables such as CUTWISE_MAX_NODES; see docs/reference/server.md.
    """
    if context.args:  # which Typer's own error would quote, though they may hold a password
        raise typer.BadParameter(
            "serve takes options only. Give the database as --database, in quotes if it has spaces."
        )

    from cutwise_service import server
    from cutwise_service.errors import CannotStart

    try:
        server.run(
            server.read_settings(
                host=host, port=port, database=database, api_key=api_key, log_level=log_level
            )
        )
    except CannotStart as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
