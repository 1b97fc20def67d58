"""`letter`, `handoff`, `interview` and `reflect`."""

import sys

import click

from soulkeep.cli import FINDINGS
from soulkeep.cli.options import (
    FreeTextCommand,
    given_text,
    json_option,
    open_workspace,
    text_or_stdin,
    words_argument,
    workspace_option,
)
from soulkeep.cli.output import print_json, say
from soulkeep.session.journal import prompts
from soulkeep.session.journal import self_model as staleness
from soulkeep.session.journal.daily import handoff
from soulkeep.session.journal.interview import INTERVIEWS, interview
from soulkeep.session.journal.letter import write_letter
from soulkeep.session.journal.reflect import write_self_model
from soulkeep.text.safe import count
from soulkeep.workspace.workspace import Workspace

_TASK_LIST = (
    "warning: this reads like a task list, which the log already is. Say how the day went, how "
    "things stand between you, what you got wrong and what matters now, and send it again."
)


def _print_prompt(prompt: str, as_json: bool, **fields: object) -> None:
    if as_json:
        print_json({**fields, "prompt": prompt})
    else:
        click.echo(prompt)


def _kept(way_back: str | None) -> str:
    return f"The one before was never committed, and is kept: {way_back}." if way_back else ""


@click.command("letter", cls=FreeTextCommand)
@words_argument
@workspace_option
@json_option
def letter_command(words: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """Leave a letter for the next session.

    \b
    Examples:
      soulkeep letter                 # the questions, with the day's evidence
      soulkeep letter - < draft.md    # replace memory/warmup.md
    """
    opened = open_workspace(workspace, agent=True)
    if not words:
        _print_prompt(prompts.letter_prompt(opened), as_json)
        return
    letter = write_letter(opened, given_text(words))
    if as_json:
        print_json(letter._asdict())
    else:
        say(f"Wrote {letter.path}.", _kept(letter.replaced), _TASK_LIST * letter.is_task_list)


@click.command("handoff", cls=FreeTextCommand)
@words_argument
@workspace_option
@json_option
def handoff_command(words: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """Sum up the work before a compaction or shutdown.

    \b
    Examples:
      soulkeep handoff      # the questions, with the task and the log
      soulkeep handoff "Batch one is fired. Next: load batch two at cone 6."
    """
    opened = open_workspace(workspace, agent=True)
    if not words:
        _print_prompt(prompts.handoff_prompt(opened), as_json)
        return
    path, clock, added = handoff(opened, given_text(words))
    if as_json:
        print_json({"path": path, "clock": clock, "added": added})
    elif added:
        say(f"Added the handoff to {path}. The next boot shows it.")
    else:
        say(f"{path} ends with this handoff already.")


@click.command("interview")
@click.argument("subject", default="soul", type=click.Choice(list(INTERVIEWS)))
@workspace_option
@json_option
def interview_command(subject: str, workspace: str | None, as_json: bool) -> None:
    """Print questions for writing SOUL.md, personality.md or USER.md.

    It says which of them the file leaves open, and changes nothing.

    \b
    Examples:
      soulkeep interview
      soulkeep interview user --json
    """
    fields = interview(open_workspace(workspace, agent=True), subject)._asdict()
    _print_prompt(fields.pop("prompt"), as_json, **fields)


@click.command("reflect", cls=FreeTextCommand)
@click.option("--check", is_flag=True, help="Exit 1, and tell the next boot, if a rewrite is due.")
@click.option("--write", "model", metavar="TEXT|-", help="Take the new self-model.")
@workspace_option
@json_option
def reflect_command(check: bool, model: str | None, workspace: str | None, as_json: bool) -> None:
    """Keep the self-model up with the growth log.

    \b
    Examples:
      soulkeep reflect --check
      soulkeep reflect                        # the questions, with what is new
      soulkeep reflect --write - < draft.md
    """
    if check and model is not None:
        raise click.UsageError("Give --check or --write, not both.")
    opened = open_workspace(workspace, agent=True)
    if check:
        _check(opened, as_json)
    elif model is None:
        # Boot sends the agent here, so a flag that is no longer true must end here.
        new = staleness.new_material(opened) or staleness.check(opened)
        _print_prompt(prompts.reflect_prompt(opened), as_json, stale=bool(new), new=new)
    else:
        done = write_self_model(opened, text_or_stdin(model))
        if as_json:
            print_json(done._asdict())
        else:
            entries = count(done.taken_in, "new entry", "new entries")
            say(f"Wrote {done.path}, with {entries} on record in {done.audit_log}.")
            say(_kept(done.replaced))


def _check(workspace: Workspace, as_json: bool) -> None:
    new = staleness.check(workspace)
    if as_json:
        print_json({"stale": bool(new), "new": new})
    else:
        say(
            staleness.request(workspace, new)
            if new
            else "The growth log has nothing new to take in."
        )
    if new:
        sys.exit(FINDINGS)
