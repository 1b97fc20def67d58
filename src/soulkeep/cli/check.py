"""`check`."""

import sys

import click

from soulkeep.api.json_common import finding_json
from soulkeep.cli.common import FINDINGS, json_option, print_json, text_page, workspace_option
from soulkeep.cli.places import chosen_workspace
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import require_no_conflicts, staged_tree
from soulkeep.report.findings import write_findings
from soulkeep.rules.change import Change, next_parents
from soulkeep.rules.judge import judge, refusals
from soulkeep.text.safe import count
from soulkeep.workspace.workspace import Workspace


@click.command("check")
@click.option("-m", "--message", "paragraphs", multiple=True, help="The message you mean to use.")
@json_option
@workspace_option
def check_command(paragraphs: tuple[str, ...], as_json: bool, workspace: str | None) -> None:
    """Judge what is staged, as a commit would be judged.

    \b
    Example:
      soulkeep check -m "Lighten the tone" -m "Disclosure: SOUL.md: jokes are allowed now"
    """
    repository = Repository()
    repository.require_work_tree()
    require_no_conflicts(repository)
    opened = Workspace(repository, chosen_workspace(repository, workspace))
    message = "\n\n".join(paragraphs)
    change = Change.pending(opened, next_parents(opened), staged_tree(repository), message)
    verdict = judge(change)
    refused = refusals(change, verdict)
    if as_json:
        print_json({"findings": list(map(finding_json, verdict.findings))})
    else:
        staged = count(len(change.deltas), "staged file") if change.deltas else "Nothing is staged"
        outcome = "would be refused" if refused else "would pass"
        write_findings(page := text_page(), verdict.findings)
        page.line(f"{staged}: the commit {outcome}.", "bad" if refused else "good")
        click.echo(page)
    sys.exit(FINDINGS if refused else 0)
