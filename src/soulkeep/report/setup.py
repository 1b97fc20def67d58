"""What `init`, `doctor` and `connect` print."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from soulkeep.errors import with_full_stop
from soulkeep.health.coverage import NOT_SAVED, UNGUARDED_MEMORY, UNGUARDED_SOUL, UNLISTED_AGENT
from soulkeep.health.diagnosis import Concern
from soulkeep.insight.attention import ADVICE, Attention
from soulkeep.operations.setup.doctor import BROKEN, COVERAGE, NOTE, OK, OVERRIDE_FIX, DoctorCheck
from soulkeep.operations.setup.install import Setup
from soulkeep.report.coverage import ON_PURPOSE, write_gaps
from soulkeep.report.page import Page
from soulkeep.text.safe import count, listing
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.roles import CONDUCT, DAILY, MEMORY, NOTES, SKILL, SOUL, STATE, WORKING
from soulkeep.workspace.runtimes import MEMORY_JOBS

if TYPE_CHECKING:
    from soulkeep.insight.verdict import Verdict
    from soulkeep.operations.server.install import ServerSetup


_ROLE_NOUNS = {
    SOUL: "soul file",
    CONDUCT: "conduct file",
    SKILL: "skill file",
    MEMORY: "memory file",
    DAILY: "daily log",
    NOTES: "note",
    WORKING: "working file",
    STATE: "state file",
}
_MOST_PROBLEMS = 5
_CAN_BE_MEANT = (NOT_SAVED, UNGUARDED_MEMORY, UNGUARDED_SOUL, UNLISTED_AGENT)
_MARKS = {OK: ("✓", "good"), NOTE: ("!", "warn"), BROKEN: ("✗", "bad")}


def write_setup(page: Page, setup: Setup, verdict: "Verdict | None" = None) -> None:
    """Write what `init` set up, and the next step. What the `verdict` will show is left out."""
    state = "guards" if setup.complete else "is not fully set up in"
    page.heading(f"soulkeep {state} {setup.top}", "a new repository" * setup.new_repository, True)
    page.gap()

    for name, roles in setup.workspaces.items():
        _row(page, "workspace", f"{'this folder' if name == ROOT else name}: {_inventory(roles)}")
    if setup.written:
        _row(page, "wrote", listing(setup.written, 8))
    if setup.added:
        _row(page, "policy", f"added {listing([*map(str, setup.added)], 8)}")
    if setup.rolling:
        _row(
            page,
            "rolling",
            f"history shows {listing([*setup.rolling], 8)} rewritten again and again, so the "
            "policy has the role `working` for that: saved, but free to be overwritten",
        )
    if setup.commit:
        baseline = f", with a baseline of {listing(setup.baseline, 4)}" if setup.baseline else ""
        _row(page, "committed", setup.commit[:7] + baseline)
    if setup.untracked:
        _row(page, "untracked", f"{count(setup.untracked, 'file')}, still on disk and in history")
    _row(page, "hooks", _hooks(setup))
    if setup.backups:
        subjects = listing([f'"{pattern}"' for pattern in setup.backups], 8)
        _row(page, "backups", f"only a secret stops commits named {subjects}")
    # A runtime's own job runs no command of the owner's choice.
    if not MEMORY_JOBS.issuperset(setup.backups):
        _row(
            page,
            "",
            "better: have the job run `soulkeep save --unattended --all`, which holds back "
            "only the files that fail",
        )
    shown = {entry.fix for entry in _worst(verdict)} if verdict else set()
    gaps = [gap for gap in setup.gaps if gap.fix not in shown]
    _write_unprotected(page, setup.unprotected, gaps, setup.clutter)
    page.gap()
    if setup.failure:
        page.paragraph(
            "git refused soulkeep's own commit. Mend this, then run `soulkeep init` again:"
        )
        for line in setup.failure.splitlines()[-20:]:
            page.paragraph(line, indent=1)
    elif setup.hooks_problem:
        page.paragraph(f"Next: {OVERRIDE_FIX}")
    elif any(path.endswith("SOUL.md") for path in setup.written):
        page.paragraph("Next: have the agent make SOUL.md its own, and commit as usual.")
    elif setup.has_past:
        page.paragraph("Next: `soulkeep log` tells the agent's story so far. Commit as usual.")
    else:
        page.paragraph("Next: commit as usual. `soulkeep rules` lists what is checked.")


def _worst(verdict: "Verdict") -> list[Attention]:
    return [entry for entry in verdict.attention if entry.level != ADVICE][:_MOST_PROBLEMS]


def write_first_verdict(page: Page, verdict: "Verdict") -> None:
    """Write the verdict and the worst problems, each with its command."""
    from soulkeep.report.verdict import write_attention, write_headline

    write_headline(page, verdict)
    if entries := [entry for entry in verdict.attention if entry.level != ADVICE]:
        page.gap()
        write_attention(page, entries, _MOST_PROBLEMS)
    if any(entry.kind in _CAN_BE_MEANT for entry in entries[:_MOST_PROBLEMS]):
        page.paragraph(ON_PURPOSE, "dim", 2)


def write_connect_note(page: Page, clients: Sequence[str]) -> None:
    """Write the hint that these clients can be connected."""
    command = f"soulkeep connect {'|'.join(clients)}"
    page.paragraph(f"Also: `{command}` has the client boot and save by itself.")


def write_server_setup(page: Page, setup: "ServerSetup") -> None:
    """Write what `init --server` set up."""
    state = "is not fully set up in" if setup.hooks_problem else "guards pushes to"
    page.heading(f"soulkeep {state} {setup.git_dir}", top=True)
    page.gap()
    _row(page, "branches", setup.branches)
    _row(page, "refuses", "open errors, rewinds and deletion")
    for floor in setup.floors:
        _row(page, "floor", floor)
    _row(page, "hook", _hooks(setup))
    _write_unprotected(page, setup.unprotected)
    page.gap()
    page.paragraph(
        f"Next: {OVERRIDE_FIX}"
        if setup.hooks_problem
        else "Next: let the agent's account push here, but not otherwise write to this folder."
    )


def write_workflow_note(page: Page, path: str, written: bool) -> None:
    """Write whether the CI workflow was added, and what to do with it."""
    page.gap()
    if written:
        page.paragraph(
            f"Wrote {path}. Commit and push it yourself, since an agent's token may not "
            "be allowed to. Then make `soulkeep` a required check of the branch."
        )
        page.paragraph(
            "GitHub Free has no required checks for a private repository: a failed check is "
            "shown, but stops nothing. If your copy of the Action is private, share it under its "
            "Settings > Actions > General > Access. It then serves only its owner's private "
            "repositories."
        )
    else:
        page.paragraph(f"{path} is there already, and was left as it is.")


def write_workflow_renewal(page: Page, path: str, command: str) -> None:
    """Offer to replace the workflow of release 0.1."""
    page.gap()
    page.paragraph(
        f"{path} is from release 0.1. It still works, but has no timer for pushes that skip CI, "
        "and leaves a merge queue waiting. To renew it, and keep the old one beside it:"
    )
    page.line(command, indent=2)
    page.paragraph("Then point its `uses:` at this release, and copy over any edits of yours.")


def _row(page: Page, label: str, text: str) -> None:
    page.item(1, f"{label:<10}", text, "dim")


def _hooks(setup: "Setup | ServerSetup") -> str:
    earlier = f"; yours still run ({listing(setup.earlier_hooks)})" if setup.earlier_hooks else ""
    return f"not live: {setup.hooks_problem}" if setup.hooks_problem else "installed" + earlier


def _write_unprotected(
    page: Page,
    warnings: Sequence[str],
    gaps: Sequence[Concern] = (),
    clutter: Sequence[Concern] = (),
) -> None:
    if warnings or gaps or clutter:
        page.heading("Not protected")
    write_gaps(page, gaps)
    for concern in clutter:
        page.item(1, "!", concern.message, "warn")
        page.line(f"→ {concern.fix}", indent=2)
    for warning in warnings:
        page.item(1, "!", warning, "warn")


def _inventory(roles: Counter[str]) -> str:
    found = [count(roles[role], noun) for role, noun in _ROLE_NOUNS.items() if roles[role]]
    return ", ".join(found) or "no files that git can see"


def write_diagnoses(page: Page, diagnoses: Sequence[DoctorCheck]) -> None:
    """Write the checks of `doctor`, and their fixes."""
    gaps = [
        Concern(COVERAGE, None, check.detail, check.fix)
        for check in diagnoses
        if check.subject == COVERAGE
    ]
    diagnoses = [check for check in diagnoses if check.subject != COVERAGE]
    for subject, status, detail, _ in diagnoses:
        mark, tone = _MARKS[status]
        page.item(0, f"{mark} {subject:<21}", detail, tone)
    page.gap()
    for fix in dict.fromkeys(check.fix for check in diagnoses if check.fix):
        if fix.startswith("Run `"):
            page.line(f"→ {fix}")
        else:
            page.item(0, "→", fix)
    _write_unprotected(page, (), gaps)
    if any(check.status == BROKEN for check in diagnoses):
        return
    if gaps:
        page.gap()
        page.paragraph("The hooks work, but they do not cover what is listed above.", "warn")
    else:
        page.paragraph("The guard works.", "good")


def write_connected(
    page: Page,
    client: str,
    folder: str,
    rows: Sequence[tuple[str, str]],
    steps: Sequence[DoctorCheck],
    last_step: str,
) -> None:
    """Write what `connect` changed, and what is left to do by hand."""
    page.heading(f"{client} is connected to {folder}", top=True)
    page.gap()
    for at, (label, text) in enumerate(rows):
        page.item(1, f"{'' if at and rows[at - 1][0] == label else label:<10}", text, "dim")
    if steps:
        page.heading("Left for you to do")
    for step in steps:
        page.item(1, "!", f"{with_full_stop(step.detail)} {step.fix}", "warn")
    page.gap()
    page.paragraph(f"Next: {last_step} `soulkeep doctor` checks the connection.")
