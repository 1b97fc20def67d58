"""`secrets`: list credentials, allow them, or move them out."""

import os
import sys

import click

from soulkeep.api.json_reports import inventory_json
from soulkeep.api.opening import from_top
from soulkeep.cli import FINDINGS
from soulkeep.cli.options import json_option, open_workspace
from soulkeep.cli.output import print_json, text_page
from soulkeep.cli.refusals import refusals_as_exit
from soulkeep.errors import SoulkeepError
from soulkeep.operations.secrets.allow import allow_secrets
from soulkeep.operations.secrets.inventory import take_inventory
from soulkeep.operations.secrets.redact import redact_secrets
from soulkeep.report.secrets import write_inventory, write_redaction
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import listing
from soulkeep.workspace.policy import POLICY_PATH

_FINGERPRINT = lazy(r"[0-9a-fA-F]{16}")


class _Actions(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # click's own error would repeat the word, which may be a secret.
        if cmd_name not in self.commands and not ctx.resilient_parsing:
            raise SoulkeepError("secrets has no such action", "Use `allow`, `redact` or none.")
        return self.commands.get(cmd_name)


@click.group("secrets", cls=_Actions, invoke_without_command=True)
@json_option
@click.pass_context
def secrets_command(context: click.Context, as_json: bool) -> None:
    """List secrets, masked; allow them or move them out.

    Looks in the working tree, in unpushed commits and in what was pushed, and names what it could
    not search. Exits 1 if a secret, or a file too large to search, is not allowed.

    \b
    Examples:
      soulkeep secrets
      soulkeep secrets --json
    """
    if context.invoked_subcommand:
        if as_json:
            raise SoulkeepError("--json is only for the list", "Run `soulkeep secrets --json`.")
        return
    inventory = take_inventory(open_workspace())
    if as_json:
        print_json(inventory_json(inventory))
    else:
        write_inventory(page := text_page(), inventory)
        click.echo(page)
    is_refused = any(skipped.is_refused for skipped in inventory.skipped)
    if is_refused or not all(secret.allowed for secret in inventory.credentials):
        sys.exit(FINDINGS)


@secrets_command.command("allow")
@click.argument("marks", nargs=-1, metavar="FINGERPRINT...")
@click.option("-m", "--message", "why", default="", metavar="WHY", help="Why it may be in history.")
def allow_command(marks: tuple[str, ...], why: str) -> None:
    """Let a revoked or harmless value be committed and pushed.

    Commits the fingerprint to the policy, and nothing else.

    \b
    Example:
      soulkeep secrets allow 3f9a1c07d2b84e65 -m "revoked on 2 March"
    """

    # What was typed is not repeated: it may be the secret itself.
    if not marks or not all(map(_FINGERPRINT.fullmatch, marks)):
        raise SoulkeepError(
            "allow takes fingerprints, of 16 hex digits each", "`soulkeep secrets` lists them."
        )
    if not why.strip():
        raise SoulkeepError("allow needs a reason", 'Add -m "<why it may be in history>".')
    with refusals_as_exit():
        new = allow_secrets(open_workspace(), [mark.lower() for mark in marks], why)
    if new:
        click.echo(f"Committed {POLICY_PATH}, which now allows {listing(new)}. Tell your owner.")
    else:
        click.echo("Already allowed.")


@secrets_command.command("redact")
@click.argument("targets", nargs=-1, metavar="[PATH...|FINGERPRINT...]")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def redact_command(targets: tuple[str, ...], dry_run: bool) -> None:
    """Move secrets to a git-ignored file, and leave pointers.

    By default, all that are not allowed. For one in unpushed commits, it prints the commands that
    take it out of them. It never rewrites source code or a binary file: it names them, and exits 1.

    \b
    Examples:
      soulkeep secrets redact --dry-run
      soulkeep secrets redact
      soulkeep secrets redact TOOLS.md
    """

    workspace = open_workspace()
    marks = [
        target
        for target in targets
        if _FINGERPRINT.fullmatch(target) and not os.path.lexists(target)
    ]
    paths = [from_top(workspace.repository, target) for target in targets if target not in marks]
    marks = [mark.lower() for mark in marks]
    outcome = redact_secrets(workspace, paths, marks, dry_run)
    found = {credential.first.fingerprint for credential in outcome.chosen}
    if absent := [mark for mark in marks if mark not in found]:
        click.echo(f"No secret here has the fingerprint {listing(absent)}.")
    write_redaction(page := text_page(), outcome)
    click.echo(page)
    if not outcome.is_complete:
        sys.exit(FINDINGS)
