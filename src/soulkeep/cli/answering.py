"""`review --keep`, `--revert` and `-i`: the owner's answers to single items."""

import sys
from collections.abc import Iterator, Sequence

import click

from soulkeep.api.json_reports import item_json
from soulkeep.cli.output import print_json, progress, text_page
from soulkeep.errors import SoulkeepError
from soulkeep.git.history import resolve_range
from soulkeep.history.reviews import KEPT, REVERTED
from soulkeep.history.timeline import Timeline
from soulkeep.insight.answering import Decision, answer, find_item
from soulkeep.insight.inbox import Inbox, inbox_of, replay_to_review
from soulkeep.insight.items import UNPROVEN
from soulkeep.report.items import write_item
from soulkeep.rules.message import is_filled_in
from soulkeep.text.safe import count
from soulkeep.workspace.workspace import Workspace

_KEYS = """\
y - keep this change
r - revert it, and tell the agent why
n - leave it for later
a - keep this and all that follow
q - stop, and record the answers so far
? - print this help"""
# What people type who think of the answers' names.
_ALIASES = {"k": "y", "s": "n"}


def _open(workspace: Workspace) -> tuple[Timeline, Inbox]:
    repository = workspace.repository
    repository.require_work_tree()
    head, _ = resolve_range(repository, None)
    timeline = replay_to_review(repository, head, workspace.named_folder, progress)
    if not timeline.init:
        raise SoulkeepError("soulkeep is not set up here", "Run `soulkeep init` first.")
    return timeline, inbox_of(timeline)


def answer_by_id(
    workspace: Workspace,
    keep: Sequence[str],
    revert: Sequence[str],
    more: Sequence[str],
    why: str,
    key: str | None,
    form: str,
) -> None:
    """Keep and revert the items with these ids. `more` are those typed with no option."""
    if more and keep and revert:
        raise SoulkeepError(f"is {more[0]} to be kept or reverted?", "Give each id its option.")
    if (revert or why.strip()) and not is_filled_in(why):
        hint = 'Add -m "<why>", in your own words.'
        raise SoulkeepError(f"{'--revert' if revert else '-m'} needs a reason, for the agent", hint)
    timeline, inbox = _open(workspace)
    decisions: dict[str, Decision] = {}
    for decision, typed in ((KEPT, keep), (REVERTED, revert)):
        for name in ",".join([*typed, *more]).split(",") if typed else ():
            item = find_item(timeline, inbox.items, name)
            said = Decision(item, decision, "" if revert and decision == KEPT else why)
            if decisions.setdefault(item.id, said).decision != decision:
                raise SoulkeepError(f"{item.id} cannot be both kept and reverted", "Choose one.")
    _record(timeline, inbox, list(decisions.values()), key, form)


def ask_about_each(workspace: Workspace, words: Sequence[str], key: str | None, form: str) -> None:
    """Show each item and ask. The answers are committed together at the end."""
    if words or form != "text":
        raise SoulkeepError("-i takes no commit and no format", "Run `soulkeep review -i`.")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        hint = "Elsewhere, `soulkeep review` lists the ids for --keep and --revert."
        raise SoulkeepError("-i needs a terminal", hint)
    timeline, inbox = _open(workspace)
    if decisions := list(_asked(inbox)):
        click.echo()
        _record(timeline, inbox, decisions, key, form)
    else:
        click.echo("Nothing was answered." if inbox.items else "No item waits for an answer.")


def _asked(inbox: Inbox) -> Iterator[Decision]:
    for at, item in enumerate(inbox.items):
        write_item(page := text_page(), inbox, item)
        click.echo(f"\n{page}")
        keys = "ynaq" if item.kind == UNPROVEN else "yrnaq"
        question = f"({at + 1}/{len(inbox.items)}) Keep this change [{','.join(keys)},?]? "
        while True:
            typed = _read(question)
            choice = "q" if typed is None else typed[:1].lower()
            choice = _ALIASES.get(choice, choice)
            if not choice or choice not in keys:
                click.echo(_KEYS)
            elif choice != "r":
                break
            elif why := _read("Why? The agent reads this at its next boot: "):
                yield Decision(item, REVERTED, why)
                break
        if choice in "ya":
            kept = inbox.items[at:] if choice == "a" else [item]
            yield from (Decision(item, KEPT) for item in kept)
        if choice in "aq":
            return


def _read(question: str) -> str | None:
    """None at the end of input."""
    click.echo(question, nl=False)
    line = sys.stdin.readline()
    return line.strip() if line else None


def _record(
    timeline: Timeline, inbox: Inbox, decisions: Sequence[Decision], key: str | None, form: str
) -> None:
    record = answer(timeline, inbox.items, decisions, key)
    _, left = _open(timeline.workspace.fresh())
    if form == "json":
        answers = [
            item_json(decision.item) | {"decision": stored.decision, "why": stored.why or None}
            for decision, stored in zip(decisions, record.answers, strict=True)
        ]
        items = list(map(item_json, left.items))
        print_json({"answers": answers, "record": record.path, "by": record.by, "items": items})
        return
    page = text_page()
    for item, decision, _ in decisions:
        page.item(
            0, f"{decision.capitalize()} {item.id}:", f"{item.subject} {item.message}", "good"
        )
    if any(decision.decision == REVERTED for decision in decisions):
        page.paragraph("The agent reads your reason at its next boot. What was replaced is held.")
    if record.by:
        page.paragraph(f"Signed by {record.by}.")
    if left.holding:
        waits = count(len(left.holding), "change still needs", "changes still need")
        page.paragraph(f"{waits} your answer: soulkeep review", "warn")
    if errors := len(left.findings) + len(left.older_findings):
        page.paragraph(f"{count(errors, 'error')} still open: soulkeep verify", "warn")
    click.echo(page)
