"""What long-term memory needs this week."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.history.replay import Progress, replay_for_report
from soulkeep.keep.local_state import changing, read_state
from soulkeep.session.home import Home
from soulkeep.session.upkeep.clutter import duplicates, stale, tasks_in_the_soul
from soulkeep.session.upkeep.dated_files import DatedFiles, Spot
from soulkeep.session.upkeep.keepers import unkept
from soulkeep.workspace.roles import HERMES_USER, LASTING_ROLES, date_in

# Days after which a file that nobody changed is worth reading again.
REVISIT_DAYS = {"SOUL.md": 90, "USER.md": 30, "TOOLS.md": 30}
# The same files, as Hermes and Letta name them.
_OTHER_NAMES = {
    "persona.md": 90,
    "system/persona.md": 90,
    HERMES_USER: 30,
    "human.md": 30,
    "system/human.md": 30,
}

_REVISITS = "revisits.json"


class Item(NamedTuple):
    kind: str
    path: str
    line: int | None
    text: str
    note: str = ""


class Curation(NamedTuple):
    to_keep: list[Item]
    duplicates: list[Item]
    stale: list[Item]
    revisit: list[Item]
    soul_tasks: list[Item]


def curation(home: Home, progress: Progress = iter) -> Curation:
    repository, head = home.repository, home.head
    timeline = replay_for_report(repository, head, home.named_workspace, progress) if head else None
    files = DatedFiles(home, timeline)

    def item(kind: str, spot: Spot, note: str = "") -> Item:
        return Item(kind, home.path(spot.name), spot.statement.line, spot.statement.text, note)

    return Curation(
        [item(kind, spot) for kind, spot in unkept(files)],
        [
            item(
                "duplicate",
                copy,
                f"says much the same as {home.path(first.name)}#L{first.statement.line}",
            )
            for copy, first in duplicates(files)
        ],
        [item("stale", spot, why) for spot, why in stale(files)],
        list(_overdue(files)),
        [item("task", spot) for spot in tasks_in_the_soul(files)],
    )


def _revisit_days(home: Home) -> dict[str, int]:
    named = home.policy.role_map.named_files(*LASTING_ROLES)
    return REVISIT_DAYS | {name: days for name, days in _OTHER_NAMES.items() if name in named}


def _overdue(files: DatedFiles) -> Iterator[Item]:
    home = files.home
    revisits = read_state(home.repository, _REVISITS)
    for name, patience in _revisit_days(home).items():
        changed = files.file_changed(name)
        if changed and home.data(name) is not None:
            read = date_in(str(revisits.get(home.path(name))))
            last = date.fromisoformat(read) if read else changed
            if (days := (files.today - max(last, changed)).days) > patience:
                yield Item("revisit", home.path(name), None, "", f"not revisited for {days} days")


def mark_revisited(home: Home, names: Sequence[str]) -> None:
    """For a file that was read again and needed no change."""
    known = _revisit_days(home)
    if unknown := [name for name in names if name not in known]:
        raise SoulkeepError(f"{unknown[0]} is never overdue", f"Name {', '.join(known)}.")
    with changing(home.repository, _REVISITS) as revisits:
        revisits.update({home.path(name): home.now().date().isoformat() for name in names})
