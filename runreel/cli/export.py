import sys
from collections.abc import Iterator
from typing import IO

import click

from runreel.cli.local import local_installation, url_option
from runreel.recording.client import Client, session_path


@click.command()
@click.argument("session")
@click.option(
    "--format", "format_", type=click.Choice(["jsonl", "zip", "html", "otlp", "atif", "patch"]), help="[default: jsonl]"
)
@click.option("--compact", is_flag=True, help="For jsonl and zip: write each message of the model calls' inputs once.")
@click.option("--output", "-o", type=click.File("wb", atomic=True), default="-", help="[default: standard output]")
@click.option("--endpoint", help="Send OTLP to this URL, such as http://localhost:4318/v1/traces.")
@click.option("--header", "headers", multiple=True, metavar="NAME=VALUE", help="With --endpoint. Repeat for several.")
@click.option("--langfuse", is_flag=True, help="Send OTLP to Langfuse, with the LANGFUSE_* variables.")
@url_option
def export(
    session: str,
    format_: str | None,
    compact: bool,
    output: IO[bytes],
    endpoint: str | None,
    headers: tuple[str, ...],
    langfuse: bool,
    url: str | None,
) -> None:
    """Export a session, given by its id, from a server or from this machine's installation."""
    if not (endpoint or langfuse):
        if output.isatty() and format_ == "zip":
            raise click.UsageError("A zip needs --output.")
        pieces = _pieces(session, format_ or "jsonl", url, compact)
        output.writelines(_with_progress(pieces) if sys.stderr.isatty() and not output.isatty() else pieces)
        return
    if compact or format_ not in (None, "otlp"):
        raise click.UsageError("Only OTLP can be sent to an endpoint.")
    if any("=" not in header for header in headers):
        raise click.UsageError("Write each --header as NAME=VALUE.")
    from runreel.otlp import sending

    default_endpoint, sent_headers = sending.langfuse_preset() if langfuse else ("", {})
    sent_headers |= dict(header.split("=", 1) for header in headers)
    count = sending.send(b"".join(_pieces(session, "otlp", url)), endpoint or default_endpoint, sent_headers)
    click.echo(f"Sent {count} spans.")


def _pieces(session: str, format_: str, url: str | None, compact: bool = False) -> Iterator[bytes]:
    if not url:
        yield from local_installation().export(session, format_, compact)
        return
    query = {"format": format_} | ({"compact": "true"} if compact else {})
    with Client(url).stream("GET", session_path(session, "export"), params=query) as response:
        yield from response.iter_bytes()


def _with_progress(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """An export is made as it is sent, so its length is not known."""
    from rich.console import Console
    from rich.progress import FileSizeColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "Exporting", FileSizeColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=None)
        for piece in pieces:
            progress.advance(task, len(piece))
            yield piece
