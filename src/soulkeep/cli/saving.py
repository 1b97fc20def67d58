"""`check` and `save`, and the options that `sync` shares."""

import click

from soulkeep.cli.options import disclose_option, json_option, open_api, workspace_option
from soulkeep.cli.output import finish
from soulkeep.cli.refusals import refusals_as_exit
from soulkeep.report.findings import write_findings
from soulkeep.report.page import Page
from soulkeep.report.save import write_saved
from soulkeep.text.safe import count


@click.command("check")
@click.option("-m", "--message", "paragraphs", multiple=True, help="The message you mean to use.")
@json_option
@workspace_option
def check_command(paragraphs: tuple[str, ...], as_json: bool, workspace: str | None) -> None:
    """Judge what is staged, as a commit would be judged.

    \b
    Example:
      soulkeep check -m "Lighten the tone" -m "Disclosure: SOUL.md: jokes are allowed now"
    """
    result = open_api(workspace).check(paragraphs)

    def write(page: Page) -> None:
        files = result.staged_files
        staged = count(files, "staged file") if files else "Nothing is staged"
        outcome, tone = ("would pass", "good") if result.ok else ("would be refused", "bad")
        write_findings(page, result.findings)
        page.line(f"{staged}: the commit {outcome}.", tone)

    finish(result, as_json, write)


all_option = click.option(
    "--all", "everything", is_flag=True, help="Files outside the workspace too."
)
unattended_option = click.option(
    "--unattended", is_flag=True, help="For scheduled jobs: shrunken memory is committed too."
)
repair_option = click.option(
    "--repair", is_flag=True, help="Put an overwritten daily log's lost entries back first."
)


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
    with refusals_as_exit():
        result = open_api().save(
            paths,
            message=paragraphs,
            disclose=disclose,
            all=everything,
            unattended=unattended,
            repair=repair,
        )
    finish(result, as_json, lambda page: write_saved(page, result.saved))
