import click

from replay_project.commands import installation


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run a Django management command, such as changepassword."""
    installation.set_up_django()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["runreel manage", *arguments])
