"""The `soulkeep` command: its subcommands, and the options that stand before them."""

import importlib
import os
from typing import Any

import click

from soulkeep import __version__
from soulkeep.errors import SoulkeepError
from soulkeep.text.safe import printable
from soulkeep.text.spelling import respelled_on_disk

# click derives this name from the program's.
COMPLETION_VARIABLE = "_SOULKEEP_COMPLETE"
# Set in a context's `meta`, it makes the help list them all.
ALL_COMMANDS = "soulkeep.all_commands"

# By job: the everyday commands, which `--help` shows, and the rest, which `help` adds.
_JOBS = {
    "Set up": ("demo init connect", "schedule mcp doctor disconnect uninstall"),
    "Check on the agent": (
        "status review approve log diff",
        "reject blame score verify check gate probe",
    ),
    "Put things right": ("restore settle secrets", ""),
    "Remember": (
        "boot search note remember forget",
        "cache now pending heartbeat mood correct learn handoff",
    ),
    "Deliver and keep": ("task save sync", "done prove propose"),
    "Reflect": ("", "letter interview reflect audit curate"),
    "Look things up": ("help", "rules completion"),
}
GROUPS = {title: " ".join(names).split() for title, names in _JOBS.items()}
_EVERYDAY = {title: shown.split() for title, (shown, _) in _JOBS.items() if shown}
# The commands of each module in this package. Only the one that runs is imported.
_IN_MODULE = {
    "approval": "propose approve reject",
    "beliefs": "diff blame",
    "boot": "boot",
    "completion": "completion",
    "connect": "connect disconnect mcp",
    "demo": "demo",
    "gate": "gate cache",
    "journal": "note now pending heartbeat mood correct learn",
    "manual": "help rules",
    "memory": "remember forget",
    "plumbing": "hook merge-driver",
    "probe": "probe",
    "receipts": "done prove settle",
    "repair": "verify restore",
    "reports": "status score log",
    "review": "review",
    "saving": "check save",
    "schedule": "schedule",
    "search": "search",
    "secrets": "secrets",
    "setup": "init doctor uninstall",
    "sync": "sync",
    "task": "task",
    "upkeep": "audit curate",
    "writing": "letter handoff interview reflect",
}
_MODULES = {name: module for module, names in _IN_MODULE.items() for name in names.split()}
# What git and other tools have taught people to type.
_SYNONYMS = {
    "setup": "init",
    "install": "init",
    "commit": "save",
    "push": "sync",
    "pull": "sync",
    "undo": "restore",
    "revert": "restore",
    "history": "log",
    "report": "log",
    "grep": "search",
    "find": "search",
    "version": "--version",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in GROUPS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"soulkeep.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        typed = args[0]
        if typed not in _MODULES and not typed.startswith("-") and not ctx.resilient_parsing:
            raise _unknown(typed, self.list_commands(ctx))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            # click repeats what was typed.
            if (safe := _printable_lines(error.format_message())) != error.format_message():
                raise click.UsageError(safe, error.ctx) from None
            raise
        except KeyboardInterrupt:
            # click would exit 1, which here means findings.
            raise SoulkeepError("interrupted") from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in (GROUPS if ctx.meta.get(ALL_COMMANDS) else _EVERYDAY).items():
            commands = ((name, self.get_command(ctx, name)) for name in group)
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name, command.get_short_help_str(70))
                        for name, command in commands
                        if command
                    ]
                )
        if not ctx.meta.get(ALL_COMMANDS):
            formatter.write_paragraph()
            formatter.write_text("`soulkeep help` lists the rest.")


def _printable_lines(text: str) -> str:

    return "\n".join(map(printable, text.split("\n")))


def _unknown(typed: str, names: list[str]) -> SoulkeepError:
    import difflib

    word = typed.lower()[:40]
    near = [_SYNONYMS[word]] if word in _SYNONYMS else difflib.get_close_matches(word, names, 1)
    hint = f"Did you mean `soulkeep {near[0]}`?" if near else "`soulkeep help` lists them."
    return SoulkeepError(f'there is no command "{typed}"', hint)


def _takes_workspace(command: click.Command | None) -> bool:
    if isinstance(command, click.Group) and any(map(_takes_workspace, command.commands.values())):
        return True
    return command is not None and any("--workspace" in param.opts for param in command.params)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folder", metavar="DIR", help="Run as if started in DIR.")
@click.option("--workspace", metavar="DIR", help="Take DIR as the only workspace.")
@click.version_option(__version__, prog_name="soulkeep")
@click.pass_context
def cli(context: click.Context, folder: str | None, workspace: str | None) -> None:
    """Make an agent's workspace a git repository that guards itself.

    Exit status: 0 fine, 1 findings or a refusal, 2 could not run.

    \b
    Examples:
      soulkeep demo
      soulkeep -C ~/agent init
      soulkeep help restore
    """
    name = context.invoked_subcommand
    if workspace and name and not _takes_workspace(cli.get_command(context, name)):
        raise SoulkeepError(
            f"`{name}` takes no --workspace", f"`soulkeep help {name}` says what it works on."
        )
    context.obj = workspace
    if folder:
        os.chdir(respelled_on_disk(folder))
