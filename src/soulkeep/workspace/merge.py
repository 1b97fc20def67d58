"""The three-way merge of one file, in the way that suits its role and its name."""

from collections.abc import Callable
from functools import partial

from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.statements.merge.json_merge import merge_json, merge_json_lines
from soulkeep.statements.merge.markdown import MergeMode, merge_markdown
from soulkeep.statements.merge.model import Conflict, Merged, decode_sides
from soulkeep.text.codec import is_binary, is_filtered
from soulkeep.workspace.roles import (
    CONDUCT,
    DAILY,
    DERIVED,
    HERMES_MEMORY,
    HERMES_USER,
    SKILL,
    SOUL,
    STATE,
    WORKING,
)

JSON_LINES_ENDINGS = (".jsonl", ".ndjson")
_MODES = {
    SOUL: MergeMode(guards="all"),
    CONDUCT: MergeMode(guards="boundaries"),
    SKILL: MergeMode(guards="boundaries"),
    DAILY: MergeMode(is_daily=True),
    WORKING: MergeMode(is_quiet=True),
    DERIVED: MergeMode(is_quiet=True),
}


def merge_mode(role: str, path: str = "") -> MergeMode:
    """How a Markdown file with this role is merged."""
    is_hermes = f"/{path}".endswith((f"/{HERMES_MEMORY}", f"/{HERMES_USER}"))
    return _MODES.get(role, MergeMode())._replace(has_entries=is_hermes)


def merge_file(
    role: str | None, base: bytes, ours: bytes, theirs: bytes, *, path: str = ""
) -> Merged | None:
    """Merge two versions of a file, or give None if both changed one that cannot be merged.

    An absent file is b"". Of the files with no role, only those whose `path` names JSON or JSON
    Lines are merged. The texts in a conflict are as written: mask them before showing them.
    """
    merge: Callable[[str, str, str], tuple[str, list[Conflict]] | None]
    if path.lower().endswith(JSON_LINES_ENDINGS):
        merge = merge_json_lines
    elif role == STATE or path.lower().endswith(".json"):
        merge = merge_json
    elif role and not path.endswith(".toml"):
        merge = partial(merge_markdown, merge_mode(role, path))
    else:
        return None
    if theirs in (base, ours):
        return Merged(ours, [])
    if ours == base:
        return Merged(theirs, [])
    sides = base, ours, theirs
    # Logs grow large, and are merged without being parsed.
    is_too_large = merge is not merge_json_lines and max(map(len, sides)) > WORKSPACE_FILE_BYTES
    if is_too_large or any(is_binary(side) or is_filtered(side) for side in sides):
        return None
    try:
        texts, form = decode_sides(*sides)
        merged = merge(*texts)
        return Merged(form.encode(merged[0]), merged[1]) if merged else None
    except UnicodeError:
        # Broken UTF-16, or invalid UTF-8 bytes that would have to go into a UTF-16 file.
        return None
