"""`status`, `score` and `log`: how the agent is, and how it came to be so."""

import os
from collections.abc import Callable
from functools import partial

import click

from soulkeep.cli.options import (
    PathsAfterDashes,
    chosen_format,
    json_option,
    open_api,
    workspace_option,
)
from soulkeep.cli.output import PIPE_WIDTH, dump, finish, text_page
from soulkeep.cli.output_file import check_destination, write_output
from soulkeep.history.selection import UNITS, Selection, spoken
from soulkeep.report.log import write_timeline
from soulkeep.report.page import MarkdownPage, Page
from soulkeep.report.score import write_score
from soulkeep.report.status import write_status
from soulkeep.report.story import story_text


@click.command("status")
@json_option
@workspace_option
def status_command(as_json: bool, workspace: str | None) -> None:
    """Answer "is it all right?", and say what to run next.

    Shows the score, unsaved work, damage, unread changes and the state of the remote. Exits 1 if
    something is held back, damaged, open or in conflict, or the hooks are down.

    \b
    Examples:
      soulkeep status
      soulkeep status --workspace agents/ops --json
    """
    result = open_api(workspace).status()
    finish(result, as_json, lambda page: write_status(page, result.status))


@click.command("score")
@click.argument("revision", required=False, metavar="[REV]")
@click.option("--min", "minimum", type=click.IntRange(0, 100), help="Exit 1 below this score.")
@json_option
@workspace_option
def score_command(
    revision: str | None, minimum: int | None, as_json: bool, workspace: str | None
) -> None:
    """Show the integrity score and its 14 checks.

    Today's score includes the working tree and this machine's hooks. With REV, or in a bare
    repository, it comes from git data alone, as of that commit.

    \b
    Examples:
      soulkeep score
      soulkeep score --min 80
      soulkeep score HEAD~20 --json
    """
    result = open_api(workspace).score(revision, min=minimum)
    finish(result, as_json, lambda page: write_score(page, result.standing, result.caveats))


_FORMATS = ("text", "markdown", "json", "html")
_FORMAT_OF = {".md": "markdown", ".json": "json", ".html": "html", ".htm": "html"}


@click.command("log", cls=PathsAfterDashes)
@click.argument("words", nargs=-1, metavar="[REV|RANGE] [-- PATH...]")
@click.option("--since", metavar="DATE", help="From this day on: 2026-03-02, '2 weeks ago'.")
@click.option("--until", metavar="DATE", help="Up to and including this day.")
@click.option("--by", "unit", type=click.Choice(list(UNITS)), help="A timeline, by this period.")
@click.option("--all", "full", is_flag=True, help="A timeline of every change.")
@click.option(
    "--format", "form", type=click.Choice(_FORMATS), help="By default text, or what FILE ends in."
)
@click.option("-o", "--output", metavar="FILE", help="Write the report to FILE.")
@json_option
@workspace_option
def log_command(
    words: tuple[str, ...],
    dashed: list[str],
    since: str | None,
    until: str | None,
    unit: str | None,
    full: bool,
    form: str | None,
    output: str | None,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Tell who the agent became, and how intact it is.

    In at most 70 lines: the verdict, the soul then and now, turning points, lessons, the agent's
    own words, and a line for each period. --by and --all give the timeline instead.

    \b
    Examples:
      soulkeep log --since "2 weeks ago"
      soulkeep log --all -- SOUL.md
      soulkeep log main..review --format markdown
      soulkeep log --format html -o report.html
    """
    form = chosen_format(form, as_json)
    result = open_api(workspace).log(
        words[0] if words else None,
        [*words[1:], *dashed],
        since=since,
        until=until,
        by=unit,
        all=full,
    )
    growth, timeline, selection = result.growth, result.timeline, result.selection
    repository = timeline.workspace.repository
    output = None if output == "-" else output
    if output is not None:
        check_destination(repository, timeline.policy_at(timeline.main_line[-1]), output)
        form = form or _FORMAT_OF.get(os.path.splitext(output)[1].lower())
    name = os.path.basename(repository.folder.removesuffix(".git").rstrip(os.sep))
    if form == "json":
        text = dump(result.to_json())
    elif form == "html":
        # Only this format pays for importing Jinja.
        from soulkeep.report.html.render import growth_html

        scope = _scope(result.revision, selection)
        text = growth_html(timeline, growth, selection, result.standing, name, scope)
    else:
        plain = partial(Page, PIPE_WIDTH) if output else text_page
        new_page: Callable[[], Page] = MarkdownPage if form == "markdown" else plain
        if full or unit:
            write_timeline(page := new_page(), growth, result.standing, name, full)
            text = str(page)
        else:
            text = story_text(new_page, result.story, growth, result.standing, name)
    if output is None:
        click.echo(text)
    else:
        write_output(output, text + "\n")


def _scope(revision: str | None, selection: Selection) -> list[str]:
    days = {"since": selection.since, "until": selection.until}
    dates = [f"{word} {spoken(day)}" for word, day in days.items() if day]
    return [*filter(None, [revision]), *dates, *(f"only {path}" for path in selection.paths)]
