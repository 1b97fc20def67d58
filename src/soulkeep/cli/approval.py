"""`propose`, `approve` and `reject`."""

import sys

import click

from soulkeep.api.json_common import finding_json, proposal_json
from soulkeep.api.opening import from_top
from soulkeep.cli.options import json_option, open_workspace
from soulkeep.cli.output import paint, print_json, text_page
from soulkeep.cli.refusals import refusals_as_exit
from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.remote import upstream_of
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import signing_key
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.operations.approval.decide import (
    LIST_HINT,
    approve,
    chosen_offer,
    reject,
    unapproved_findings,
)
from soulkeep.operations.approval.proposals import (
    APPROVED,
    Proposal,
    all_proposals,
    fetch_proposals,
    find_proposal,
    send_proposal,
)
from soulkeep.operations.approval.propose import propose, reason_given
from soulkeep.report.approval import write_deltas, write_proposal, write_waiting
from soulkeep.report.page import Page
from soulkeep.rules.approval.records import BRANCHES
from soulkeep.rules.approval.rule import approval_of
from soulkeep.rules.change import Change
from soulkeep.text.safe import excerpt, listing, printable
from soulkeep.workspace.workspace import Workspace

_offline_option = click.option("--offline", is_flag=True, help="Do not talk to the remote.")


@click.command("propose")
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option("-m", "--message", "why", metavar="WHY", default="", help="What changes, and why.")
@click.option("--list", "only_list", is_flag=True, help="Show what waits, and what was rejected.")
@_offline_option
@json_option
def propose_command(
    paths: tuple[str, ...], why: str, only_list: bool, offline: bool, as_json: bool
) -> None:
    """Put an edit of protected text to the owner.

    The edit moves to a branch, which is pushed, and the files go back to their committed text.

    \b
    Examples:
      soulkeep propose SOUL.md -m "allow jokes; the owner asked for a lighter tone"
      soulkeep propose --list
    """
    workspace = open_workspace()
    repository = workspace.repository
    if only_list:
        return _list(workspace, offline, as_json)
    if not paths:
        raise SoulkeepError("there is no PATH to propose", "Name the files that you edited.")
    with refusals_as_exit():
        proposal = propose(workspace, [from_top(repository, path) for path in paths], why)
    upstream = None if offline else upstream_of(repository)
    failure = send_proposal(workspace, upstream, proposal) if upstream else None
    pushed = upstream.remote if upstream and not failure else None
    if as_json:
        return print_json({"proposal": proposal_json(proposal), "pushed": pushed})
    branch = BRANCHES + proposal.name
    lines = [f"Your edit is on the branch {branch}."]
    if left := uncommitted_paths(repository, proposal.paths):
        lines.append(f"{listing(left)} was written to meanwhile, and is as that writer left it.")
    else:
        lines.append(f"The committed text of {listing(proposal.paths)} is back in force.")
    if pushed:
        lines.append(f"It was pushed to {pushed}.")
    else:
        lines += [f"It was not pushed: {failure}"] * bool(failure)
        lines.append(f"For another machine, run `soulkeep sync` or `git push REMOTE {branch}`.")
    lines += ["Tell your owner to run:", f"    soulkeep approve {proposal.name}"]
    click.echo(paint(printable(f"Proposed {proposal.name}."), "good"))
    click.echo("\n".join(map(printable, lines)))
    return None


@click.command("approve")
@click.argument("names", nargs=-1, metavar="[NAME | COMMIT | PATH...]")
@click.option("--key", metavar="FILE", help="The SSH key. Default: git's, or yours in ~/.ssh.")
@click.option("-m", "--message", "why", metavar="WHY", help="The reason to record.")
@click.option("--show", is_flag=True, help="Print the diff, and sign nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask, even on a terminal.")
@_offline_option
@json_option
def approve_command(
    names: tuple[str, ...],
    key: str | None,
    why: str | None,
    show: bool,
    yes: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Sign a change to protected text, and apply it.

    Takes a proposal, a commit that was made without approval, or files that you edited yourself,
    also in a merge that has stopped. With none, it lists what waits.

    \b
    Examples:
      soulkeep approve
      soulkeep approve soul-4f2a9c1e07 --key ~/.ssh/id_ed25519
      soulkeep approve SOUL.md -m "a warmer tone"
    """
    workspace = open_workspace()
    repository = workspace.repository
    if not names:
        return _list(workspace, offline, as_json)
    with refusals_as_exit():
        paths = [from_top(repository, name) for name in names]
        offer = chosen_offer(
            workspace, names, paths, lambda name: _proposal(workspace, name, offline)
        )
        default = offer.proposal.why if offer.proposal else "the owner's decision"
        reason = reason_given(default if why is None else why)
        if not as_json:
            page = text_page()
            if offer.proposal:
                write_proposal(page, offer.proposal)
                page.gap()
            write_deltas(page, workspace, offer.shown)
            click.echo(f"{page}\n")
        owner = commit = None
        if not show:
            key_file = signing_key(repository, key, offer.owners)
            asks = not (yes or as_json) and sys.stdin.isatty() and sys.stdout.isatty()
            if asks and not click.confirm("Sign and apply this?"):
                raise RefusalError("nothing was approved")
            owner, commit = approve(workspace, offer, key_file, reason)
    if as_json:
        write_deltas(page := Page(), workspace, offer.shown)
        paths = [delta.path for delta in offer.shown]
        print_json({"commit": commit, "owner": owner, "paths": paths, "diff": f"{page}\n"})
    elif commit:
        click.echo(paint(printable(f"Approved by {owner}, and committed as {commit[:7]}."), "good"))
        _say_how_it_travels(repository)
    elif owner:
        operation = operation_in_progress(repository)
        done = f"Approved by {owner}, and staged. `git {operation} --continue` commits it."
        click.echo(paint(printable(done), "good"))
    return None


@click.command("reject")
@click.argument("name")
@click.option(
    "-m", "--message", "why", metavar="WHY", default="", help="Your reason, for the agent."
)
@_offline_option
@json_option
def reject_command(name: str, why: str, offline: bool, as_json: bool) -> None:
    """Turn a proposal down. Its text stays on its branch.

    \b
    Example:
      soulkeep reject soul-4f2a9c1e07 -m "invoices stay with me"
    """
    workspace = open_workspace()
    repository = workspace.repository
    proposal = _proposal(workspace, name, offline)
    if proposal is None:
        raise SoulkeepError(f"there is no proposal {name}", LIST_HINT)
    with refusals_as_exit():
        commit = reject(workspace, proposal, excerpt(why, 2000))
    if as_json:
        return print_json({"commit": commit, "proposal": proposal.name})
    click.echo(printable(f"Rejected {proposal.name}. Its text stays on its branch."))
    click.echo("The agent reads your answer with `soulkeep propose --list`.")
    return _say_how_it_travels(repository)


def _say_how_it_travels(repository: Repository) -> None:
    if upstream := upstream_of(repository):
        click.echo(printable(f"`soulkeep sync` sends it to {upstream.name}."))


def _fetch(repository: Repository, offline: bool) -> None:
    upstream = None if offline else upstream_of(repository)
    if upstream and not fetch_proposals(repository, upstream.remote):
        note = f"soulkeep: cannot reach {upstream.remote}, so newer proposals may be missing."
        click.echo(printable(note), err=True)


def _proposal(workspace: Workspace, name: str, offline: bool) -> Proposal | None:
    if proposal := find_proposal(workspace, name):
        return proposal
    _fetch(workspace.repository, offline)
    return find_proposal(workspace, name)


def _list(workspace: Workspace, offline: bool, as_json: bool) -> None:
    repository = workspace.repository
    _fetch(repository, offline)
    head = repository.head()
    proposals = [proposal for proposal in all_proposals(workspace) if proposal.status != APPROVED]
    findings = unapproved_findings(repository, head) if head else []
    changed = uncommitted_paths(repository) if repository.top else []
    approval = approval_of(Change.unstaged(workspace, changed)) if changed else None
    edits = sorted({step.part.path for step in approval.missing}) if approval else []
    if as_json:
        fields = {"proposals": list(map(proposal_json, proposals)), "edits": edits}
        print_json({**fields, "findings": list(map(finding_json, findings))})
    else:
        write_waiting(page := text_page(), proposals, findings, edits)
        click.echo(page)
