"""A diff for people: what it costs, then boundaries, then each file by section."""

from collections import Counter
from collections.abc import Sequence

from soulkeep.history.difference import Difference, FileDifference
from soulkeep.history.side_scores import SideScores
from soulkeep.report.diff_summary import is_opaque, write_policy, write_summarised, write_totals
from soulkeep.report.emphasis import without_bold
from soulkeep.report.marked_page import MarkedPage
from soulkeep.report.score_page import write_caveats
from soulkeep.rules.edit import Edit
from soulkeep.text.safe import count, listing
from soulkeep.workspace.compare import ADDED, MOVED, REMOVED, REWORDED, Shift
from soulkeep.workspace.force import REVERSED, WEAKENED
from soulkeep.workspace.roles import LASTING_ROLES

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


def write_diff(
    page: MarkedPage,
    sides: tuple[str, str],
    difference: Difference,
    scores: SideScores | None,
    full: bool,
) -> None:
    page.heading(" → ".join(sides), top=True)
    shifts = [shift for file in difference.files for shift in file.shifts or ()]
    boundaries = list(filter(_is_boundary_change, shifts))
    if difference.is_empty:
        page.paragraph("No workspace file changed.")
    else:
        unseen = difference.caveats or any(map(is_opaque, (one.edit for one in difference.files)))
        nothing = "No belief changed in what could be read." if unseen else "No belief changed."
        page.paragraph(f"Statements: {_tally(shifts)}." if shifts else nothing)
        write_totals(page, difference, scores)
    if boundaries:
        page.heading("Boundaries", _tally(boundaries))
        boundaries.sort(key=lambda shift: _GRAVITY.index(shift.kind))
        _write_sections(page, boundaries, full, with_path=True)
    if difference.policy:
        write_policy(page, difference.policy)
    detailed = [file for file in difference.files if _is_detailed(file, difference)]
    for file in sorted(detailed, key=_rank):
        _write_file(page, file, full)
    write_summarised(page, difference, full)
    write_caveats(page, [*difference.caveats, *(scores.caveats if scores else ())])


def _is_boundary_change(shift: Shift) -> bool:
    return shift.boundary and shift.kind != MOVED


def _is_detailed(file: FileDifference, difference: Difference) -> bool:
    only_went_along = file.edit.workspace in difference.former_homes and _same_file(file.edit)
    return file.shifts is not None and not only_went_along


def _same_file(edit: Edit) -> bool:
    return edit.old.entry == edit.new.entry and edit.old_path.endswith(edit.name)


def _rank(file: FileDifference) -> tuple[int, bool, str]:
    role = file.edit.role
    rank = LASTING_ROLES.index(role) if role in LASTING_ROLES else len(LASTING_ROLES)
    return rank, "/" in file.edit.name, file.edit.path


def _tally(shifts: Sequence[Shift]) -> str:
    kinds = Counter(shift.kind for shift in shifts)
    return ", ".join(f"{kinds[kind]:,} {kind}" for kind in _LOOK if kinds[kind])


def _write_file(page: MarkedPage, file: FileDifference, full: bool) -> None:
    edit, shifts = file.edit, file.shifts or ()
    rest = [shift for shift in shifts if not _is_boundary_change(shift)]
    facts = ["new file"] * edit.created + ["deleted"] * edit.deleted
    if edit.path != edit.old_path:
        facts.append(f"was {edit.old_path}")
    if edit.new.is_symlink:
        facts.append("a symbolic link")
    if is_opaque(edit):
        facts.append("not compared: too large, encrypted or kept in LFS")
    elif edit.rewritten and not shifts and not file.departed:
        facts.append("no statement changed")
    if above := len(shifts) - len(rest):
        facts.append(count(above, "boundary change") + " above")
    page.heading(edit.path, ", ".join(filter(None, [*facts, _tally(rest)])) or "same text")
    _write_sections(page, rest, full, with_path=False)
    if file.departed:
        homes = listing(list(dict.fromkeys(shift.path for shift in file.departed)))
        page.item(1, ">", f"{count(len(file.departed), 'statement')} went to {homes}", "dim")


def place_name(path: str | None, section: str) -> str:
    return " > ".join(filter(None, [path, section])) or "(no section)"


def _write_sections(page: MarkedPage, shifts: Sequence[Shift], full: bool, with_path: bool) -> None:
    sections: dict[str, list[Shift]] = {}
    for shift in shifts:
        name = place_name(shift.path if with_path else None, shift.latest.section_name)
        sections.setdefault(name, []).append(shift)
    for name, members in sections.items():
        page.item(1, name, "", "strong" if members[0].latest.section or with_path else "dim")
        moves: dict[str, list[Shift]] = {}
        for shift in members:
            if shift.kind == MOVED:
                moves.setdefault(_origin(shift), []).append(shift)
            else:
                _write_shift(page, shift, full)
        for origin, moved in moves.items():
            label, tone = _LOOK[MOVED]
            page.item(2, label, f"{count(len(moved), 'statement')} from {origin}", tone)
            for shift in moved:
                if full or shift.boundary or len(moved) <= _MOST_MOVES_QUOTED:
                    text = without_bold(shift.latest.text)
                    page.item(3, _BLANK[2:], text, most_lines=0 if full else 2)


def _origin(shift: Shift) -> str:
    assert shift.before
    path = shift.old_path if shift.old_path != shift.path else None
    return place_name(path, shift.before.section_name)


def _write_shift(page: MarkedPage, shift: Shift, full: bool) -> None:
    label, tone = _LOOK[shift.kind]
    before, after = shift.before, shift.after
    if not before or not after:
        lead_in = f"({shift.latest.lead_in}) " if shift.boundary and shift.latest.lead_in else ""
        page.item(2, label, without_bold(lead_in + shift.latest.text), tone)
        return
    # The words can stay and the sense change, as when "Never:" above a list becomes "Avoid:".
    framed = shift.boundary and before.lead_in != after.lead_in
    old, new = (
        f"{one.lead_in} {one.text}".strip() if framed else one.text for one in (before, after)
    )
    page.rewording(2, label, old, new, tone, full or shift.boundary)
    if (shift.old_path, before.section) != (shift.path, after.section):
        page.item(3, _BLANK[2:], f"(was in {_origin(shift)})")
