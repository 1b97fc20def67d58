"""`help` and `rules`, and the command reference that is made from the help."""

import difflib
from collections.abc import Iterator

import click
from click.shell_completion import CompletionItem

from soulkeep.cli.main import ALL_COMMANDS, GROUPS, cli
from soulkeep.cli.options import chosen_format, format_option, json_option
from soulkeep.cli.output import print_json, text_page
from soulkeep.errors import SoulkeepError
from soulkeep.report.rules import reference_page, write_rule, write_rules
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Rule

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
    """List every command, or explain one with examples.

    \b
    Examples:
      soulkeep help
      soulkeep help restore
      soulkeep help task start
    """
    if everything and words:
        raise click.UsageError("--all takes no command.")
    context.meta[ALL_COMMANDS] = True
    click.echo(reference() if everything else _context_of(words, context.find_root()).get_help())


def reference() -> str:
    """Write the manual's page of all commands."""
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


def known_rule(rule_id: str) -> Rule:
    """Find a rule by its id, or raise with the nearest one."""
    if rule_id in RULES:
        return RULES[rule_id]

    near = difflib.get_close_matches(rule_id, RULES, n=1)
    hint = f"Did you mean {near[0]}?" if near else "`soulkeep rules` lists them."
    raise SoulkeepError(f"there is no rule {rule_id}", hint)


def rule_ids(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    """Complete a rule's id in a shell."""
    return [name for name in RULES if name.startswith(start)]


@click.command("rules")
@click.argument("rule_id", required=False, metavar="[ID]", shell_complete=rule_ids)
@format_option
@json_option
def rules_command(rule_id: str | None, form: str | None, as_json: bool) -> None:
    """List the rules, or explain one with examples.

    \b
    Examples:
      soulkeep rules
      soulkeep rules boundary-weakened
    """

    rules = [known_rule(rule_id)] if rule_id else list(RULES.values())
    form = chosen_format(form, as_json)
    if form == "json":
        described = [
            {
                "id": rule.id,
                "severity": rule.default_severity,
                "remedy": rule.remedy,
                "summary": rule.summary,
                "reason": rule.reason,
                "start": rule.start,
                "bad": rule.bad._asdict(),
                "good": rule.good._asdict(),
            }
            for rule in rules
        ]
        print_json({"rules": described})
    elif form == "markdown":
        click.echo(reference_page(rules))
    else:
        page = text_page()
        if rule_id:
            write_rule(page, rules[0])
        else:
            write_rules(page)
        click.echo(page)
