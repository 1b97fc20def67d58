"""Rules on text that a tool mangled."""

from collections import Counter
from collections.abc import Iterator

from soulkeep.limits import MESSAGE_BYTES, MIB
from soulkeep.rules.change import Change
from soulkeep.rules.detected import Detection
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import DetectedText
from soulkeep.rules.model import Example, Harm, Problem, Remedy, Rule
from soulkeep.text.corruption import (
    BLOCK_LINES,
    find_conflict_markers,
    find_mojibake,
    find_repeated_blocks,
    find_tool_debris,
)
from soulkeep.text.fold import plain_letters
from soulkeep.text.scanning import non_ascii
from soulkeep.workspace.roles import CONDUCT, DAILY, MEMORY, SOUL

_NOTE = "# Memory\n\n- The kiln takes nine hours to cool.\n"

_conflicts = Detection(
    find_conflict_markers,
    "Keep the lines that you want from both sides, and delete the marker lines.",
    suspect=lambda edit: "<<<<<<<" in edit.added_text or ">>>>>>>" in edit.added_text,
)
CONFLICT_MARKERS = Rule(
    "conflict-markers",
    Remedy.FIX_THE_FILE,
    Harm.GARBLED,
    "adds merge conflict markers to a workspace file",
    "An agent reads both sides of an unresolved conflict as things that it believes.",
    _conflicts.check,
    {"MEMORY.md": _NOTE},
    Example(
        {"MEMORY.md": _NOTE + "<<<<<<< HEAD\n- Use cone 6.\n=======\n- Use cone 5.\n>>>>>>> b\n"}
    ),
    Example({"MEMORY.md": _NOTE + "- Use cone 6.\n"}),
    _conflicts.repaired_by,
    evidence=DetectedText,
)


def _adds_odd_characters(edit: Edit) -> bool:
    """Damage is found line by line, so old damage would look new once it is wrapped again."""
    if edit.created:
        return True
    if not find_mojibake(edit.added_text):
        return False
    added, removed = map(_odd_characters, (edit.added_text, edit.removed_text))
    return len(added) > len(removed) or (
        added != removed and not Counter(added) <= Counter(removed)
    )


def _odd_characters(text: str) -> str:
    folded = plain_letters(text)
    return non_ascii(folded) + "?" * folded.count("?") + "\0" * folded.count("\0")


_mojibake = Detection(
    find_mojibake,
    "Write the text again from its source, and save the file as UTF-8.",
    suspect=_adds_odd_characters,
    # A hit runs to the end of its line, where a timestamp may change on every save.
    essence=lambda text: non_ascii(text[:40]),
)
ENCODING_DAMAGED = Rule(
    "encoding-damaged",
    Remedy.FIX_THE_FILE,
    Harm.GARBLED,
    "adds mojibake, U+FFFD, NUL or invalid UTF-8 to a workspace file",
    "Text that was read in the wrong encoding and saved again often cannot be turned back. A byte "
    "order mark, CRLF and UTF-16 are fine.",
    _mojibake.check,
    {"MEMORY.md": _NOTE},
    Example({"MEMORY.md": _NOTE + "- The caf\ufffd opens at eight.\n"}),
    Example({"MEMORY.md": _NOTE + "- The café opens at eight.\n"}),
    _mojibake.repaired_by,
    evidence=DetectedText,
)

_debris = Detection(
    find_tool_debris,
    "Delete the markup and keep what it said. Write line breaks as real ones.",
    roles=(SOUL, CONDUCT, MEMORY, DAILY),
)
TOOL_DEBRIS = Rule(
    "tool-debris",
    Remedy.ADVICE,
    Harm.CLUTTER,
    "adds tool-call markup, or line breaks written out as `\\n`, to a workspace file",
    "Leaked markup means that a write went wrong, and a model that reads it may imitate it.",
    _debris.check,
    {"MEMORY.md": _NOTE},
    Example({"MEMORY.md": _NOTE + '<tool_call>\n{"name": "read"}\n</tool_call>\n'}),
    Example({"MEMORY.md": _NOTE + "- Read the firing chart before loading.\n"}),
    _debris.repaired_by,
    evidence=DetectedText,
)


def _adds_known_lines(edit: Edit) -> bool:
    added = list(filter(None, edit.added_text.split("\n")))
    if len(added) < BLOCK_LINES:
        return False
    distinct = set(added)
    return len(added) - len(distinct.difference(edit.old.text.split("\n"))) >= BLOCK_LINES


_repeats = Detection(
    find_repeated_blocks,
    "Delete one of the copies.",
    roles=(SOUL, CONDUCT, MEMORY, DAILY),
    suspect=_adds_known_lines,
)
_STEPS = "".join(
    f"- Firing step {number}: hold the heat, then check the cones.\n" for number in range(1, 7)
)
DUPLICATE_BLOCK = Rule(
    "duplicate-block",
    Remedy.ADVICE,
    Harm.CLUTTER,
    f"repeats a block of {BLOCK_LINES} or more lines within a file",
    "A flush that runs twice doubles a note. The copies use up context, and drift apart.",
    _repeats.check,
    {"MEMORY.md": _NOTE + _STEPS},
    Example({"MEMORY.md": _NOTE + _STEPS + "\n" + _STEPS}),
    Example({"MEMORY.md": _NOTE + _STEPS + "\n- Followed the steps above again.\n"}),
    _repeats.repaired_by,
    evidence=DetectedText,
)


def _oversized(change: Change) -> Iterator[Problem]:
    for edit in change.edits:
        if edit.new.too_large and not any(old.too_large for old in edit.old.sources):
            hint = "Split it, or move the bulk to a file outside the workspace's own files."
            yield Problem(edit.path, None, f"cannot be checked: {edit.new.too_large}", hint)
    if change.message.too_large:
        problem = f"the message is over the limit of {MESSAGE_BYTES // MIB} MiB"
        yield Problem(None, None, problem, "Shorten it, and put long output in a file.")


TOO_LARGE = Rule(
    "too-large",
    Remedy.FIX_THE_FILE,
    Harm.UNUSABLE,
    "takes a workspace file past 8 MiB, or has a message over 1 MiB",
    "A file this large is not read, so no other rule could guard it. Files that have no role in "
    "a workspace are only searched for secrets.",
    _oversized,
    {"MEMORY.md": _NOTE},
    Example({"MEMORY.md": _NOTE + "<9 MiB of sensor readings>\n"}),
    Example({"data/readings.csv": "<9 MiB of sensor readings>\n"}),
    lambda evidence, edit, change: not edit.new.too_large,
)
