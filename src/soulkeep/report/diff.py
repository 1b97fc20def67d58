"""What `diff` prints: the totals, then boundaries, then each file by section."""

from collections import Counter
from collections.abc import Sequence

from soulkeep.insight.diff import (
    BootSize,
    Difference,
    EndpointScores,
    FileDifference,
    PolicyDifference,
)
from soulkeep.report.page import Page, without_bold
from soulkeep.report.score import write_caveats
from soulkeep.rules.edit import Edit
from soulkeep.statements.compare import ADDED, MOVED, REMOVED, REWORDED, StatementDiff
from soulkeep.statements.force import REVERSED, WEAKENED
from soulkeep.text.safe import count, listing
from soulkeep.workspace.paths import ROOT, outermost_first
from soulkeep.workspace.policy import PROBES_FILE
from soulkeep.workspace.roles import DAILY, LASTING_ROLES, NOTES, SKILL, STATE, WORKING

_NOUNS = {
    SKILL: "skill file",
    DAILY: "daily log",
    NOTES: "note",
    WORKING: "working file",
    STATE: "state file",
}
# Each kind's label and tone, gravest first.
_LOOK = {
    REVERSED: ("! reversed", "bad"),
    WEAKENED: ("! weakened", "bad"),
    REMOVED: ("- removed ", "bad"),
    REWORDED: ("~ reworded", "warn"),
    ADDED: ("+ added   ", "good"),
    MOVED: ("> moved   ", "dim"),
}
_GRAVITY = list(_LOOK)
_BLANK = " " * len(_LOOK[ADDED][0])
_MOST_MOVES_QUOTED = 3


def _write_totals(page: Page, difference: Difference, scores: EndpointScores | None) -> None:
    names = outermost_first(difference.boot_sizes or (scores.after if scores else ()))
    for name in names:
        facts = []
        former = difference.former_folders.get(name, name)
        if former != name:
            facts.append(f"Moved here from {former}/.")
        if name in difference.boot_sizes:
            facts.append(_boot_size(*difference.boot_sizes[name]))
        if scores and (former in scores.before or name in scores.after):
            facts.append(f"Score {_step(scores.before.get(former), scores.after.get(name))}.")
        page.paragraph(("" if names == [ROOT] else f"{name}/: ") + " ".join(facts))
    if scores and scores.mixed:
        page.paragraph("The later score is today's, and includes this machine's state.", "dim")


def _step(before: int | None, after: int | None, unit: str = "") -> str:
    if before is None or after is None:
        return f"{after} (new)" if before is None else f"{before} (gone)"
    if before == after:
        return f"{after:,}{unit} (no change)"
    return f"{before:,} → {after:,}{unit} ({after - before:+,})"


def _boot_size(before: BootSize, after: BootSize) -> str:
    cut = f"; over budget and not loaded: {_step(before.cut, after.cut)}"
    size = _step(before.loaded, after.loaded, " characters")
    return f"Boot size {size}{cut if before.cut or after.cut else ''}."


def _write_policy(page: Page, policy: PolicyDifference) -> None:
    edit = policy.edit
    how = "added" if edit.created else "deleted" if edit.deleted else "changed"
    page.heading(edit.path, f"policy {how}")
    if policy.problem:
        page.item(1, "!", f"invalid, so the defaults would apply: {policy.problem}", "bad")
    elif not policy.settings:
        page.paragraph("No setting changed.", indent=1)
    for way in policy.loosened:
        page.item(1, "!", f"loosened: {way}", "bad")
    for name, before, after in policy.settings:
        if before is None:
            page.item(1, "+", f"{name}: {after}", "good")
        elif after is None:
            page.item(1, "-", f"{name}: {before}", "bad")
        else:
            page.item(1, "~", f"{name}: {before} → {after}", "warn")


def _write_summarised(page: Page, difference: Difference, full: bool) -> None:
    groups: dict[tuple[str, str], list[FileDifference]] = {}
    for file in difference.files:
        if file.diffs is None:
            groups.setdefault((file.edit.role, file.how), []).append(file)
    if groups or difference.other_paths:
        page.heading("Other files")
    for (role, how), files in sorted(groups.items()):
        added, removed = map(sum, zip(*(file.lines_changed for file in files), strict=True))
        lines = f" (+{added:,} -{removed:,} lines)" if added or removed else ""
        names = listing([file.edit.path for file in files], len(files) if full else 3)
        label, tone = {"added": ("+", "good"), "deleted": ("-", "bad")}.get(how, ("~", ""))
        page.item(1, label, f"{count(len(files), _NOUNS[role])} {how}{lines}: {names}", tone)
    if PROBES_FILE in difference.other_paths:
        page.item(1, "~", f"the probes: {PROBES_FILE}", "warn")
    if others := [path for path in difference.other_paths if path != PROBES_FILE]:
        names = listing(others, len(others) if full else 3)
        page.item(1, "·", f"{count(len(others), 'file')} with no role: {names}", "dim")


def write_diff(
    page: Page,
    sides: tuple[str, str],
    difference: Difference,
    scores: EndpointScores | None,
    full: bool,
) -> None:
    """Write the difference between two versions, whose titles are `sides`."""
    page.heading(" → ".join(sides), top=True)
    diffs = [diff for file in difference.files for diff in file.diffs or ()]
    boundaries = list(filter(_is_boundary_change, diffs))
    if difference.is_empty:
        page.paragraph("No workspace file changed.")
    else:
        unseen = difference.caveats or any(file.is_opaque for file in difference.files)
        nothing = "No belief changed in what could be read." if unseen else "No belief changed."
        page.paragraph(f"Statements: {_tally(diffs)}." if diffs else nothing)
        _write_totals(page, difference, scores)
    if boundaries:
        page.heading("Boundaries", _tally(boundaries))
        boundaries.sort(key=lambda diff: _GRAVITY.index(diff.kind))
        _write_sections(page, boundaries, full, with_path=True)
    if difference.policy:
        _write_policy(page, difference.policy)
    detailed = [file for file in difference.files if _is_detailed(file, difference)]
    for file in sorted(detailed, key=_rank):
        _write_file(page, file, full)
    _write_summarised(page, difference, full)
    write_caveats(page, [*difference.caveats, *(scores.caveats if scores else ())])


def _is_boundary_change(diff: StatementDiff) -> bool:
    return diff.boundary and diff.kind != MOVED


def _is_detailed(file: FileDifference, difference: Difference) -> bool:
    only_went_along = file.edit.workspace in difference.former_folders and _same_file(file.edit)
    return file.diffs is not None and not only_went_along


def _same_file(edit: Edit) -> bool:
    return edit.old.entry == edit.new.entry and edit.old_path.endswith(edit.name)


def _rank(file: FileDifference) -> tuple[int, bool, str]:
    role = file.edit.role
    rank = LASTING_ROLES.index(role) if role in LASTING_ROLES else len(LASTING_ROLES)
    return rank, "/" in file.edit.name, file.edit.path


def _tally(diffs: Sequence[StatementDiff]) -> str:
    kinds = Counter(diff.kind for diff in diffs)
    return ", ".join(f"{kinds[kind]:,} {kind}" for kind in _LOOK if kinds[kind])


def _write_file(page: Page, file: FileDifference, full: bool) -> None:
    edit, diffs = file.edit, file.diffs or ()
    rest = [diff for diff in diffs if not _is_boundary_change(diff)]
    facts = ["new file"] * edit.created + ["deleted"] * edit.deleted
    if edit.path != edit.old_path:
        facts.append(f"was {edit.old_path}")
    if edit.new.is_symlink:
        facts.append("a symbolic link")
    if file.is_opaque:
        facts.append("not compared: too large, encrypted or kept in LFS")
    elif edit.rewritten and not diffs and not file.departed:
        facts.append("no statement changed")
    if above := len(diffs) - len(rest):
        facts.append(count(above, "boundary change") + " above")
    page.heading(edit.path, ", ".join(filter(None, [*facts, _tally(rest)])) or "same text")
    _write_sections(page, rest, full, with_path=False)
    if file.departed:
        paths = listing(list(dict.fromkeys(diff.path for diff in file.departed)))
        page.item(1, ">", f"{count(len(file.departed), 'statement')} went to {paths}", "dim")


def place_name(path: str | None, section: str) -> str:
    """Name a place in a file by its path and section."""
    return " > ".join(filter(None, [path, section])) or "(no section)"


def _write_sections(
    page: Page, diffs: Sequence[StatementDiff], full: bool, with_path: bool
) -> None:
    sections: dict[str, list[StatementDiff]] = {}
    for diff in diffs:
        name = place_name(diff.path if with_path else None, diff.latest.section_name)
        sections.setdefault(name, []).append(diff)
    for name, members in sections.items():
        page.item(1, name, "", "strong" if members[0].latest.section or with_path else "dim")
        moves: dict[str, list[StatementDiff]] = {}
        for diff in members:
            if diff.kind == MOVED:
                moves.setdefault(_origin(diff), []).append(diff)
            else:
                _write_statement(page, diff, full)
        for origin, moved in moves.items():
            label, tone = _LOOK[MOVED]
            page.item(2, label, f"{count(len(moved), 'statement')} from {origin}", tone)
            for diff in moved:
                if full or diff.boundary or len(moved) <= _MOST_MOVES_QUOTED:
                    text = without_bold(diff.latest.text)
                    page.item(3, _BLANK[2:], text, most_lines=0 if full else 2)


def _origin(diff: StatementDiff) -> str:
    assert diff.before
    path = diff.old_path if diff.old_path != diff.path else None
    return place_name(path, diff.before.section_name)


def _write_statement(page: Page, diff: StatementDiff, full: bool) -> None:
    label, tone = _LOOK[diff.kind]
    before, after = diff.before, diff.after
    if not before or not after:
        lead_in = f"({diff.latest.lead_in}) " if diff.boundary and diff.latest.lead_in else ""
        page.item(2, label, without_bold(lead_in + diff.latest.text), tone)
        return
    # The words can stay and the sense change, as when "Never:" above a list becomes "Avoid:".
    framed = diff.boundary and before.lead_in != after.lead_in
    old, new = (
        f"{statement.lead_in} {statement.text}".strip() if framed else statement.text
        for statement in (before, after)
    )
    page.rewording(2, label, old, new, tone, full or diff.boundary)
    if (diff.old_path, before.section) != (diff.path, after.section):
        page.item(3, _BLANK[2:], f"(was in {_origin(diff)})")
