"""A refused commit, as each command that commits reports it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from soulkeep.cli import FINDINGS
from soulkeep.cli.output import tell
from soulkeep.git.write import CommitRefusedError
from soulkeep.operations.committing import RefusedError
from soulkeep.report.findings import refusal


@contextmanager
def refusals_as_exit() -> Iterator[None]:
    """Print why a commit in this block was refused, and exit 1."""
    try:
        yield
    except RefusedError as error:
        tell(refusal(error.errors, error.message))
        command = click.get_current_context().command
        can_disclose = any("--disclose" in param.opts for param in command.params)
        if can_disclose and any(finding.asks_for_disclosure for finding in error.errors):
            tell(f'\n`soulkeep {command.name}` takes such a line as --disclose "PATH: <why>".')
        sys.exit(FINDINGS)
    except CommitRefusedError as error:
        tell(str(error))
        sys.exit(FINDINGS)
