import click

from replay_project.commands import installation


@click.group()
def key() -> None:
    """Manage API keys."""


@key.command()
@click.argument("name")
@click.option("--project", default="default", show_default=True, help="The key's project, made if new.")
@click.option("--user", help="The key's owner, who becomes a member of the project.  [default: the first admin]")
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    type=click.Choice(["write", "read", "share"]),
    help="Repeat for several.  [default: all]",
)
def create(name: str, project: str, user: str | None, scopes: tuple[str, ...]) -> None:
    """Make a key and print it. Only its hash is stored."""
    installation.prepare()
    from sessions_app import projects
    from sessions_app.access import Caller, may_write
    from sessions_app.models import SCOPES

    owner = installation.user_named(user)
    joined = projects.join_or_create(project, owner)
    click.echo(projects.create_key(name, owner, joined, scopes or SCOPES))
    if not may_write(Caller(owner), joined.pk):
        click.echo(f"{owner} is a viewer of {joined}, so this key can only read and comment.", err=True)
