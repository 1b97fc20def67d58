"""`diff` and `blame`: which beliefs changed, and where each came from."""

import click

from soulkeep.api.json_reports import blame_json
from soulkeep.api.opening import from_top
from soulkeep.cli.options import (
    PathsAfterDashes,
    chosen_format,
    format_option,
    json_option,
    open_api,
    open_workspace,
    workspace_option,
)
from soulkeep.cli.output import print_json, print_result, progress, text_page
from soulkeep.errors import SoulkeepError, with_full_stop
from soulkeep.git.history import resolve_range
from soulkeep.git.repository import Repository
from soulkeep.history.record import day_of
from soulkeep.history.replay import replay_for_report
from soulkeep.history.revisions import COMMIT, DiffEndpoint, commit_named, working_change
from soulkeep.history.selection import spoken
from soulkeep.insight.blame import Blame, chosen_beliefs
from soulkeep.report.blame import write_beliefs
from soulkeep.report.diff import write_diff
from soulkeep.report.page import MarkdownPage
from soulkeep.report.score import write_caveats


@click.command("diff", cls=PathsAfterDashes)
@click.argument("words", nargs=-1, metavar="[A [B]] [-- PATH...]")
@click.option("--staged", "--cached", is_flag=True, help="Compare with what is staged.")
@click.option("--all", "full", is_flag=True, help="Shorten nothing, and compare daily logs too.")
@click.option("--no-score", is_flag=True, help="Leave out the score, which reads all history.")
@format_option
@json_option
@workspace_option
def diff_command(
    words: tuple[str, ...],
    dashed: list[str],
    staged: bool,
    full: bool,
    no_score: bool,
    form: str | None,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Show which beliefs changed, boundaries first.

    Compares A (by default HEAD) with B (by default the working tree, new files included). Each
    is a commit or a date. A..B is the same as A B; A...B starts where the two branched.

    \b
    Examples:
      soulkeep diff
      soulkeep diff "1 week ago" -- SOUL.md
      soulkeep diff main...proposal --format markdown
    """
    form, opened = chosen_format(form, as_json), open_api(workspace)
    result = opened.diff(*words, paths=dashed, staged=staged, all=full, no_score=no_score)
    if form == "json":
        print_result(result)
        return
    titles = _title(opened.repository, result.old), _title(opened.repository, result.new)
    page = MarkdownPage() if form == "markdown" else text_page()
    write_diff(page, titles, result.difference, result.scores, full)
    click.echo(page)


def _title(repository: Repository, side: DiffEndpoint) -> str:
    if side.commit is None:
        return "nothing" if side.kind == COMMIT else side.kind
    commit = repository.objects.commit(side.commit)
    return f"{commit.id[:7]} ({spoken(day_of(commit.authored, commit.utc_offset))})"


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
    opened = open_workspace(workspace)
    repository = opened.repository
    paths = [from_top(repository, path) for path in typed]
    tip = commit_named(opened, at, progress) if at else None
    timeline = replay_for_report(opened, tip or resolve_range(repository, None)[0], progress)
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
        page.paragraph(with_full_stop(f"{nothing} that ever said {grep!r}" if grep else nothing))
    write_caveats(page, blame.caveats)
    click.echo(page)
