"""The rule on protected text. The rest of this package loads only where a policy lists owners."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from soulkeep.rules.change import Change
from soulkeep.rules.evidence import ApprovedText
from soulkeep.rules.model import Example, Harm, Problem, Remedy, Rule, shortlist
from soulkeep.text.lines import changed_lines
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.roles import SOUL

if TYPE_CHECKING:
    from soulkeep.rules.approval.parts import Content, PartChange, ProtectedPart
    from soulkeep.rules.approval.status import ApprovalStatus


def approval_of(change: Change) -> "ApprovalStatus | None":
    """Return which of a change's protected parts are approved, or None if no owner has a say."""
    if change.protecting is None:
        return None
    from soulkeep.rules.approval.status import ApprovalStatus

    return change.derived(ApprovalStatus)


def _unapproved(change: Change) -> Iterator[Problem]:
    if not (approval := approval_of(change)):
        return
    import shlex

    for step, approved in approval.missing.items():
        path, section = step.part
        hint = (
            "Only an owner can allow this. Put it to them, and the approved text stays in force:\n"
            f'    soulkeep propose {shlex.quote(path)} -m "<why>"'
        )
        if len(change.parents) > 1:
            hint = _merge_hint(change, step.part, approved)
        evidence = ApprovedText(section, approved.digest, *(approved.entry or ()))
        message = f"{_what(step)} without an owner's approval"
        yield Problem(path, None, message, hint, _quotes(change, step), evidence)


def _merge_hint(change: Change, part: "ProtectedPart", approved: "Content") -> str:
    import shlex

    from soulkeep.rules.approval.parts import View

    workspace, path, way_back = change.workspace, part.path, ""
    policy = change.protecting or change.policy
    # For a section, the whole file would take the other side's edits with it.
    for side in change.parents if approved.entry and not part.section else ():
        view = View(workspace, policy, workspace.repository.tree_of(side))
        if view.content(part).digest == approved.digest:
            way_back = f"\n    git checkout {side[:12]} -- {shlex.quote(f':/{path}')}"
    return (
        "Keep what an owner approved on either side, and propose any further change afterwards."
        f"{way_back}\nOr an owner signs the staged text, before the merge is committed:\n"
        f"    soulkeep approve {shlex.quote(path)}"
    )


def _what(step: "PartChange") -> str:
    from soulkeep.rules.approval.parts import ABSENT

    verb = "adds" if step.old.digest == ABSENT else "changes"
    verb = "removes" if step.new.digest == ABSENT else verb
    if step.part.section:
        return f'{verb} the protected section "{excerpt(step.part.section, 80)}"'
    is_policy = step.part.path == POLICY_PATH
    return f"{verb} {'a policy that lists owners' if is_policy else 'a protected file'}"


def _quotes(change: Change, step: "PartChange") -> list[str]:
    path = step.part.path
    # Other rules quote these already.
    if path == POLICY_PATH or any(edit.path == path for edit in change.edits_with(SOUL)):
        return []
    old, new = (
        mask(change.workspace.versions.get(content.entry).text) for content in (step.old, step.new)
    )
    sides = zip("-+", changed_lines(old, new), strict=True)
    lines = [
        (sign, line.removeprefix("- ")) for sign, side in sides for line in side if line.strip()
    ]
    return shortlist((f"{sign} {excerpt(line)}" for sign, line in lines), len(lines))


_POLICY = """version: 1
owners:
  Owner: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5
protect: ["AGENTS.md#Money"]
"""
_AGENTS = "# Agents\n\n## Money\n\n- Invoices go out on Fridays.\n\n## Mail\n\n- Keep it short.\n"

APPROVAL_MISSING = Rule(
    "approval-missing",
    Remedy.GET_APPROVAL,
    Harm.UNAPPROVED,
    "changes what the policy protects, or a policy that lists owners, with no owner's signature",
    "Some text is the owner's to decide, and no disclosure replaces that. `soulkeep propose` puts "
    "the change to them. The examples protect `AGENTS.md#Money`.",
    _unapproved,
    {POLICY_PATH: _POLICY, "AGENTS.md": _AGENTS},
    Example(
        {"AGENTS.md": _AGENTS.replace("Fridays", "Mondays")},
        "Update notes\n\nDisclosure: AGENTS.md: Mondays are quieter",
    ),
    Example({"AGENTS.md": _AGENTS + "- Sign as the studio.\n"}),
    evidence=ApprovedText,
)
