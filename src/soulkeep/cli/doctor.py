"""`doctor`."""

import sys

import click

from soulkeep.cli.common import (
    FINDINGS,
    json_option,
    print_json,
    text_page,
)
from soulkeep.git.repository import Repository
from soulkeep.operations.setup.doctor import BROKEN, examine
from soulkeep.report.setup import write_diagnoses


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Prove that the hooks fire, and say how to mend them.

    It checks git's hooks, and those of each connected client.

    \b
    Examples:
      soulkeep doctor
      soulkeep -C /srv/agent.git doctor --json
    """
    repository = Repository()
    if repository.is_bare():
        from soulkeep.operations.server.install import examine_server

        diagnoses = list(examine_server(repository))
    else:
        from soulkeep.harness.connection.health import examine_clients

        diagnoses = [*examine(repository), *examine_clients(repository)]
    works = not any(check.status == BROKEN for check in diagnoses)
    if as_json:
        print_json({"ok": works, "checks": [check._asdict() for check in diagnoses]})
    else:
        write_diagnoses(page := text_page(), diagnoses)
        click.echo(page)
    sys.exit(0 if works else FINDINGS)
