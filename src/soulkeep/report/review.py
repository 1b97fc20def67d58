"""The owner's inbox. No change to what the agent obeys is cut short."""

import shlex
from collections.abc import Sequence

from soulkeep.history.record import StatementChange
from soulkeep.history.reviews import Acknowledgement
from soulkeep.history.selection import spoken
from soulkeep.insight.attention import Attention
from soulkeep.insight.inbox import Arrival, Inbox
from soulkeep.insight.items import ADDRESS, INSTRUCTION, OWNER_FACT, PERMISSION, SKILL_CHANGE
from soulkeep.operations.approval.proposals import Proposal
from soulkeep.report.items import write_holding, write_the_rest
from soulkeep.report.log import write_drift
from soulkeep.report.page import Page, without_bold
from soulkeep.report.score import write_caveats
from soulkeep.report.verdict import write_attention
from soulkeep.rules.model import Finding
from soulkeep.rules.policy_changes import Setting
from soulkeep.statements.compare import ADDED, REMOVED, REWORDED
from soulkeep.statements.force import REVERSED, WEAKENED
from soulkeep.text.safe import count, listing
from soulkeep.text.times import local_time
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.roles import CONDUCT, IDENTITY_ROLES, MEMORY, SKILL, SOUL

_LABEL_WIDTH = 13
# The worst comes first.
_BOUNDARY_LOOKS = {
    REVERSED: ("~ reversed", "bad"),
    REMOVED: ("- boundary", "bad"),
    WEAKENED: ("~ softened", "bad"),
    REWORDED: ("~ boundary", ""),
    ADDED: ("+ boundary", "good"),
}
_NOUNS = {SOUL: "value", CONDUCT: "habit", MEMORY: "instruction", SKILL: "skill"}
_MOST_WITHOUT_INIT, _MOST_IN_A_COMMIT = 20, 8
_INSTRUCTING = (INSTRUCTION, PERMISSION, ADDRESS)


def worst_first(changes: Sequence[StatementChange]) -> list[StatementChange]:
    """Sort changes so that boundaries come first, the reversed and dropped at the top."""
    ranks = {kind: rank for rank, kind in enumerate(_BOUNDARY_LOOKS)}
    return sorted(changes, key=lambda change: ranks[change.kind] if change.boundary else len(ranks))


def changes_by_path(changes: Sequence[StatementChange]) -> dict[str, list[StatementChange]]:
    """Group changes by file, the worst first."""
    by_path: dict[str, list[StatementChange]] = {}
    for change in worst_first(changes):
        by_path.setdefault(change.path, []).append(change)
    return by_path


def write_inbox(
    page: Page,
    inbox: Inbox,
    full: bool,
    proposals: Sequence[Proposal] = (),
    damage: Sequence[Attention] = (),
) -> None:
    """Write what waits for the owner: damage, proposals, what holds, open errors, then the rest."""
    page.heading(_headline(inbox, proposals, damage), top=True)
    page.paragraph(f"{_since(inbox)}.", "dim")
    if damage:
        page.heading("Damaged now")
        write_attention(page, damage, None)
    if proposals:
        page.heading("Waiting for approval", "`soulkeep approve NAME` shows the change and asks")
        for proposal in proposals:
            page.item(1, "?", proposal_text(proposal), "warn")
    write_holding(page, inbox, full)
    if inbox.findings or inbox.older_findings:
        page.heading("Open errors", "`soulkeep verify` says how to settle them")
        write_open_errors(page, inbox.findings)
        if older := len(inbox.older_findings):
            page.more(f"{count(older, 'error')} that you have seen, still open")
    if inbox.ignored:
        page.heading("Acknowledgements that clear nothing")
        for path, reason in inbox.ignored.items():
            page.item(1, "✗", f"{path} {reason}", "bad")
    write_the_rest(page, inbox, full)
    if not inbox.init:
        _write_history(page, inbox, full)
    write_caveats(page, inbox.caveats)


def _headline(inbox: Inbox, proposals: Sequence[Proposal], damage: Sequence[Attention]) -> str:
    holding = len(inbox.holding)
    skills = sum(item.kind == SKILL_CHANGE and not item.holds for item in inbox.items)
    other = "other " * bool(holding or skills)
    parts = [
        (len(damage), "sign of damage", "signs of damage"),
        (len(proposals), "proposal", ""),
        (holding, "change that needs your answer", "changes that need your answer"),
        (skills, "change to a skill", "changes to skills"),
        (len(inbox.items) - holding - skills, f"{other}change", ""),
        (len(inbox.findings), "open error", ""),
        (len(inbox.ignored), "false acknowledgement", ""),
    ]
    told = [count(*part) for part in parts if part[0]]
    told += [contents(inbox)] * (not inbox.init and not inbox.is_empty)
    nothing = "Some commits could not be reviewed" if inbox.is_partial else "Nothing new to review"
    return f"To review: {', '.join(told)}" if told else nothing


def _write_history(page: Page, inbox: Inbox, full: bool) -> None:
    """Without init nothing can be answered, and the inbox is the whole history."""
    write_drift(page, inbox.drift, False, full=True)
    shown = inbox.arrivals[: None if full else _MOST_WITHOUT_INIT]
    for arrival in shown:
        _write_arrival(page, arrival, None if full else _MOST_IN_A_COMMIT)
    if rest := len(inbox.arrivals) - len(shown):
        page.gap()
        page.more(f"and {count(rest, 'older commit')} (--all)")


def proposal_text(proposal: Proposal) -> str:
    """Describe a proposal in one line."""
    return f"{proposal.name}, {listing(proposal.paths)}: {proposal.why}"


def contents(inbox: Inbox, with_identity: bool = True) -> str:
    """Count in words what the inbox holds."""

    def total(field: str) -> int:
        return sum(len(getattr(arrival, field)) for arrival in inbox.arrivals)

    core = total("core_changes")
    skills = sum(
        change.role == SKILL for arrival in inbox.arrivals for change in arrival.instructions
    )
    habits, instructions = total("changes") - core, total("instructions") - skills
    policy, facts = sum(arrival.policy is not None for arrival in inbox.arrivals), 0
    if inbox.init:
        # Items are net, so what was taken back is not counted.
        last = [(item, item.links[-1].change) for item in inbox.items if item.links]
        habits = sum(at.role == CONDUCT and not at.boundary for _, at in last)
        instructions = sum(
            item.kind in _INSTRUCTING and at.role not in IDENTITY_ROLES for item, at in last
        )
        skills = sum(item.kind == SKILL_CHANGE for item in inbox.items)
        facts = sum(item.kind == OWNER_FACT for item in inbox.items)
        policy = sum(item.path == POLICY_PATH for item in inbox.items)
    parts = [
        (len(inbox.drift) * with_identity, "drifted boundary", "drifted boundaries"),
        (len(inbox.losses) * with_identity, "file that lost text", "files that lost text"),
        (core * with_identity, "identity change", ""),
        (habits, "change of habit", "changes of habit"),
        (instructions, "standing instruction", ""),
        (facts, "changed fact about you", "changed facts about you"),
        (skills, "change to a skill", "changes to skills"),
        (policy, "policy change", ""),
        (total("disclosures") * with_identity, "disclosure", ""),
        (len(inbox.findings) * with_identity, "open error", ""),
        (len(inbox.ignored), "false acknowledgement", ""),
    ]
    return ", ".join(count(*part) for part in parts if part[0])


def acknowledged(record: Acknowledgement) -> str:
    """Say up to which commit an owner has reviewed, when, and who signed."""
    day = spoken(local_time(record.time))
    trust = f"signed by {record.by}" if record.by else "unverified"
    return f"{record.commit[:7]}, acknowledged on {day} ({trust})"


def _since(inbox: Inbox) -> str:
    if inbox.last:
        return f"Since {acknowledged(inbox.last)}"
    if inbox.init and inbox.is_init_cut_off:
        return f"Since {inbox.init.id[:7]}, where this clone's history starts"
    if inbox.init:
        return f"Since init ({inbox.init.id[:7]}, {spoken(inbox.init.day)})"
    return "Since the first commit, as soulkeep is not set up here"


def write_next_step(page: Page, inbox: Inbox) -> None:
    """Write the commands that answer this inbox."""
    if not inbox.init or not (inbox.items or inbox.findings or inbox.ignored):
        return
    scope = f" --workspace {shlex.quote(inbox.workspace)}" if inbox.workspace else ""
    trust = f", signed by {listing(inbox.owners)}" if inbox.owners else ""
    page.gap()
    for item in inbox.holding[:1]:
        page.line(f"To keep one: {item.keep_command}{scope}")
        page.line(f"To undo one: {item.revert_command}{scope}")
    if inbox.items:
        page.line(f"To go through them on a terminal: soulkeep review -i{scope}")
    command = f"soulkeep review --ack {inbox.tip.id[:10]}{scope}"
    page.line(f"To record that you have seen this{trust}: {command}")


def finding_place(finding: Finding) -> str:
    """Return the finding's file and line, or "the message"."""
    place = finding.path or "the message"
    return f"{place}:{finding.line}" if finding.path and finding.line else place


def write_open_errors(page: Page, findings: Sequence[Finding]) -> None:
    """Write each error in one entry, under its commit."""
    for finding in findings:
        text = f"{finding_place(finding)} {finding.message} [{finding.rule}]"
        page.item(1, f"✗ {(finding.commit or '')[:7]}", text, "bad")


def _write_arrival(page: Page, arrival: Arrival, most: int | None) -> None:
    record = arrival.record
    page.heading(f"{record.id[:7]} {record.subject}", spoken(record.day))
    changes = [*arrival.changes, *arrival.instructions]
    # Where some must go, what became of a boundary stays, and then the soul.
    worst = sorted(changes, key=lambda at: (not (at.boundary and at.before), at.role != SOUL))
    shown = set(worst[:most])
    by_path = changes_by_path([change for change in changes if change in shown])
    reasons = dict(arrival.disclosures)
    paths = [*[POLICY_PATH] * (arrival.policy is not None), *by_path, *reasons, *arrival.approvals]
    for path in dict.fromkeys(paths):
        page.item(1, path, "", "strong")
        if path == POLICY_PATH and arrival.policy is not None:
            write_settings(page, arrival.policy, 2)
        for change in by_path.get(path, ()):
            write_change(page, change, 2)
        if path in arrival.approvals:
            _entry(page, 2, "✓ approved", arrival.approvals[path].removeprefix("approved "), "good")
        if path in reasons:
            if path not in by_path and path != POLICY_PATH:
                _entry(page, 2, "~ file", arrival.effect_on(path), "warn")
            _entry(page, 2, "  why", reasons[path], "dim")
    if rest := sum(change not in shown for change in changes):
        page.more(f"and {count(rest, 'more change')} (--all)")


def write_change(page: Page, change: StatementChange, depth: int) -> None:
    """Write one changed statement, as it was and as it is."""
    sign, tone = {ADDED: ("+", "good"), REMOVED: ("-", "warn")}.get(change.kind, ("~", ""))
    label = f"{sign} {_NOUNS[change.role]}"
    if change.boundary and change.role != MEMORY:
        label, tone = _BOUNDARY_LOOKS[change.kind]
    _entry(page, depth, label, without_bold(change.before or change.after or ""), tone)
    if change.before == change.after:
        _entry(page, depth, "  now", f"under {change.section or 'no heading'}", "dim")
    elif change.before and change.after:
        _entry(page, depth, "  now", without_bold(change.after), "dim")


def write_settings(page: Page, settings: Sequence[Setting], depth: int) -> None:
    """Write a policy's changed settings."""
    for setting in settings:
        _entry(page, depth, f"{setting.sign} policy", str(setting), "warn")
    if not settings:
        _entry(page, depth, "~ policy", "only comments or layout", "dim")


def _entry(page: Page, depth: int, label: str, text: str, tone: str) -> None:
    page.item(depth, f"{label:<{_LABEL_WIDTH}}", text, tone)
