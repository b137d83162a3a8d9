from importlib.metadata import PackageNotFoundError, version

import click

from runreel.cli.local import source_at, url_option

_OLDEST_SDK = (2, 4)


@click.command()
@url_option
def mcp(url: str | None) -> None:
    """Let a coding agent read sessions: an MCP server on standard input and output."""
    if not _has_sdk():
        raise click.ClickException(
            "`runreel mcp` needs the `mcp` package, 2.4 or later, which the recorder alone does not bring. "
            "Install Runreel whole, or run `pip install 'mcp>=2.4,<3'` and set RUNREEL_URL to a server."
        )
    source = source_at(url)
    # The SDK takes a second to load, and listing the commands loads this file.
    from runreel.mcp.server import serve

    serve(source)


def _has_sdk() -> bool:
    """An agent's own environment may hold an older one."""
    try:
        return tuple(map(int, version("mcp").split(".")[:2])) >= _OLDEST_SDK
    except (PackageNotFoundError, ValueError):
        return False
