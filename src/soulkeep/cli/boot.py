"""`boot`, `gate` and `cache`: the start of a session."""

import sys

import click

from soulkeep.api.json_common import finding_json
from soulkeep.cli.boot_quick import run_boot
from soulkeep.cli.common import (
    FINDINGS,
    json_option,
    open_home,
    print_json,
    text_page,
    workspace_option,
)
from soulkeep.report.findings import write_gate
from soulkeep.session.boot.context_cache import write_context_cache
from soulkeep.session.boot.gate import Gate
from soulkeep.text.safe import count, printable
from soulkeep.workspace.policy import ERROR
from soulkeep.workspace.roles import CONTEXT_CACHE


@click.command("boot")
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="BYTES",
    help="Print at most this much. Whole statements are cut, boundaries last.",
)
@click.option("--shared", is_flag=True, help="For a group chat: only the soul and personality.")
@click.option(
    "--without",
    multiple=True,
    metavar="FILE",
    help="Leave out a file that the client loads itself.",
)
@click.option("--model", metavar="NAME", help="The model's name, for the closing note.")
@click.option("--context", metavar="USE", help="How full the context is, such as 12%.")
@json_option
@workspace_option
def boot_command(
    budget: int | None,
    shared: bool,
    without: tuple[str, ...],
    model: str | None,
    context: str | None,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Print everything that a new session needs, in one read.

    Warnings, soul, letter, lessons, memory, state and the latest logs, then a short note to pass
    on. A damaged file is shown in its last good version, and the exit status is then 1.

    \b
    Examples:
      soulkeep boot
      soulkeep boot --budget 10000 --without MEMORY.md
      soulkeep boot --shared
    """
    sys.exit(run_boot(workspace, budget, shared, without, model, context, as_json))


@click.command("gate")
@json_option
@workspace_option
def gate_command(as_json: bool, workspace: str | None) -> None:
    """Check the workspace before a session, and create today's log.

    Exits 1 if an identity, memory or state file is damaged, and names the command that restores
    it. Dead hooks, stuck saves, a stale cache and a missing letter or mood are warnings.

    \b
    Examples:
      soulkeep gate
      soulkeep gate --json --workspace agents/wren
    """
    gate = Gate(open_home(workspace))
    created = gate.open_todays_log()
    findings = gate.findings()
    gate.files.memo.save()
    if as_json:
        rows = [
            finding_json(finding._replace(message=printable(finding.message)))
            for finding in findings
        ]
        print_json({"workspace": gate.workspace.folder, "findings": rows, "created": created})
    else:
        write_gate(page := text_page(), findings, created)
        click.echo(page)
    if any(finding.severity == ERROR for finding in findings):
        sys.exit(FINDINGS)


@click.command("cache")
@json_option
@workspace_option
def cache_command(as_json: bool, workspace: str | None) -> None:
    """Rebuild the context cache, memory/context-cache.md.

    It holds the gate's warnings, the mood, heartbeat state, the end of the daily thread, pending
    items and the last errors. `boot` rebuilds it when it is over two hours old.

    \b
    Examples:
      soulkeep cache
      soulkeep -C ~/agent cache --json
    """
    gate = Gate(open_home(workspace), patient=True)
    findings = gate.findings(cache=False)
    text = write_context_cache(gate, findings)
    gate.files.memo.save()
    path = gate.workspace.path(CONTEXT_CACHE)
    if as_json:
        print_json({"workspace": gate.workspace.folder, "path": path, "text": text})
    else:
        warned = f", with {count(len(findings), 'warning')} from the gate" if findings else ""
        click.echo(f"Wrote {printable(path)}{warned}.")
