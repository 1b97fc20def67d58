"""`score`."""

import sys

import click

from soulkeep.api.json_common import scores_json
from soulkeep.cli.common import FINDINGS, json_option, print_json, text_page, workspace_option
from soulkeep.cli.places import chosen_workspace
from soulkeep.cli.progress import progress
from soulkeep.git.history import resolve_range
from soulkeep.git.repository import Repository
from soulkeep.history.replay import replay_for_report
from soulkeep.insight.score.scorer import Scorer, lowest
from soulkeep.insight.status import local_trouble
from soulkeep.report.score import write_score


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
    repository = Repository()
    tip, _ = resolve_range(repository, revision)
    timeline = replay_for_report(repository, tip, chosen_workspace(repository, workspace), progress)
    scorer = Scorer(timeline)
    if revision or repository.top is None:
        scores = scorer.at(len(timeline.main_line) - 1)
    else:
        scores = scorer.today(*local_trouble(repository))
    if as_json:
        print_json({"commit": tip, **scores_json(scores), "caveats": timeline.caveats()})
    else:
        write_score(page := text_page(), scores, timeline.caveats())
        click.echo(page)
    sys.exit(FINDINGS if lowest(scores).score < (minimum or 0) else 0)
