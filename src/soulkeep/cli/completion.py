"""`completion`, and the answers that its scripts ask for."""

import sys

import click
from click.shell_completion import (
    BashComplete,
    CompletionItem,
    FishComplete,
    ShellComplete,
    ZshComplete,
    add_completion_class,
)

from soulkeep.cli.main import COMPLETION_VARIABLE


class _WithFiles(ShellComplete):
    """Paths are plain text to click here, since they may be gone from disk or be revisions."""

    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        known = super().get_completions(args, incomplete)
        for item in known:
            # click shortens a command's summary to 45 characters.
            if item.help and item.help.endswith("..."):
                item.help = self._summary(args, item.value) or item.help
        if known or not args or incomplete.startswith("-"):
            return known
        return [CompletionItem(incomplete, type="file")]

    def _summary(self, args: list[str], name: str) -> str:
        context = click.Context(command := self.cli, resilient_parsing=True)
        found = None
        for word in (*args, name):
            if isinstance(command, click.Group):
                found = command.get_command(context, word)
                command = found or command
        return found.get_short_help_str(200) if found else ""


class _Bash(_WithFiles, BashComplete):
    pass


class _Zsh(_WithFiles, ZshComplete):
    pass


class _Fish(_WithFiles, FishComplete):
    # click's script would cut a description or a file's name at its first comma.
    source_template = FishComplete.source_template.replace('split ","', 'split -m 1 ","')


_SHELLS: dict[str, type[ShellComplete]] = {"bash": _Bash, "zsh": _Zsh, "fish": _Fish}


def register_shells() -> None:
    """Have click answer each shell's requests with the classes here."""
    for shell in _SHELLS.values():
        add_completion_class(shell)


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)), metavar="|".join(_SHELLS))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print a script with which your shell completes commands.

    Put one of these lines in ~/.bashrc (bash 4.4 or newer), in ~/.zshrc after compinit, or in
    ~/.config/fish/config.fish.

    \b
    Examples:
      eval "$(soulkeep completion bash)"
      eval "$(soulkeep completion zsh)"
      soulkeep completion fish | source
    """
    script = _SHELLS[shell](context.find_root().command, {}, "soulkeep", COMPLETION_VARIABLE)
    sys.stdout.write(script.source())
