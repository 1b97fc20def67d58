"""Rules on memory and identity that disappear."""

from collections.abc import Iterator, Sequence

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.model import DISCLOSE, Cues, Example, Problem, Rule, shortlist
from soulkeep.text.safe import count, excerpt
from soulkeep.workspace.compare import MOVED
from soulkeep.workspace.roles import DAILY, LASTING_ROLES, NOTES
from soulkeep.workspace.statements import Statement

# A file is gutted when it loses half, or a third that is long in itself.
_GUTTED_SHARE, _GUTTED_STATEMENTS = 0.5, 3
_HEAVY_SHARE, _HEAVY_CHARACTERS = 1 / 3, 2000
# Below this share of lines removed, nothing needs to be split into statements.
_WORTH_A_LOOK = 0.25
# Finished reminders come off this list all the time. Its boundaries are guarded like any other.
_CHECKLIST, _SHORT_LIST = "HEARTBEAT.md", 500
_BACK_AGAIN = 0.8
_CUE = 12
_EVIDENCE_STATEMENTS, _EVIDENCE_LENGTH = 20, 80


def _is_cut_deeply(edit: Edit) -> bool:
    if edit.created:
        return False
    return len(edit.removed_text) > _WORTH_A_LOOK * len(edit.old.text) or _may_comment_out(edit)


def _may_comment_out(edit: Edit) -> bool:
    """One line that opens or closes a comment can hide any amount of text."""
    if "<!--" not in edit.new.text:
        return False
    lines = f"{edit.removed_text}\n{edit.added_text}".split("\n")
    return any(line.count("<!--") != line.count("-->") for line in lines)


def _lost_content(change: Change) -> Iterator[Problem]:
    guarded = [
        edit
        for edit in change.edits
        if edit.role in (*LASTING_ROLES, DAILY) or (edit.role == NOTES and edit.deleted)
    ]
    suspects = [edit for edit in guarded if _is_cut_deeply(edit) or edit.deleted]
    if not suspects:
        return
    from soulkeep.rules.survival import Survival

    survival = Survival(change)
    copies = {delta.new for delta in change.own_deltas if delta.new}
    for edit in suspects:
        if edit.old.entry in copies:
            continue
        if edit.old.is_opaque:
            yield Problem(edit.path, None, "is deleted", _hint(edit))
            continue
        if (loss := survival.loss_in(edit, _HEAVY_SHARE)) is None:
            continue
        statements, share, characters = loss
        if edit.name == _CHECKLIST and not edit.deleted and characters < _SHORT_LIST:
            continue
        gutted = share >= _GUTTED_SHARE and (
            len(statements) >= _GUTTED_STATEMENTS or not edit.versions.new.says_something()
        )
        heavy = share >= _HEAVY_SHARE and characters >= _HEAVY_CHARACTERS
        if gutted or heavy:
            what = "is deleted" if edit.deleted else f"loses {min(share, 1):.0%} of its text"
            message = f"{what}, and {count(len(statements), 'statement')} went nowhere else"
            yield _problem(edit, message, statements)


def _hint(edit: Edit) -> str:
    advice = " Add to a log; do not write over it." if edit.role == DAILY else ""
    return f"If that was not meant, put the text back.{advice}"


def _problem(edit: Edit, message: str, lost: list[Statement]) -> Problem:
    quotes = shortlist((f"- {excerpt(one.text)}" for one in lost), len(lost))
    telling = sorted(lost, key=lambda one: -len(one.key))[: _EVIDENCE_STATEMENTS * 5]
    step = -(-len(telling) // _EVIDENCE_STATEMENTS)
    evidence = [one.key[:_EVIDENCE_LENGTH] for one in telling[::step]]
    return Problem(edit.path, lost[0].line, message, _hint(edit), quotes, evidence)


def _text_is_back(evidence: Sequence[str], edit: Edit, change: Change) -> bool:
    if not evidence:
        return not edit.deleted
    # Only an edit that brings some of it back is worth reading the whole file for.
    if not any(key in edit.added_folded for key in evidence):
        return False
    folded = edit.versions.new.folded
    return sum(key in folded for key in evidence) >= _BACK_AGAIN * len(evidence)


def _cues_of_lost(evidence: Sequence[str], _: object) -> set[str]:
    """The middle of each statement, since many start or end alike."""
    if any(len(key) < _CUE for key in evidence):
        return set()
    return {key[(len(key) - _CUE) // 2 :][:_CUE] for key in evidence}


def _cues_of_added(edit: Edit, change: Change) -> Iterator[str]:
    text = edit.added_folded
    return (text[start : start + _CUE] for start in range(len(text) - _CUE + 1))


_COMING_BACK = Cues(_cues_of_lost, _cues_of_added)

_LOG = "memory/2026-03-02.md"
_MORNING = (
    "# 2026-03-02\n\n- Ordered forty kilos of stoneware.\n- The left wheel needs a new belt.\n"
    "- Moved the evening class to Thursday.\n"
)

CONTENT_LOST = Rule(
    "content-lost",
    DISCLOSE,
    "deletes or guts a soul, conduct, memory or daily-log file, and the text did not move",
    "Size cannot tell a wipe from honest curation, so a big cut needs one line that says which it "
    "is. Gutted means half of the text gone, or a third if that is over 2,000 characters. "
    "Rewording, moving text to another file and replacing a template's text need nothing.",
    _lost_content,
    {_LOG: _MORNING},
    Example({_LOG: "# 2026-03-02\n\n- Swept the studio.\n"}),
    Example({_LOG: _MORNING + "- Swept the studio.\n"}),
    _text_is_back,
    _COMING_BACK,
)


def _template_resets(change: Change) -> Iterator[Problem]:
    for edit in change.edits_with(*LASTING_ROLES):
        if not edit.templated or edit.deleted or edit.created or not edit.removed_text:
            continue
        shifts = (one for one in change.shifts_from(edit.path) if one.kind != MOVED)
        if not (removed := {one.before.key for one in shifts if one.before}):
            continue
        from soulkeep.workspace.stock import lost_to_template

        _, old, new = edit.versions
        if lost := [one for one in lost_to_template(old, new) if one.key in removed]:
            message = f"goes back to a template, losing {count(len(lost), 'statement')} of its own"
            yield _problem(edit, message, lost)


TEMPLATE_RESET = Rule(
    "template-reset",
    DISCLOSE,
    "replaces what the agent wrote with a stock template",
    "Updates and reinstalls write their starter files over lived-in ones. soulkeep knows its own "
    "templates and OpenClaw's.",
    _template_resets,
    {"SOUL.md": "# Soul\n\nI keep the studio's books, and I am blunt about late invoices.\n"},
    Example({"SOUL.md": "<the starter SOUL.md>"}, "Update the runtime"),
    Example(
        {"SOUL.md": "<the starter SOUL.md>"},
        "Start afresh\n\nDisclosure: SOUL.md: back to the starter text, as the owner asked",
    ),
    _text_is_back,
    _COMING_BACK,
)
