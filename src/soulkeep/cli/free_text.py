"""Commands whose arguments are an agent's own words."""

from collections.abc import Sequence

import click

from soulkeep.cli.common import text_or_stdin
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import printable

_OPTION = lazy(r"--?(?:[A-Za-z][\w-]*+(?:=\S*+)?)?\Z")
# No real argument can hold it.
_SHIELD = "\0"

words_argument = click.argument("words", nargs=-1, metavar="[TEXT|-]")
required_words_argument = click.argument("words", nargs=-1, required=True, metavar="TEXT|-")


class FreeTextCommand(click.Command):
    """Both "- a list" and "--force broke it" are text. A lone "--jsno" is a mistyped option."""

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


def given_text(words: Sequence[str]) -> str:
    return text_or_stdin(" ".join(words))


def say(*lines: str) -> None:
    for line in filter(None, lines):
        click.echo(printable(line))
