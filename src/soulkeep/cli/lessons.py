"""`correct` and `learn`."""

from typing import Any

import click

from soulkeep.cli.common import json_option, open_home, print_json, workspace_option
from soulkeep.cli.free_text import FreeTextCommand, given_text, required_words_argument, say
from soulkeep.session.journal.lessons import DEFAULT_CATEGORY, correct, learn
from soulkeep.text.safe import excerpt
from soulkeep.workspace.corrections import Repeat


def _repeat_json(repeat: Repeat) -> dict[str, Any]:
    return {"text": repeat.text, "times": len(repeat.corrections), "dates": repeat.dates}


@click.command("correct", cls=FreeTextCommand)
@required_words_argument
@workspace_option
@json_option
def correct_command(words: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """Record a correction, and notice when it repeats.

    \b
    Example:
      soulkeep correct "Quoted a price without the tax"
    """
    path, repeat, lesson = correct(open_home(workspace), given_text(words))
    if as_json:
        print_json({"path": path, "repeat": repeat and _repeat_json(repeat), "lesson": lesson})
        return
    say(f"Recorded in {path}.")
    if repeat:
        since = f" since {repeat.dates[0]}" if repeat.dates else ""
        say(f'This is a repeat, {len(repeat.corrections)} times{since}: "{excerpt(repeat.text)}"')
        say(
            f'This lesson did not stop it: "{excerpt(lesson)}" Write a sharper one:'
            if lesson
            else "Write the lesson. Name the mistake, and the check that would have caught it:",
            '    soulkeep learn "<lesson>" --category <category>',
        )


@click.command("learn", cls=FreeTextCommand)
@required_words_argument
@click.option(
    "--category", default=DEFAULT_CATEGORY, show_default=True, help="The heading to file it under."
)
@workspace_option
@json_option
def learn_command(
    words: tuple[str, ...], category: str, workspace: str | None, as_json: bool
) -> None:
    """Add a lesson to LEARNINGS.md and the growth log.

    \b
    Example:
      soulkeep learn "Add the tax before quoting a price" --category Money
    """
    path, added, repeats = learn(open_home(workspace), given_text(words), category)
    if as_json:
        still = list(map(_repeat_json, repeats))
        print_json({"path": path, "added": added, "repeats_without_lesson": still})
        return
    say(
        f"Added to {path} and the growth log. `soulkeep reflect` takes it into the self-model."
        if added
        else f"{path} has this lesson already."
    )
    for repeat in repeats:
        say(f'No lesson names this yet ({len(repeat.corrections)} times): "{excerpt(repeat.text)}"')
