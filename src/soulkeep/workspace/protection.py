"""Which files and sections the policy protects. Cheap, and standard library only."""

from soulkeep.text.spelling import composed
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import ROOT, covers, folders_above
from soulkeep.workspace.policy import POLICY_PATH

# Stands where a section's name would, for the file as a whole.
WHOLE = ""


def is_protected(layout: Layout, path: str) -> bool:
    """Whether the file, given from the repository's top, is wholly or partly protected."""
    return bool(protected_parts(layout, path))


def protected_parts(layout: Layout, path: str) -> list[str]:
    """`[WHOLE]`, the names of the file's protected sections, or nothing."""
    policy = layout.policy
    if not policy.owners:
        return []
    if path == POLICY_PATH:
        return [WHOLE]
    if path.startswith(".soulkeep/"):
        return []
    parts = set()
    for item in policy.protect:
        pattern, _, section = item.partition("#")
        for folder in folders_above(path):
            name = path if folder == ROOT else path[len(folder) + 1 :]
            # As on a Mac, case is ignored.
            is_covered = covers(composed(pattern).lower(), composed(name).lower())
            # From the top too: a path that was written that way must not protect nothing.
            if is_covered and (folder == ROOT or layout.is_workspace(folder)):
                parts.add(section)
    return [WHOLE] if WHOLE in parts else sorted(parts)
