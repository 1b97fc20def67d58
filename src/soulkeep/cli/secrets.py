"""`secrets`: list credentials, allow them, or move them out."""

import os
import sys
from contextlib import suppress

import click

from soulkeep.api.json_reports import inventory_json
from soulkeep.api.opening import from_top
from soulkeep.cli import FINDINGS
from soulkeep.cli.options import json_option, open_workspace
from soulkeep.cli.output import print_json, text_page
from soulkeep.cli.refusals import refusals_as_exit
from soulkeep.errors import SoulkeepError
from soulkeep.operations.secrets.allow import HARMLESS, REVOKED, allow_secrets
from soulkeep.operations.secrets.inventory import Credential, choose_in_bulk, take_inventory
from soulkeep.operations.secrets.redact import redact_secrets
from soulkeep.report.secrets import write_allowed, write_inventory, write_redaction
from soulkeep.rules.message import is_filled_in
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import listing
from soulkeep.workspace.workspace import Workspace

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
@click.argument("targets", nargs=-1, metavar="[FINGERPRINT...|PATH...]")
@click.option("-m", "--message", "why", default="", metavar="WHY", help="Why it may be in history.")
@click.option("--revoked", is_flag=True, help="It was real, and its issuer no longer takes it.")
@click.option("--all", "everything", is_flag=True, help="With --revoked: all that commits hold.")
def allow_command(targets: tuple[str, ...], why: str, revoked: bool, everything: bool) -> None:
    """Let a revoked or harmless value be committed and pushed.

    Commits fingerprints to the policy, and nothing else. Without --revoked, you say that the value
    is harmless. A PATH stands for the secrets in that file or folder.

    \b
    Examples:
      soulkeep secrets allow 3f9a1c07d2b84e65 --revoked -m "replaced on 2 March"
      soulkeep secrets allow tests/fixtures -m "made-up samples"
      soulkeep secrets allow --all --revoked -m "replaced every key"
    """
    workspace = open_workspace()
    marks = [target.lower() for target in targets if _FINGERPRINT.fullmatch(target)]
    typed = [target for target in targets if not _FINGERPRINT.fullmatch(target)]
    # What was typed is not repeated: it may be the secret itself.
    paths = [path for target in typed if (path := _existing_path(workspace, target))]
    if len(paths) < len(typed) or not (targets or everything):
        raise SoulkeepError(
            "allow takes fingerprints, of 16 hex digits each, or paths that exist",
            "`soulkeep secrets` lists them.",
        )
    if everything and (targets or not revoked):
        raise SoulkeepError(
            "--all goes with --revoked, and with no fingerprint or path",
            "Name what is harmless by its fingerprint, its file or its folder.",
        )
    if not is_filled_in(why):
        raise SoulkeepError("allow needs a reason", 'Add -m "<why>", in your own words.')
    left: list[Credential] = []
    if paths or everything:
        chosen, left = choose_in_bulk(take_inventory(workspace), paths, revoked)
        marks += [secret.first.fingerprint for secret in chosen]
        left = [secret for secret in left if secret.first.fingerprint not in marks]
    with refusals_as_exit():
        new = allow_secrets(workspace, marks, why, REVOKED if revoked else HARMLESS)
    write_allowed(page := text_page(), new, bool(marks), revoked, left)
    click.echo(page)
    sys.exit(FINDINGS if left else 0)


def _existing_path(workspace: Workspace, typed: str) -> str | None:
    top = workspace.repository.work_tree
    with suppress(SoulkeepError):
        if typed and os.path.lexists(
            os.path.join(top, path := from_top(workspace.repository, typed))
        ):
            return path
    return None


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
