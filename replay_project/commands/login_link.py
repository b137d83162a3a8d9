import click

from replay_project.commands import installation


@click.command("login-link")
@click.argument("user", required=False)
def login_link(user: str | None) -> None:
    """Print a link that logs USER in once.

    USER is the first admin unless named. The link works with passwords off and the provider down.
    """
    installation.prepare()
    from sessions_app import login_links

    account = installation.user_named(user)
    click.echo(f"This link logs {account.username} in, once, within {login_links.VALID_MINUTES} minutes:", err=True)
    click.echo(installation.address() + login_links.path_for(account))
