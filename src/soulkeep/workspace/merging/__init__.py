"""The three-way merge of one workspace file: Markdown by statement, JSON by key."""

from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.text.codec import is_binary, is_filtered
from soulkeep.workspace.merging.encoding import decode_sides
from soulkeep.workspace.merging.json_merge import merge_json
from soulkeep.workspace.merging.markdown import merge_markdown
from soulkeep.workspace.merging.model import Conflict, Merged
from soulkeep.workspace.roles import STATE

__all__ = ["Conflict", "Merged", "merge_file"]


def merge_file(role: str, base: bytes, ours: bytes, theirs: bytes) -> Merged | None:
    """An absent file is b"". None if both sides changed a file that cannot be merged.

    The texts in a conflict are as written: mask them before showing them.
    """
    if theirs in (base, ours):
        return Merged(ours, [])
    if ours == base:
        return Merged(theirs, [])
    sides = base, ours, theirs
    if any(len(one) > WORKSPACE_FILE_BYTES or is_binary(one) or is_filtered(one) for one in sides):
        return None
    try:
        texts, form = decode_sides(*sides)
        merged = merge_json(*texts) if role == STATE else merge_markdown(role, *texts)
        return Merged(form.encode(merged[0]), merged[1]) if merged else None
    except UnicodeError:
        # Broken UTF-16, or invalid UTF-8 bytes that would have to go into a UTF-16 file.
        return None
