"""The parts of a diff that are not statements: totals, the policy and the summarised files."""

from soulkeep.history.difference import BootSize, Difference, PolicyDifference
from soulkeep.history.side_scores import SideScores
from soulkeep.report.page import Page
from soulkeep.rules.edit import Edit
from soulkeep.text.safe import count, listing
from soulkeep.workspace.layout import ROOT, outermost_first
from soulkeep.workspace.roles import DAILY, NOTES, STATE, WORKING

_NOUNS = {DAILY: "daily log", NOTES: "note", WORKING: "working file", STATE: "state file"}


def write_totals(page: Page, difference: Difference, scores: SideScores | None) -> None:
    names = outermost_first(difference.boot_sizes or (scores.after if scores else ()))
    for name in names:
        facts = []
        former = difference.former_homes.get(name, name)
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


def write_policy(page: Page, policy: PolicyDifference) -> None:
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


def is_opaque(edit: Edit) -> bool:
    return edit.old.is_opaque or edit.new.is_opaque


def how_changed(edit: Edit) -> str:
    if edit.created or edit.deleted:
        return "added" if edit.created else "deleted"
    return "edited" if edit.path == edit.old_path else "renamed"


def lines_changed(edit: Edit) -> tuple[int, int]:
    """Added and removed, blank lines aside."""
    added, removed = (
        sum(bool(line.strip()) for line in text.split("\n"))
        for text in (edit.added_text, edit.removed_text)
    )
    return added, removed


def write_summarised(page: Page, difference: Difference, full: bool) -> None:
    groups: dict[tuple[str, str], list[Edit]] = {}
    for file in difference.files:
        if file.shifts is None:
            groups.setdefault((file.edit.role, how_changed(file.edit)), []).append(file.edit)
    if groups or difference.other_paths:
        page.heading("Other files")
    for (role, how), edits in sorted(groups.items()):
        added, removed = map(sum, zip(*map(lines_changed, edits), strict=True))
        lines = f" (+{added:,} -{removed:,} lines)" if added or removed else ""
        names = listing([edit.path for edit in edits], len(edits) if full else 3)
        label, tone = {"added": ("+", "good"), "deleted": ("-", "bad")}.get(how, ("~", ""))
        page.item(1, label, f"{count(len(edits), _NOUNS[role])} {how}{lines}: {names}", tone)
    if others := list(difference.other_paths):
        names = listing(others, len(others) if full else 3)
        page.item(1, "·", f"{count(len(others), 'file')} with no role: {names}", "dim")
