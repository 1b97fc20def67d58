"""`log`."""

import os

import click

from soulkeep.api.json_common import growth_json
from soulkeep.cli.common import (
    PIPE_WIDTH,
    PathsAfterDashes,
    chosen_format,
    dump,
    json_option,
    text_page,
    workspace_option,
)
from soulkeep.cli.places import chosen_workspace, from_top, names_a_file
from soulkeep.cli.progress import progress
from soulkeep.errors import SoulkeepError
from soulkeep.git.history import resolve_range
from soulkeep.git.repository import Repository
from soulkeep.history.replay import replay_for_report
from soulkeep.history.selection import UNITS, Selection, parse_day, spoken
from soulkeep.insight.growth import growth_report
from soulkeep.operations.setup.hooks import hooks_problem
from soulkeep.report.log import write_growth
from soulkeep.report.page import MarkdownPage, Page

_FORMATS = ("text", "markdown", "json", "html")
_FORMAT_OF = {".md": "markdown", ".json": "json", ".html": "html", ".htm": "html"}


@click.command("log", cls=PathsAfterDashes)
@click.argument("words", nargs=-1, metavar="[REV|RANGE] [-- PATH...]")
@click.option("--since", metavar="DATE", help="From this day on: 2026-03-02, '2 weeks ago'.")
@click.option("--until", metavar="DATE", help="Up to and including this day.")
@click.option("--by", "unit", type=click.Choice(list(UNITS)), help="The length of a period.")
@click.option("--all", "full", is_flag=True, help="Every change, not only the most telling.")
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

    \b
    Examples:
      soulkeep log --since "2 weeks ago"
      soulkeep log --all -- SOUL.md
      soulkeep log main..review --format markdown
      soulkeep log --format html -o report.html
    """
    form = chosen_format(form, as_json)
    repository = Repository()
    if any(not word.strip() for word in (*words, *dashed)):
        raise SoulkeepError("a revision or path is empty")
    revision = words[0] if words and not names_a_file(repository, words[0]) else None
    paths = [*words[bool(revision) :], *dashed]
    tip, excluded = resolve_range(repository, revision)
    selection = Selection(
        excluded,
        since and parse_day(since),
        until and parse_day(until, end=True),
        [from_top(repository, path) for path in paths],
    )
    timeline = replay_for_report(repository, tip, chosen_workspace(repository, workspace), progress)
    output = None if output == "-" else output
    if output is not None:
        from soulkeep.cli.output_file import check_destination

        check_destination(repository, timeline.policy_at(timeline.main_line[-1]), output)
        form = form or _FORMAT_OF.get(os.path.splitext(output)[1].lower())
    growth = growth_report(timeline, selection, unit)
    problem = hooks_problem(repository) if repository.top and growth.init else None
    name = os.path.basename(repository.folder.removesuffix(".git").rstrip(os.sep))
    if form == "json":
        text = dump(growth_json(growth))
    elif form == "html":
        # Only this format pays for importing Jinja.
        from soulkeep.report.html.render import growth_html

        text = growth_html(timeline, growth, selection, name, _scope(revision, selection), problem)
    else:
        plain = Page(PIPE_WIDTH) if output else text_page()
        page = MarkdownPage() if form == "markdown" else plain
        write_growth(page, growth, name, problem, full)
        text = str(page)
    if output is None:
        click.echo(text)
    else:
        from soulkeep.cli.output_file import write_output

        write_output(output, text + "\n")


def _scope(revision: str | None, selection: Selection) -> list[str]:
    days = {"since": selection.since, "until": selection.until}
    dates = [f"{word} {spoken(day)}" for word, day in days.items() if day]
    return [*filter(None, [revision]), *dates, *(f"only {path}" for path in selection.paths)]
