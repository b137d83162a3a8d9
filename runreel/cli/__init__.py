"""The `runreel` command. Subcommands load only when used, and the server's are found by entry point."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

import click

from runreel import __version__
from runreel.errors import RunreelError

_OWN_COMMANDS = {
    "export": "runreel.cli.export:export",
    "import": "runreel.cli.import_logs:import_logs",
    "list": "runreel.cli.browse:list_sessions",
    "mcp": "runreel.cli.mcp:mcp",
    "push": "runreel.cli.push:push",
    "prune": "runreel.cli.prune:prune",
    "rerun": "runreel.cli.rerun:rerun",
    "resume": "runreel.cli.resume:resume",
    "run": "runreel.cli.run:run",
    "search": "runreel.cli.browse:search",
    "show": "runreel.cli.show:show",
    "stats": "runreel.cli.stats:stats",
}


class _LazyGroup(click.Group):
    def _sources(self) -> dict[str, EntryPoint]:
        own = {name: EntryPoint(name, target, "") for name, target in _OWN_COMMANDS.items()}
        return {point.name: point for point in entry_points(group="runreel.commands")} | own

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._sources())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        source = self._sources().get(cmd_name)
        return source.load() if source else None

    def main(self, *arguments: Any, **options: Any) -> Any:
        from runreel.cli.terminal import allow_any_text

        allow_any_text()
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        from runreel.cli.terminal import printable

        try:
            return super().invoke(ctx)
        except RunreelError as error:
            raise click.ClickException(printable(str(error))) from None


@click.group(cls=_LazyGroup)
@click.version_option(__version__, prog_name="runreel")
def main() -> None:
    """Record what AI agents do, and play it back."""
