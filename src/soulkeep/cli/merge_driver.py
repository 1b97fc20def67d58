"""The merge driver as a command, for a setup made by hand."""

import sys

import click

from soulkeep.cli.common import FINDINGS
from soulkeep.git.repository import Repository
from soulkeep.hooks.merge import run_driver


@click.command("merge-driver", hidden=True, context_settings={"ignore_unknown_options": True})
@click.argument("base")
@click.argument("ours")
@click.argument("theirs")
@click.argument("path")
def merge_driver_command(base: str, ours: str, theirs: str, path: str) -> None:
    """Merge one file for git (%O %A %B %P), leaving the result in OURS."""
    sys.exit(0 if run_driver(Repository(), base, ours, theirs, path) else FINDINGS)
