"""What the commands share: options and the terminal."""

import json
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from soulkeep.api.json_common import masked
from soulkeep.cli.places import chosen_workspace
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.limits import MESSAGE_BYTES, MIB
from soulkeep.report.page import Page, inert_json
from soulkeep.text.codec import decode
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import printable

if TYPE_CHECKING:
    from soulkeep.workspace.workspace import Workspace


FINDINGS = 1

_STYLES: dict[str, dict[str, Any]] = {
    "bad": {"fg": "red"},
    "warn": {"fg": "yellow"},
    "good": {"fg": "green"},
    "strong": {"bold": True},
    "dim": {"dim": True},
}
PIPE_WIDTH, _WIDEST = 100, 120

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
format_option = click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "json"]), help="By default, text."
)
disclose_option = click.option(
    "--disclose", multiple=True, metavar='"PATH: WHY"', help="Add a Disclosure line."
)
workspace_option = click.option(
    "--workspace",
    metavar="DIR",
    help="Take DIR as the only workspace.",
    # It can also stand before the command.
    callback=lambda context, _, value: value or context.obj,
)


class PathsAfterDashes(click.Command):
    """click drops `--`, but here it tells revisions from paths, which arrive as `dashed`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:cut])
        ctx.params["dashed"] = args[cut + 1 :]
        return rest


def chosen_format(form: str | None, as_json: bool) -> str | None:
    if as_json and form not in (None, "json"):
        raise SoulkeepError(f"--json and --format {form} disagree", "Give only one.")
    return "json" if as_json else form


def paint(text: str, tone: str) -> str:
    if tone in _STYLES and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return click.style(text, **_STYLES[tone])
    return text


def width() -> int:
    if not sys.stdout.isatty():
        return PIPE_WIDTH
    import shutil

    return max(40, min(shutil.get_terminal_size().columns - 1, _WIDEST))


def text_page() -> Page:
    return Page(width(), paint)


def print_json(fields: Mapping[str, Any]) -> None:

    click.echo(dump(masked(dict(fields))))


def text_or_stdin(typed: str) -> str:
    """`-` stands for standard input."""
    if typed != "-":
        # In an ASCII locale, an argument in UTF-8 arrives as undecoded bytes.
        return typed.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    data = sys.stdin.buffer.read(MESSAGE_BYTES + 1)
    if len(data) > MESSAGE_BYTES:
        raise SoulkeepError(f"the text is over the limit of {MESSAGE_BYTES // MIB} MiB")
    return decode(data)


def open_home(folder: str | None) -> "Workspace":
    from soulkeep.workspace.workspace import find_workspace

    repository = Repository()
    return find_workspace(repository, chosen_workspace(repository, folder))


def tell(text: str) -> None:
    """On standard error, so that it stays out of JSON."""
    for line in text.split("\n"):
        click.echo(printable(line), err=True)


def dump(fields: Mapping[str, Any]) -> str:
    """Its caller masks the secrets, with `masked` or as it builds the fields."""
    text = inert_json(json.dumps({"schema": SCHEMA, **fields}, ensure_ascii=False))
    return _ESCAPED.sub(lambda match: json.dumps(match[0])[1:-1], text)


# Valid inside JSON, but a terminal acts on them or cannot show them.
_ESCAPED = lazy("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")


SCHEMA = 1
