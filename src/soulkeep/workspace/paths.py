"""Paths from a repository's top: joining, nesting and matching them with patterns."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import composed

ROOT = "."
_DATE = lazy(r"(?<!\d)(20\d\d)([-_/.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
# Rarer spellings, tried only where the usual one fails. "2026.3.2" is left out, as a version.
_RARE_DATE = lazy(
    rf"(?ai)(?<!\d)(?:(20\d\d)(?:[-_/]|[年년] ?)(\d\d?|{_MONTH})(?:[-_/]|[月월] ?)(\d\d?)[日일]?"
    rf"|(?<![a-z])(\d\d?|{_MONTH})[-_. ](\d\d?|{_MONTH}),?[-_. ](20\d\d))(?!\d)"
)
_PACKAGES = ("node_modules", "site-packages", "bower_components", ".venv", "venv")


def join(folder: str, name: str) -> str:
    """Return the path of `name` in `folder`, which may be the top."""
    return name if folder == ROOT else f"{folder}/{name}"


def contains(folder: str, path: str) -> bool:
    """Return whether `path` is the folder or lies below it."""
    return folder in (ROOT, path) or path.startswith(folder + "/")


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold `path`, innermost first."""
    while path != ROOT:
        path = path.rpartition("/")[0] or ROOT
        yield path


def covers(pattern: str, path: str) -> bool:
    """Whether the pattern fits the path, or a folder that holds it."""
    return pattern == ROOT or matches(path, f"{pattern}/**")


def outermost_first(workspaces: Iterable[str]) -> list[str]:
    """Sort folders by depth, then by name."""
    return sorted(workspaces, key=lambda name: (name != ROOT, name.count("/"), name))


def matches(path: str, pattern: str) -> bool:
    """Match a path: `*` stays within a name, `**` spans folders, and `{date}` is a date."""
    path, pattern = composed(path), composed(pattern)
    if "{date}" in pattern and "20" in path:
        path, count = _DATE.subn("{date}", path)
        path = _RARE_DATE.sub("{date}", path) if not count and dates_in(path) else path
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


def dates_in(path: str) -> list[str]:
    """The date in a path, as YYYY-MM-DD. "03-04-2026" has two readings, the day-first one first."""
    if match := _DATE.search(path):
        return [f"{match[1]}-{match[3]}-{match[4]}"]
    if not (match := _RARE_DATE.search(path) if "20" in path else None):
        return []
    first, second = match[4], match[5]
    readings = [(match[2], match[3])] if match[1] else [(second, first), (first, second)]
    numbers = (
        (int(month) if month.isdigit() else _MONTHS.index(month[:3].casefold()) + 1, int(day))
        for month, day in readings
        if day.isdigit()
    )
    year = match[1] or match[6]
    return [f"{year}-{m:02}-{d:02}" for m, d in numbers if 1 <= m <= 12 and 1 <= d <= 31]


def has_wildcard(pattern: str) -> bool:
    """Return whether a pattern can match more than one name."""
    return "*" in pattern or "?" in pattern or "{date}" in pattern


def _fits(name: str, part: str) -> bool:
    return name == part or (has_wildcard(part) and fnmatchcase(name, part))


def package_folder(path: str) -> str | None:
    """The outermost folder of installed packages that holds a path, if one does."""
    *folders, _ = path.split("/")
    depth = next((at for at, name in enumerate(folders, 1) if name in _PACKAGES), 0)
    return "/".join(folders[:depth]) or None
