"""The options and arguments that commands share, and the workspace that they name."""

import sys
from collections.abc import Sequence

import click

from soulkeep.api.opening import workspace_in
from soulkeep.api.workspace import OpenWorkspace
from soulkeep.cli.output import progress
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.limits import MESSAGE_BYTES, MIB
from soulkeep.text.codec import decode
from soulkeep.text.patterns import lazy
from soulkeep.workspace.workspace import Workspace

_OPTION = lazy(r"--?(?:[A-Za-z][\w-]*+(?:=\S*+)?)?\Z")
# No real argument can hold it.
_SHIELD = "\0"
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
words_argument = click.argument("words", nargs=-1, metavar="[TEXT|-]")
required_words_argument = click.argument("words", nargs=-1, required=True, metavar="TEXT|-")


class PathsAfterDashes(click.Command):
    """A command that gets the words after `--` as `dashed`, to tell paths from revisions."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:cut])
        ctx.params["dashed"] = args[cut + 1 :]
        return rest


class FreeTextCommand(click.Command):
    """A command that takes "- a list" as text, but a lone "--jsno" as a mistyped option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name for param in self.params for name in param.opts}

        def is_text(word: str) -> bool:
            is_option = _OPTION.match(word) or word.partition("=")[0] in options
            return word.startswith("-") and not is_option

        rest = super().parse_args(ctx, [_SHIELD * is_text(word) + word for word in args])
        for name, value in ctx.params.items():
            if isinstance(value, str):
                ctx.params[name] = value.removeprefix(_SHIELD)
            elif isinstance(value, tuple):
                ctx.params[name] = tuple(word.removeprefix(_SHIELD) for word in value)
        return rest


def open_api(folder: str | None = None) -> OpenWorkspace:
    """Open the Python API here, for the commands that are its methods."""
    return OpenWorkspace(".", folder, foreign=False, progress=progress, at_once=True)


def open_workspace(folder: str | None = None, *, agent: bool = False) -> Workspace:
    """Open the workspace here, for every other command. One about an `agent` needs just one."""
    return workspace_in(Repository(), folder, agent)


def chosen_format(form: str | None, as_json: bool) -> str | None:
    """Reconcile --format with --json."""
    if as_json and form not in (None, "json"):
        raise SoulkeepError(f"--json and --format {form} disagree", "Give only one.")
    return "json" if as_json else form


def text_or_stdin(typed: str) -> str:
    """Return the text as typed, or standard input for `-`."""
    if typed != "-":
        # In an ASCII locale, an argument in UTF-8 arrives as undecoded bytes.
        return typed.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    data = sys.stdin.buffer.read(MESSAGE_BYTES + 1)
    if len(data) > MESSAGE_BYTES:
        raise SoulkeepError(f"the text is over the limit of {MESSAGE_BYTES // MIB} MiB")
    return decode(data)


def given_text(words: Sequence[str]) -> str:
    """Join the words of a text, or read it from standard input for `-`."""
    return text_or_stdin(" ".join(words))
