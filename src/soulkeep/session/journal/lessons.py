"""Corrections as they happen, and the lessons drawn from them."""

from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.message import one_line
from soulkeep.session.journal.markdown import appended, headings
from soulkeep.session.journal.writing import accept, write
from soulkeep.session.pending_requests import clear_request
from soulkeep.statements.document import Document
from soulkeep.text.fold import statement_key
from soulkeep.text.patterns import lazy
from soulkeep.workspace.corrections import (
    REPEATED,
    Correction,
    Lessons,
    Repeat,
    find_repeats,
    parse_corrections,
)
from soulkeep.workspace.roles import CORRECTIONS, GROWTH_LOG, LASTING_ROLES, LEARNINGS
from soulkeep.workspace.workspace import Workspace

DEFAULT_CATEGORY = "General"

_LONGEST_CATEGORY = 60
_ENTRY = lazy(r"(?m)^- \d{4}-\d\d-\d\d(?: \(.{1,60}?\))?: (.*)")


class Corrected(NamedTuple):
    """A new correction, with its group if it was made before, and the lesson on that."""

    path: str
    repeat: Repeat | None
    lesson: str | None


class Learned(NamedTuple):
    """A new lesson, and the repeated corrections that still have none."""

    path: str
    added: bool
    still_repeated: list[Repeat]


def read_corrections(workspace: Workspace) -> list[Correction]:
    """Read the corrections, in the order of their file."""
    return parse_corrections(Document(workspace.text(CORRECTIONS)))


def read_lessons(workspace: Workspace) -> Lessons:
    """Read the statements that count as lessons: those in files read at every start."""
    names = workspace.policy.role_map.named_files(*LASTING_ROLES)
    texts = [workspace.text(name) for name in names if name != CORRECTIONS]
    return Lessons([statement for text in texts for statement in Document(text).content])


def repeats_without_lesson(workspace: Workspace, least: int = REPEATED) -> list[Repeat]:
    """List the corrections made at least `least` times that no lesson covers."""
    if not (repeats := find_repeats(read_corrections(workspace), least)):
        return []
    lessons = read_lessons(workspace)
    return [repeat for repeat in repeats if not lessons.covering(repeat)]


def correct(workspace: Workspace, text: str) -> Corrected:
    """Record a correction, and say whether it was made before."""
    text = one_line(accept(workspace, text, "correction"))
    with exclusive(workspace.repository):
        entry = f"- {workspace.now():%Y-%m-%d}: {text}"
        write(workspace, {CORRECTIONS: lambda old: appended(old, "Corrections", entry)})
        known = read_corrections(workspace)
    repeats = find_repeats(known, 2)
    repeat = next((group for group in repeats if group.corrections[-1] is known[-1]), None)
    lesson = read_lessons(workspace).covering(repeat) if repeat else None
    return Corrected(workspace.path(CORRECTIONS), repeat, lesson.text if lesson else None)


def learn(workspace: Workspace, text: str, category: str = DEFAULT_CATEGORY) -> Learned:
    """File a lesson under its category, and add it to the growth log."""
    text = one_line(accept(workspace, text, "lesson"))
    category = one_line(accept(workspace, category, "category")).strip("# ")
    if not 0 < len(category) <= _LONGEST_CATEGORY:
        raise SoulkeepError(f"a category is a heading of 1 to {_LONGEST_CATEGORY} characters")
    day, key = f"{workspace.now():%Y-%m-%d}", statement_key(text)

    def is_in(old: str) -> bool:
        return any(statement_key(entry) == key for entry in _ENTRY.findall(old))

    def learnings(old: str) -> str:
        return old if is_in(old) else _filed(old, category, f"- {day}: {text}")

    def growth(old: str) -> str:
        return old if is_in(old) else appended(old, "Growth log", f"- {day} ({category}): {text}")

    added = bool(write(workspace, {LEARNINGS: learnings, GROWTH_LOG: growth}))
    clear_request(workspace, "audit")
    return Learned(workspace.path(LEARNINGS), added, repeats_without_lesson(workspace))


def _filed(text: str, category: str, entry: str) -> str:
    """Add an entry at the end of the category's own text, before any heading under it."""
    found = headings(text)
    ends = [*(offset for offset, _, _ in found[1:]), len(text)]
    for (_, _, title), end in zip(found, ends, strict=False):
        if statement_key(title) == statement_key(category):
            section, rest = appended(text[:end].rstrip(), "", entry), text[end:]
            return section + (rest and f"\n{rest}")
    return appended(text, "Learnings", f"## {category}\n\n{entry}")
