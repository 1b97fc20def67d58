"""`sync`."""

import sys

import click

from soulkeep.api.json_common import finding_json
from soulkeep.api.results import saved_json
from soulkeep.cli import FINDINGS
from soulkeep.cli.options import json_option, open_workspace
from soulkeep.cli.output import print_json, tell, text_page
from soulkeep.cli.saving import all_option, repair_option, unattended_option
from soulkeep.errors import SoulkeepError
from soulkeep.git.remote import PushRejectedError
from soulkeep.git.write import CommitRefusedError
from soulkeep.operations.save import SaveRequest
from soulkeep.operations.sync.run import sync
from soulkeep.operations.triage import Scope
from soulkeep.report.findings import push_refusal
from soulkeep.report.sync import write_synced
from soulkeep.text.safe import printable


@click.command("sync")
@click.argument("remote", required=False, metavar="[REMOTE]")
@all_option
@unattended_option
@repair_option
@json_option
def sync_command(
    remote: str | None, everything: bool, unattended: bool, repair: bool, as_json: bool
) -> None:
    """Save, fetch, merge, verify what came in, and push.

    Never prompts, and never leaves a half-done merge. Exits 1 if a file was held back, incoming
    commits were kept out or the push was refused, and 2 if the remote cannot be reached.

    \b
    Examples:
      soulkeep sync
      soulkeep sync backup --unattended --repair --all
    """
    request = SaveRequest(Scope(everything=everything), unattended=unattended, repair=repair)
    synced = sync(open_workspace(), remote, request)
    if as_json:
        findings = (*synced.blocking, *synced.left_open, *synced.secrets)
        print_json(
            {
                "save": saved_json(synced.saved),
                "upstream": synced.upstream and synced.upstream.name,
                "received": synced.received,
                "sent": synced.sent,
                "applied": not synced.blocking,
                "conflicts": [record._asdict() for record in synced.conflicts],
                "still_ignored": synced.ignoring.still_ignored,
                "now_tracked": synced.ignoring.now_tracked,
                "findings": list(map(finding_json, findings)),
                "error": synced.failure and str(synced.failure),
                "remote_said": getattr(synced.failure, "said", ()),
            }
        )
    else:
        write_synced(page := text_page(), synced)
        if text := str(page):
            click.echo(text)
    if synced.secrets:
        click.echo(push_refusal(synced.secrets), err=True)
    if isinstance(synced.failure, CommitRefusedError):
        tell(str(synced.failure))
    elif synced.failure:
        hint = f"{synced.failure.hint} What is committed here is safe.".strip()
        failure = SoulkeepError(str(synced.failure), hint)
        if not isinstance(synced.failure, PushRejectedError):
            raise failure
        click.echo(printable(f"soulkeep: {failure.with_hint()}"), err=True)
    sys.exit(
        FINDINGS if synced.saved.held or synced.blocking or synced.secrets or synced.failure else 0
    )
