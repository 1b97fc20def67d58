"""`review`: the owner's inbox, and the review of a branch."""

import sys

import click

from soulkeep.api.json_common import acknowledgement_json, attention_json, proposal_json
from soulkeep.api.json_probes import latest_json
from soulkeep.api.json_reports import inbox_json, pull_request_json
from soulkeep.cli import FINDINGS
from soulkeep.cli.answering import answer_by_id, ask_about_each
from soulkeep.cli.options import (
    chosen_format,
    format_option,
    json_option,
    open_workspace,
    workspace_option,
)
from soulkeep.cli.output import print_json, progress, text_page
from soulkeep.errors import SoulkeepError
from soulkeep.git.history import resolve_range
from soulkeep.git.repository import Repository
from soulkeep.history.replay import before_init, replay_for_report
from soulkeep.insight.attention import DAMAGED, SETTLE_ALL, Attention
from soulkeep.insight.inbox import (
    Inbox,
    acknowledge,
    forget_look,
    inbox_of,
    last_look,
    remember_look,
    replay_to_review,
)
from soulkeep.insight.pull_request import pull_request
from soulkeep.insight.verdict import verdict_of
from soulkeep.operations.approval.proposals import pending_proposals
from soulkeep.probes.latest import latest_results
from soulkeep.report.page import MarkdownPage, Page
from soulkeep.report.probe_summary import probe_summaries
from soulkeep.report.pull_request import pull_request_comment, write_pull_request
from soulkeep.report.review import contents, write_inbox, write_next_step
from soulkeep.text.safe import count
from soulkeep.workspace.workspace import Workspace


@click.command("review")
@click.argument("words", nargs=-1, metavar="[REV|BASE..HEAD]")
@click.option("--keep", multiple=True, metavar="ID", help="Accept this item. More ids may follow.")
@click.option("--revert", multiple=True, metavar="ID", help="Undo only this item. Needs -m.")
@click.option(
    "-m", "--message", "why", metavar="WHY", help="Your reason, for the agent's next boot."
)
@click.option("-i", "--interactive", is_flag=True, help="Ask about each item in turn.")
@click.option("--ack", is_flag=True, help="Record that you saw what was last shown, or up to REV.")
@click.option("--key", metavar="FILE", help="The owner's SSH key to sign with.")
@click.option("--all", "full", is_flag=True, help="Cut no list short. Without init: every commit.")
@click.option("--anyway", is_flag=True, help="With --ack: also commits that cannot be read.")
@click.option("--title", metavar="TEXT", help="With a range: the pull request's title and text.")
@format_option
@json_option
@workspace_option
def review_command(
    words: tuple[str, ...],
    keep: tuple[str, ...],
    revert: tuple[str, ...],
    why: str | None,
    interactive: bool,
    ack: bool,
    key: str | None,
    full: bool,
    anyway: bool,
    title: str | None,
    form: str | None,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Show what changed in the agent since you last looked.

    With BASE..HEAD, review a branch by BASE's policy, and exit 1 if an error is open.

    \b
    Examples:
      soulkeep review
      soulkeep review -i
      soulkeep review --revert 4f2a9c1 -m "invoices stay with me"
      soulkeep review --ack --key ~/.ssh/id_ed25519
      soulkeep review origin/main..HEAD --format markdown
    """
    is_answer = bool(keep or revert or interactive)
    if ack + interactive + bool(keep or revert) > 1:
        raise SoulkeepError("--ack, -i and --keep or --revert exclude each other", "Give one.")
    if (anyway and not ack) or (key and not ack and not is_answer):
        raise SoulkeepError(f"{'--anyway' if anyway else '--key'} does nothing alone", "Add --ack.")
    if why is not None and not (keep or revert):
        raise SoulkeepError("-m does nothing alone", "Add --revert ID or --keep ID.")
    opened = open_workspace(workspace)
    repository, folder = opened.repository, opened.named_folder
    form = chosen_format(form, as_json) or "text"
    if interactive:
        ask_about_each(opened, words, key, form)
        return
    if is_answer:
        answer_by_id(opened, keep, revert, words, why or "", key, form)
        return
    if len(words) > 1:
        raise SoulkeepError("review takes one commit or one range", "Write a range as BASE..HEAD.")
    revisions = words[0] if words else None
    tip, bases = resolve_range(repository, revisions)
    if bases and ack:
        raise SoulkeepError("--ack takes one commit, not a range", "Run `soulkeep review --ack`.")
    if title is not None and not bases:
        raise SoulkeepError("--title goes with a range", "Write one as BASE..HEAD.")
    if bases:
        _review_branch(repository, bases[0], tip, folder, form, title)
    elif ack:
        _acknowledge(repository, revisions and tip, folder, key, anyway, form)
    else:
        inbox, proposals = _inbox(repository, tip, folder), pending_proposals(opened)
        damage = [] if revisions else _damage(opened)
        if form == "json":
            waiting = {"proposals": list(map(proposal_json, proposals))}
            print_json(inbox_json(inbox) | waiting | {"damage": attention_json(damage)})
        else:
            write_inbox(page := _page(form), inbox, full, proposals, damage)
            write_next_step(page, inbox)
            click.echo(page)
        remember_look(repository, inbox)


def _damage(workspace: Workspace) -> list[Attention]:
    """The verdict's damage, but for the open errors, which the inbox lists itself."""
    if not workspace.repository.top or not workspace.head:
        return []
    verdict = verdict_of(replay_for_report(workspace, workspace.head, progress))
    return [at for at in verdict.attention if at.level == DAMAGED and at.command != SETTLE_ALL]


def _page(form: str) -> Page:
    return MarkdownPage() if form == "markdown" else text_page()


def _inbox(repository: Repository, tip: str, folder: str | None) -> Inbox:
    return inbox_of(replay_to_review(repository, tip, folder, progress))


def _acknowledge(
    repository: Repository,
    named: str | None,
    folder: str | None,
    key: str | None,
    anyway: bool,
    form: str,
) -> None:
    repository.require_work_tree()
    head, _ = resolve_range(repository, None)
    if before_init(repository, head) is None:
        raise SoulkeepError("soulkeep is not set up here", "Run `soulkeep init` first.")
    look = last_look(repository, folder)
    tip = named or (repository.resolve(look) if look else head)
    if tip is None or not repository.is_ancestor(tip, head):
        what = named[:7] if named else "what `review` last showed"
        raise SoulkeepError(f"{what} is not in this branch", "Run `soulkeep review` again.")
    inbox = _inbox(repository, tip, folder)
    if inbox.is_partial and not anyway:
        hint = f"{inbox.caveats[0]} --anyway acknowledges them unseen."
        raise SoulkeepError("some commits could not be shown", hint)
    present = inbox if tip == head else _inbox(repository, head, folder)
    shown = inbox.commits if inbox.init else set()
    # Whatever was not shown before is shown now, before anything is signed.
    if form != "json" and not named and not look and shown:
        write_inbox(page := _page(form), inbox, full=True)
        click.echo(f"{page}\n")
    # It can have been acknowledged since, here or on another machine.
    record = acknowledge(repository, inbox, key) if shown & present.commits else None
    forget_look(repository, folder)
    later = len(present.commits - shown)
    if form == "json":
        print_json(
            inbox_json(inbox) | {"recorded": acknowledgement_json(record), "still_unread": later}
        )
        return
    page = _page(form)
    if record:
        trust = f"Signed by {record.by}" if record.by else "Unverified: the policy lists no owners"
        what = contents(inbox) or count(len(inbox.items), "change")
        page.paragraph(f"Acknowledged up to {tip[:7]}: {what}. {trust}.")
    else:
        page.paragraph(f"Nothing to acknowledge up to {tip[:7]}.")
    if later:
        page.paragraph(f"Still unread: {count(later, 'later commit')} (soulkeep review).", "warn")
    click.echo(page)


def _review_branch(
    repository: Repository, base: str, head: str, folder: str | None, form: str, title: str | None
) -> None:

    request = pull_request(repository, base, head, folder, progress, title)
    workspace = Workspace(repository, folder)
    agents = [score.workspace for score in request.scores if score.after is not None]
    if form == "json":
        found = [latest_json(at) for at in latest_results(workspace, head) if at.folder in agents]
        print_json(pull_request_json(request) | {"probe_results": found})
    else:
        probes = probe_summaries(workspace, head, agents)
        if form == "markdown":
            click.echo(pull_request_comment(request, probes))
        else:
            write_pull_request(page := text_page(), request, probes)
            click.echo(page)
    if request.errors:
        sys.exit(FINDINGS)
    if request.caveats:
        raise SoulkeepError("not every commit could be judged", request.caveats[0])
