"""`save`, and the options that `sync` shares with it."""

import os
import sys

import click

from soulkeep.api.results import saved_json
from soulkeep.cli.common import FINDINGS, disclose_option, json_option, print_json, text_page
from soulkeep.cli.places import from_top
from soulkeep.cli.refusals import refusals_as_exit
from soulkeep.errors import SoulkeepError
from soulkeep.git.faults import require_sound
from soulkeep.git.repository import Repository
from soulkeep.operations.save import SaveRequest, save
from soulkeep.operations.triage import Scope
from soulkeep.report.save import write_saved
from soulkeep.rules.message import is_filled_in

all_option = click.option(
    "--all", "everything", is_flag=True, help="Files outside the workspace too."
)
unattended_option = click.option(
    "--unattended", is_flag=True, help="For scheduled jobs: shrunken memory is committed too."
)
repair_option = click.option(
    "--repair", is_flag=True, help="Put an overwritten daily log's lost entries back first."
)


def _known_path(repository: Repository, typed: str) -> str:
    path = from_top(repository, typed)
    tree = repository.tree_of(repository.head())
    exists = os.path.lexists(os.path.join(repository.work_tree, path))
    if not exists and not repository.objects.lookup(tree, path):
        require_sound(repository)
        raise SoulkeepError(f"there is no file {typed}")
    return path


@click.command("save")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("-m", "--message", "paragraphs", multiple=True, help="Instead of the written one.")
@disclose_option
@all_option
@unattended_option
@repair_option
@json_option
def save_command(
    paths: tuple[str, ...],
    paragraphs: tuple[str, ...],
    disclose: tuple[str, ...],
    everything: bool,
    unattended: bool,
    repair: bool,
    as_json: bool,
) -> None:
    """Commit every changed file that passes, and hold back the rest.

    Safe to run from several sessions at once. Exits 1 if a file was held back.

    \b
    Examples:
      soulkeep save
      soulkeep save --disclose "SOUL.md: jokes are allowed now; the owner asked"
      soulkeep save --unattended --repair --all
    """
    for line in disclose:
        if not is_filled_in(line.replace("：", ":").partition(":")[2]):
            raise SoulkeepError(f"--disclose {line!r} gives no reason", 'Write "PATH: why".')
    repository = Repository()
    scope = Scope([_known_path(repository, path) for path in paths], everything)
    request = SaveRequest(
        scope, "\n\n".join(paragraphs).strip() or None, disclose, unattended, repair
    )
    with refusals_as_exit():
        saved = save(repository, request)
    if as_json:
        print_json(saved_json(saved))
    else:
        write_saved(page := text_page(), saved)
        click.echo(page)
    sys.exit(FINDINGS if saved.held else 0)
