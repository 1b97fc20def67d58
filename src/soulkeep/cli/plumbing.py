"""The hidden commands that git runs, where a setup does not call the hooks' own script."""

import sys

import click

from soulkeep.cli import FINDINGS
from soulkeep.cli.options import open_workspace
from soulkeep.hooks.dispatch import run_hook
from soulkeep.hooks.merge import run_driver


@click.command("hook", hidden=True)
@click.argument("name")
@click.argument("arguments", nargs=-1)
def hook_command(name: str, arguments: tuple[str, ...]) -> None:
    """Run one git hook."""
    sys.exit(run_hook(name, list(arguments)))


@click.command("merge-driver", hidden=True, context_settings={"ignore_unknown_options": True})
@click.argument("base")
@click.argument("ours")
@click.argument("theirs")
@click.argument("path")
def merge_driver_command(base: str, ours: str, theirs: str, path: str) -> None:
    """Merge one file for git (%O %A %B %P), leaving the result in OURS."""
    sys.exit(0 if run_driver(open_workspace().repository, base, ours, theirs, path) else FINDINGS)
