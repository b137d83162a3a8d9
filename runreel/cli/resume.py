import click

from runreel.analysis.resuming.request import CONTINUE, FORMATS
from runreel.cli.local import url_option
from runreel.cli.terminal import print_json, warn
from runreel.runs.functions import rebuild_request
from runreel.schema.values import present


@click.command()
@click.argument("run")
@click.option("--upto", "--upto-seq", type=click.IntRange(0), help="The last seq to include.  [default: all]")
@click.option("--format", "format_", type=click.Choice(FORMATS), default=FORMATS[0], show_default=True)
@click.option("--retry", is_flag=True, help="Leave out the model's last reply and its calls, to take that step again.")
@click.option(
    "--continue",
    "closing",
    is_flag=False,
    flag_value=CONTINUE,
    metavar="[TEXT]",
    help="Add a last user message: TEXT, or a standard one. Goes after RUN.",
)
@url_option
def resume(run: str, upto: int | None, format_: str, retry: bool, closing: str | None, url: str | None) -> None:
    """Print the messages from which a model can carry on. RUN is a log file, a run id, or a server's session."""
    resumption = rebuild_request(run, upto, format_, closing or False, retry, url=url)
    for warning in resumption.warnings:
        warn(warning)
    print_json(present(**vars(resumption)), indent=2)
