"""Paths from a repository's top: joining, nesting and matching them with patterns."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import composed

ROOT = "."
DATE = lazy(r"(?<!\d)(20\d\d)([-_/]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")


def join(folder: str, name: str) -> str:
    """Return the path of `name` in `folder`, which may be the top."""
    return name if folder == ROOT else f"{folder}/{name}"


def contains(folder: str, path: str) -> bool:
    """Return whether `path` is the folder or lies below it."""
    return folder in (ROOT, path) or path.startswith(folder + "/")


def covers(pattern: str, path: str) -> bool:
    """Whether the pattern fits the path, or a folder that holds it."""
    return pattern == ROOT or matches(path, f"{pattern}/**")


def outermost_first(workspaces: Iterable[str]) -> list[str]:
    """Sort folders by depth, then by name."""
    return sorted(workspaces, key=lambda name: (name != ROOT, name.count("/"), name))


def matches(path: str, pattern: str) -> bool:
    """Match a path: `*` stays within a name, `**` spans folders, and `{date}` is a date."""
    path, pattern = composed(path), composed(pattern)
    if "{date}" in pattern:
        path = DATE.sub("{date}", path)
    names = path.split("/")
    reached = {0}
    for part in pattern.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _fits(names[at], part)}
        if not reached:
            return False
    return len(names) in reached


def has_wildcard(pattern: str) -> bool:
    """Return whether a pattern can match more than one name."""
    return "*" in pattern or "?" in pattern or "{date}" in pattern


def _fits(name: str, part: str) -> bool:
    return name == part or (has_wildcard(part) and fnmatchcase(name, part))
