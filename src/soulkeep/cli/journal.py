"""`note`, `now`, `pending`, `heartbeat` and `mood`."""

import click

from soulkeep.cli.common import json_option, open_home, print_json, text_or_stdin, workspace_option
from soulkeep.cli.free_text import (
    FreeTextCommand,
    given_text,
    required_words_argument,
    say,
    words_argument,
)


@click.command("note", cls=FreeTextCommand)
@required_words_argument
@workspace_option
@json_option
def note_command(words: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """Add a timed entry to today's log.

    \b
    Examples:
      soulkeep note "Sam moved the class to Thursday"
      tail -5 deploy.log | soulkeep note -
    """
    from soulkeep.session.journal import daily

    logged = daily.note(open_home(workspace), given_text(words))
    if as_json:
        print_json({"path": logged.path, "clock": logged.clock})
    else:
        say(f"Noted at {logged.clock} in {logged.path}.")


@click.command("now", cls=FreeTextCommand)
@click.argument("words", nargs=-1, metavar="[TASK|-]")
@click.option("--next", "next_step", metavar="TEXT", help="The next step.")
@click.option("--clear", is_flag=True, help="No task is in hand any more.")
@workspace_option
@json_option
def now_command(
    words: tuple[str, ...], next_step: str | None, clear: bool, workspace: str | None, as_json: bool
) -> None:
    """Show or set the task in hand.

    It goes to NOW.md, session-state.json and the daily thread.

    \b
    Examples:
      soulkeep now "Glaze tests" --next "Fire the second batch"
      soulkeep now --next "Photograph the tiles"
      soulkeep now
    """
    from soulkeep.session.journal import state as focus

    is_change = bool(words) or next_step is not None
    if clear and is_change:
        raise click.UsageError("--clear takes no task and no --next.")
    _read_stdin_once(" ".join(words), next_step)
    opened = open_home(workspace)
    if is_change:
        task = given_text(words) if words else None
        state = focus.set_focus(opened, task, next_step and text_or_stdin(next_step))
    else:
        state = focus.clear_focus(opened) if clear else focus.read_focus(opened)
    if as_json:
        print_json({name: value or None for name, value in state._asdict().items()})
    elif state.task:
        say(*(value and f"{name.title()}: {value}" for name, value in state._asdict().items()))
    else:
        say('No task is in hand. Set one with `soulkeep now "<task>"`.')


@click.command("pending", cls=FreeTextCommand)
@click.argument("action", required=False, type=click.Choice(["add", "done"]), metavar="[add|done]")
@words_argument
@workspace_option
@json_option
def pending_command(
    action: str | None, words: tuple[str, ...], workspace: str | None, as_json: bool
) -> None:
    """List, add or tick off open items.

    \b
    Examples:
      soulkeep pending add "Order a belt for the left wheel"
      soulkeep pending done belt     # by its words, or by its number
      soulkeep pending
    """
    from soulkeep.session.journal import state as pending

    opened, outcome = open_home(workspace), ""
    if action == "add":
        outcome = "Added." if pending.add_item(opened, given_text(words)) else "It is open already."
    elif action == "done":
        outcome = f"Ticked off: {pending.finish_item(opened, given_text(words)).text}"
    items = pending.open_items(opened)
    if as_json:
        print_json({"items": [item._asdict() for item in items]})
    elif outcome:
        say(outcome, f"Open items: {len(items):,}")
    else:
        lines = [f"{n}. {text}" + (f" ({added})" if added else "") for n, text, added in items]
        say(*lines or ["Nothing is pending."])


@click.command("heartbeat", cls=FreeTextCommand)
@click.argument("name", required=False)
@workspace_option
@json_option
def heartbeat_command(name: str | None, workspace: str | None, as_json: bool) -> None:
    """Record that a periodic check ran, or list the checks.

    \b
    Examples:
      soulkeep heartbeat mail
      soulkeep heartbeat
    """
    from soulkeep.session.journal.state import heartbeat, last_checks
    from soulkeep.text.times import seconds_in

    opened = open_home(workspace)
    if name is not None:
        name = " ".join(text_or_stdin(name).split())
        heartbeat(opened, name)
    checks = last_checks(opened)
    if as_json:
        print_json({"lastChecks": checks})
        return
    for check in [name] if name else checks:
        seconds = seconds_in(checks[check])
        when = opened.moment(seconds).isoformat(timespec="seconds") if seconds else checks[check]
        say(f"{check}: {when or 'never'}")
    if not checks:
        say("No check has been recorded. Record one with `soulkeep heartbeat <name>`.")


@click.command("mood", cls=FreeTextCommand)
@click.argument("action", required=False, type=click.Choice(["set"]), metavar="[set")
@click.argument("words", nargs=-1, metavar="LABEL]")
@click.option(
    "--intensity", type=click.IntRange(1, 5), metavar="N", help="How strong; by default 3."
)
@click.option("--trigger", metavar="TEXT", help="What brought it on.")
@click.option("--note", metavar="TEXT", help="What the next session should make of it.")
@workspace_option
@json_option
def mood_command(
    action: str | None,
    words: tuple[str, ...],
    intensity: int | None,
    trigger: str | None,
    note: str | None,
    workspace: str | None,
    as_json: bool,
) -> None:
    """Show or set the mood that the next session starts in.

    \b
    Examples:
      soulkeep mood set wary --intensity 2 --trigger "two cracked pots"
      soulkeep mood
    """
    from soulkeep.session.journal.state import DEFAULT_INTENSITY, read_mood, set_mood

    if not action and (intensity, trigger, note) != (None, None, None):
        raise click.UsageError("Name the mood too: soulkeep mood set LABEL --intensity N")
    _read_stdin_once(" ".join(words), trigger, note)
    opened = open_home(workspace)
    if action:
        texts = text_or_stdin(trigger or ""), text_or_stdin(note or "")
        set_mood(opened, given_text(words), intensity or DEFAULT_INTENSITY, *texts)
    mood = read_mood(opened)
    if as_json:
        print_json({"mood": mood and mood.as_stored()})
    elif mood:
        details = mood.trigger and f"Trigger: {mood.trigger}", mood.note and f"Note: {mood.note}"
        say(f"Mood: {mood.label}, {mood.intensity} of 5", *details)
    else:
        say("No mood is set. Set one with `soulkeep mood set <label>`.")


def _read_stdin_once(*texts: str | None) -> None:
    if texts.count("-") > 1:
        raise click.UsageError("Only one text can come from standard input.")
