"""`demo`."""

import contextlib
import os
import tempfile
from pathlib import Path

import click

from soulkeep.cli.common import paint
from soulkeep.cli.log import log_command
from soulkeep.cli.output_file import check_folder
from soulkeep.demo.play import play_demo
from soulkeep.errors import SoulkeepError
from soulkeep.git.process import outside_environment


@click.command("demo")
@click.argument("keep", required=False, metavar="[DIR]", type=click.Path(path_type=Path))
@click.option("--html", metavar="FILE", help="Also write the report as a web page.")
@click.pass_context
def demo_command(context: click.Context, keep: Path | None, html: str | None) -> None:
    """Watch three weeks of an invented agent's life.

    It runs through the real hooks in a scratch folder, or in DIR if you want to explore it after.

    \b
    Examples:
      soulkeep demo
      soulkeep demo --html report.html
    """
    if keep and keep.exists() and any(keep.iterdir()):
        raise SoulkeepError(f"{keep} is not empty", "Name a new folder.")
    page = html and os.path.abspath(html)
    for name in os.environ.keys() - outside_environment().keys():
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch, "wren")).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        if html:
            check_folder(html)
        play_demo(folder, lambda text, tone: click.echo(paint(text, tone)))
        click.echo(paint("# Three weeks on, the owner looks in.", "dim"))
        click.echo(paint("$ soulkeep log --by week", "strong"))
        with contextlib.chdir(folder):
            context.invoke(log_command, words=(), dashed=[], unit="week")
            if page:
                context.invoke(
                    log_command, words=(), dashed=[], unit="week", form="html", output=page
                )
