"""`blame`."""

import click

from soulkeep.api.json_reports import blame_json
from soulkeep.cli.common import json_option, print_json, text_page, workspace_option
from soulkeep.cli.places import chosen_workspace, from_top
from soulkeep.cli.progress import progress
from soulkeep.errors import SoulkeepError
from soulkeep.git.history import resolve_range
from soulkeep.git.repository import Repository
from soulkeep.history.replay import replay_for_report
from soulkeep.history.revisions import commit_named, working_change
from soulkeep.insight.blame import Blame, chosen_beliefs
from soulkeep.report.blame import write_beliefs
from soulkeep.report.score import write_caveats
from soulkeep.workspace.workspace import Workspace

# Up to this many beliefs, nothing is shortened.
_FEW = 40


@click.command("blame")
@click.argument("typed", nargs=-1, metavar="[FILE]...")
@click.option("--grep", metavar="TEXT", help="Only beliefs that ever said TEXT, gone ones too.")
@click.option("--gone", is_flag=True, help="Only beliefs that were removed.")
@click.option("--at", metavar="REV|DATE", help="As of this commit, or the end of this day.")
@click.option("--all", "full", is_flag=True, help="Shorten nothing in a long listing.")
@json_option
@workspace_option
def blame_command(
    typed: tuple[str, ...],
    grep: str | None,
    gone: bool,
    at: str | None,
    full: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Show when each belief was learned, and how and why it changed.

    Follows each statement of the soul, conduct and memory files through rewordings, moves,
    renames and merges.

    \b
    Examples:
      soulkeep blame SOUL.md
      soulkeep blame --grep invoice
      soulkeep blame MEMORY.md --gone
    """
    if any(text is not None and not text.strip() for text in (*typed, grep, at)):
        raise SoulkeepError("a file, --grep or --at is empty")
    repository = Repository()
    folder = chosen_workspace(repository, workspace)
    paths = [from_top(repository, path) for path in typed]
    tip = commit_named(Workspace(repository, folder), at, progress) if at else None
    timeline = replay_for_report(
        repository, tip or resolve_range(repository, None)[0], folder, progress
    )
    on_disk = repository.top and not at
    blame = Blame(
        timeline, working_change(timeline.workspace, timeline.tip, paths) if on_disk else None
    )
    beliefs = chosen_beliefs(blame, paths, grep, gone)
    if as_json:
        found = blame_json(blame, beliefs)
        print_json({"commit": timeline.tip, "beliefs": found, "caveats": blame.caveats})
        return
    page = text_page()
    full = full or bool(grep) or len(beliefs) <= _FEW
    write_beliefs(page, blame, beliefs, full)
    if not full:
        page.gap()
        page.paragraph("Shortened. --all or --grep TEXT shows every earlier wording.", "dim")
    if not beliefs:
        nothing = "No belief is gone" if gone else "No belief was found"
        page.paragraph(f"{nothing} that ever said {grep!r}." if grep else f"{nothing}.")
    write_caveats(page, blame.caveats)
    click.echo(page)
