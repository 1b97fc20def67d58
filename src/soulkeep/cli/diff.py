"""`diff`."""

from collections.abc import Sequence

import click

from soulkeep.api.results import diff_json
from soulkeep.cli.common import (
    PathsAfterDashes,
    chosen_format,
    format_option,
    json_option,
    print_json,
    text_page,
    workspace_option,
)
from soulkeep.cli.places import chosen_workspace, from_top, names_a_file
from soulkeep.cli.progress import progress
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.history.record import day_of
from soulkeep.history.revisions import COMMIT, DiffEndpoint, change_between, choose_sides
from soulkeep.history.selection import spoken
from soulkeep.insight.diff import difference_of, side_scores
from soulkeep.report.diff import write_diff
from soulkeep.report.page import MarkdownPage
from soulkeep.rules.change import Change
from soulkeep.workspace.paths import ROOT, has_wildcard
from soulkeep.workspace.workspace import Workspace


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
    form = chosen_format(form, as_json)
    repository = Repository()
    opened = Workspace(repository, chosen_workspace(repository, workspace))
    cut = next((at for at, word in enumerate(words) if names_a_file(repository, word)), len(words))
    typed = [*words[cut:], *dashed]
    if any(not word.strip() for word in (*words, *typed)):
        raise SoulkeepError("a revision or path is empty")
    old, new = choose_sides(opened, words[:cut], staged, progress)
    change = change_between(opened, old, new)
    paths = [from_top(repository, path) for path in typed]
    _require_known(change, paths)
    difference = difference_of(change, paths, full)
    scores = None if no_score or difference.is_empty else side_scores(opened, old, new, progress)
    if form == "json":
        print_json(diff_json(old, new, difference, scores))
        return
    page = MarkdownPage() if form == "markdown" else text_page()
    write_diff(page, (_title(repository, old), _title(repository, new)), difference, scores, full)
    click.echo(page)


def _require_known(change: Change, paths: Sequence[str]) -> None:
    """A mistyped path would read as "nothing changed"."""
    for path in paths:
        exists = change.old_layout.exists(path) or change.new_layout.exists(path)
        if not exists and path != ROOT and not has_wildcard(path):
            hint = "If it came and went in between, `soulkeep log -- PATH` has it."
            raise SoulkeepError(f"{path} is in neither version", hint)


def _title(repository: Repository, side: DiffEndpoint) -> str:
    if side.commit is None:
        return "nothing" if side.kind == COMMIT else side.kind
    commit = repository.objects.commit(side.commit)
    return f"{commit.id[:7]} ({spoken(day_of(commit.authored, commit.utc_offset))})"
