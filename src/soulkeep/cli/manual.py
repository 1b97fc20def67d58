"""`help`, and the command reference that is made from the same text."""

from collections.abc import Iterator

import click
from click.shell_completion import CompletionItem

from soulkeep.cli.main import GROUPS, cli

_PREFACE = """\
# Commands

<!-- Written by `make docs` from the commands' own help. -->

`soulkeep [-C DIR] COMMAND` runs as if started in `DIR`. `soulkeep help COMMAND` prints what is
below.

| Exit status | Meaning |
|---|---|
| 0 | Fine |
| 1 | Findings, or a refusal |
| 2 | Could not run |

| Option | Wherever it is taken |
|---|---|
| `--json` | Prints one object on standard output, with `"schema": 1` |
| `--workspace DIR` | Takes `DIR` as the only workspace. It can also stand before the command |
| `--dry-run` | Shows what would be done, and writes nothing |
| `-m`, `--message` | The commit's message, or the reason to record |

Colour and progress show only on a terminal, `NO_COLOR` is honoured, and nothing prompts without a
terminal.

In JSON, a `commit` is a full id, a `date` is like `2026-03-02`, a `time` is ISO 8601 with its zone,
and secrets are masked."""
_WIDTH = 100


def _context_of(words: tuple[str, ...], top: click.Context) -> click.Context:
    context = top
    for word in words:
        if not isinstance(context.command, click.Group):
            break
        name, command, _ = context.command.resolve_command(context, [word])
        if command:
            context = click.Context(command, parent=context, info_name=name)
    return context


def _names(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in cli.list_commands(context) if name.startswith(start)]


@click.command("help")
@click.argument("words", nargs=-1, metavar="[COMMAND]...", shell_complete=_names)
@click.option("--all", "everything", is_flag=True, help="Every command, as a Markdown page.")
@click.pass_context
def help_command(context: click.Context, words: tuple[str, ...], everything: bool) -> None:
    """Explain a command, with examples.

    \b
    Examples:
      soulkeep help restore
      soulkeep help task start
    """
    if everything and words:
        raise click.UsageError("--all takes no command.")
    click.echo(reference() if everything else _context_of(words, context.find_root()).get_help())


def reference() -> str:
    top = click.Context(cli, info_name="soulkeep", terminal_width=_WIDTH, help_option_names=[])
    parts = [_PREFACE]
    for title, names in GROUPS.items():
        contexts = [_context_of((name,), top) for name in names]
        rows = (
            f"| [`{context.info_name}`](#{context.info_name}) "
            f"| {context.command.get_short_help_str(_WIDTH)} |"
            for context in contexts
        )
        parts += [f"## {title}", "\n".join(["| Command | Purpose |", "|---|---|", *rows])]
        parts += [part for context in contexts for part in _entry(context)]
    return "\n\n".join(parts)


def _entry(context: click.Context) -> Iterator[str]:
    yield f"### {context.command_path.removeprefix('soulkeep ')}"
    yield f"```text\n{context.get_help()}\n```"
    if isinstance(context.command, click.Group):
        for name in context.command.list_commands(context):
            yield from _entry(_context_of((name,), context))
