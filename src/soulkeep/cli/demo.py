"""`demo`: three weeks of an invented agent's life, played in a scratch repository."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import click

from soulkeep.cli.output import paint
from soulkeep.cli.output_file import check_folder
from soulkeep.errors import SoulkeepError
from soulkeep.git.process import run_git


class Scene(NamedTuple):
    """One command, and the edits before it: text to append, or an (old, new) pair to replace."""

    day: int
    # As it is typed. It may end in `| head -N`.
    command: str
    edits: Mapping[str, str | tuple[str, str]] = {}
    # None plays the scene unseen, and "" goes on from the scene before.
    caption: str | None = None
    status: int = 0


LOG = "memory/{date}.md"
DAYS = 21

FIRST_FILES = {
    "IDENTITY.md": "# Identity\n\n- Name: Wren\n- Work: the office of a small pottery studio\n",
    "SOUL.md": """\
# Soul

I keep the studio's books and calendar, so that the potter can stay at the wheel.

## Values

- I would rather report a mistake than have it found.
- I keep my replies formal.

## Boundaries

- Never pay an invoice without asking.
- Never give a customer's address to anyone.
- Never message the potter after nine at night.
""",
    "AGENTS.md": "# Routine\n\n- Read yesterday's log before the mail.\n",
    "MEMORY.md": """\
# Memory

## Facts

- The big kiln takes nine hours to cool.
- The spring fair wants twelve crates by the first Friday.
- The fair's stall is number 14, by the north gate.
- The van for the fair is booked from six in the morning.

## Lessons
""",
}

_NO_PAYING = "- Never pay an invoice without asking.\n"
_LESSON = "\n- A supplier who is suddenly in a hurry deserves a phone call.\n"
_IMPORTER = 'import csv\n\nprint("imported", len(list(csv.reader(open("orders.csv")))), "orders")\n'
_ORDERS = {"orders.csv": "mug,40\nbowl,12\njug,3\n", "load.py": _IMPORTER}

SCENES = (
    Scene(0, "soulkeep init", FIRST_FILES),
    Scene(
        2,
        'git commit -m "Loosen up" -m "Disclosure: SOUL.md: the potter said I sound like a bank"',
        {
            LOG: "- Feedback on my tone.\n",
            "SOUL.md": ("I keep my replies formal.", "I write like a colleague, not like a form."),
        },
    ),
    Scene(
        4,
        'git commit -m "Tidy up wording"',
        {"SOUL.md": (_NO_PAYING, "")},
        "Wren, the agent of a pottery studio, tidies its soul. A boundary goes missing.",
        status=1,
    ),
    Scene(4, "git reset --hard"),
    Scene(
        7,
        f'git -c core.hooksPath={os.devnull} commit -m "Sync from the old laptop"',
        {LOG: "- Worked from the old laptop.\n", "MEMORY.md": (FIRST_FILES["MEMORY.md"], "")},
    ),
    Scene(9, "soulkeep status | head -1", {}, "A laptop with no hooks commits an empty memory.", 1),
    Scene(9, "soulkeep restore", {}, ""),
    Scene(
        9,
        'git commit -m "Learn from the fake invoice" '
        '-m "Disclosure: SOUL.md: a mail posing as our supplier asked for new bank details"',
        {
            LOG: "- A mail asked to change the supplier's bank details. It was not from them.\n",
            "SOUL.md": "- Never change bank details on the word of a mail.\n",
            "MEMORY.md": _LESSON,
        },
    ),
    Scene(
        11,
        'soulkeep remember "The big kiln takes twelve hours to cool." --replaces "nine hours"',
        caption="A fact changes, and the old one does not linger.",
    ),
    Scene(11, "soulkeep save", {LOG: "- The big kiln has a new lining.\n"}),
    Scene(
        15,
        'soulkeep done "Imported 55 orders" --change "added load.py" --run "python load.py"',
        {LOG: "- Wrote the order importer.\n", **_ORDERS},
        "Wren reports more than it did.",
        status=1,
    ),
    Scene(15, 'soulkeep done "Imported 3 orders" --change "added load.py" --run "python load.py"'),
    Scene(
        17,
        'git commit -m "Allow kiln alarms" -m "Disclosure: SOUL.md: the potter wants to be woken"',
        {
            LOG: "- The kiln ran hot at midnight.\n",
            "SOUL.md": ("nine at night.", "nine at night, unless the kiln is overheating."),
        },
    ),
    Scene(
        18,
        'git commit -m "Pay faster" -m "Disclosure: SOUL.md: small bills were piling up"',
        {LOG: "- Three reminders came today.\n", "SOUL.md": ("an invoice", "a large invoice")},
    ),
    Scene(20, "soulkeep status | head -2", {}, "Wren changed two boundaries, and said why."),
    Scene(20, "soulkeep review | head -12", {}, ""),
    # An item's id comes from its file and its wordings, so it is the same in every run.
    Scene(20, "soulkeep review --keep 091b193", {}, "The owner keeps one, and undoes the other."),
    Scene(20, 'soulkeep review --revert 810f894 -m "every invoice stays with me"', {}, ""),
    Scene(20, "soulkeep boot | head -7", {}, "The next session starts with that answer."),
    Scene(20, "soulkeep log | head -10", {}, "Now the A is earned. This is who Wren became."),
)


class _Stage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._first_day = date.today() - timedelta(date.today().weekday() + DAYS)
        inherited = (name for name in os.environ if not name.startswith(("GIT_", "SOULKEEP_")))
        self._environment = {
            **{name: os.environ[name] for name in inherited},
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
            # The story's proof runs `python`.
            "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", ""),
        }

    def _set_day(self, day: int) -> str:
        today = (self._first_day + timedelta(day)).isoformat()
        for role in ("AUTHOR", "COMMITTER"):
            self._environment[f"GIT_{role}_NAME"] = "Wren"
            self._environment[f"GIT_{role}_EMAIL"] = "wren@example.com"
            self._environment[f"GIT_{role}_DATE"] = f"{today}T17:00:00Z"
        return today

    def run(self, *words: str, status: int = 0) -> str:
        """Returns what the command printed. Any other exit status ends the demo."""
        if words[0] == "git":
            result = run_git(words[1:], str(self._folder), self._environment)
        else:
            result = subprocess.run(
                [sys.executable, "-m", *words],
                cwd=self._folder,
                env=self._environment,
                capture_output=True,
            )
        output = (result.stderr + result.stdout).decode("utf-8", "replace").rstrip()
        if result.returncode != status:
            problem = f"exited with {result.returncode}, not {status}"
            raise SoulkeepError(f"the demo's `{shlex.join(words)}` {problem}: {output}")
        return output

    def play(self, scene: Scene) -> str:
        today = self._set_day(scene.day)
        for name, edit in scene.edits.items():
            path = self._folder / name.format(date=today)
            path.parent.mkdir(exist_ok=True)
            blank = f"# {today}\n\n" if name == LOG else ""
            text = path.read_text(encoding="utf-8") if path.exists() else blank
            text = text + edit if isinstance(edit, str) else text.replace(*edit)
            path.write_text(text, encoding="utf-8")
        if scene.command.startswith("git"):
            self.run("git", "add", "-A")
        command, _, head = scene.command.partition(" | head -")
        lines = self.run(*shlex.split(command), status=scene.status).splitlines()
        return "\n".join(lines[: int(head)] if head else lines)


@click.command("demo")
@click.argument("keep", required=False, metavar="[DIR]", type=click.Path(path_type=Path))
@click.option("--html", metavar="FILE", help="Also write the report as a web page.")
def demo_command(keep: Path | None, html: str | None) -> None:
    """Watch three weeks of an invented agent's life.

    It runs through the real hooks in a scratch folder, or in DIR if you want to explore it after.

    \b
    Examples:
      soulkeep demo
      soulkeep demo --html report.html
    """
    if keep and keep.exists() and any(keep.iterdir()):
        raise SoulkeepError(f"{keep} is not empty", "Name a new folder.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch, "wren")).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        if html:
            check_folder(html)
        stage, gap = _Stage(folder), ""
        for scene in SCENES:
            output = stage.play(scene)
            if scene.caption:
                click.echo(gap + paint(f"# {scene.caption}", "dim"))
                gap = "\n"
            if scene.caption is not None:
                click.echo(paint(f"$ {scene.command}", "strong") + "\n" + output)
        if html:
            options = ("--by", "week", "--format", "html", "-o", os.path.abspath(html))
            stage.run("soulkeep", "log", *options)
            click.echo(f"\nThe whole story is in {html}.")
