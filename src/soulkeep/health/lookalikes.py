"""Files and folders that have no role, but are named like an agent's identity or memory."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import dates_in, join
from soulkeep.workspace.roles import DAILY, MEMORY, NOTES, SOUL

# Each by the last word of its name.
_FILES = {
    **dict.fromkeys("soul persona identity character personality constitution".split(), SOUL),
    **dict.fromkeys("memory memories learnings lessons diary journal facts".split(), MEMORY),
}
_FOLDERS = {
    **dict.fromkeys("soul persona identity character personality".split(), SOUL),
    **dict.fromkeys("memory memories brain mind learnings lessons remember".split(), MEMORY),
    **dict.fromkeys("journal journals diary daily dailies knowledge".split(), NOTES),
}
_PHRASES = {
    **dict.fromkeys(("system prompt", "who i am", "about me"), SOUL),
    **dict.fromkeys(("memory bank", "daily notes", "daily logs", "knowledge base"), NOTES),
}
# A name with one of these words is that of a sample, a copy, a manual or somebody else's work.
_NOT_ITS_OWN = frozenset(
    "template templates example examples sample samples starter backup backups bak old archive "
    "archives snapshot snapshots export exports doc docs documentation reference references test "
    "tests fixtures eval skill skills agents plugins extensions vendor modules packages src lib "
    "scripts tools dist build assets tmp temp trash reports research projects plans specs "
    "github".split()
)
_PROSE = (".md", ".txt", ".jsonl")
_CARDS = (".yaml", ".yml", ".json", ".toml")
_CODE = (".py", ".js", ".ts", ".go", ".rs", ".c", ".cpp", ".h", ".java", ".rb", "package.json")
# How many folders down from the agent's a lookalike may be.
_DEPTH = 2


class Lookalike(NamedTuple):
    """A file or a folder, from the agent's folder, and the patterns that would give it a role."""

    name: str
    role: str
    patterns: list[str]
    files: int = 1


def lookalikes(
    layout: Layout, paths: Collection[str], agent: str, agents: Collection[str]
) -> Iterator[Lookalike]:
    """Find those of one agent among `paths`, leaving out what belongs to the other `agents`."""
    prefix = join(agent, "")
    near = (path for path in paths if path.startswith(prefix) and "/" not in path[len(prefix) :])
    kept = {place.role for place in map(layout.place, near) if place}
    for found in _named_so(layout, paths, prefix, agents):
        # Beside a real soul or memory, a namesake in a subfolder is some project's.
        is_near = "/" not in found.name or found.name.startswith(".")
        if is_near or (SOUL if found.role == SOUL else MEMORY) not in kept:
            yield found


def _named_so(
    layout: Layout, paths: Iterable[str], prefix: str, agents: Collection[str]
) -> Iterator[Lookalike]:
    by_folder = defaultdict(list)
    for path in paths:
        if path.startswith(prefix):
            folder, _, file = path[len(prefix) :].rpartition("/")
            by_folder[folder].append(file)
    groups: dict[str, list[str]] = defaultdict(list)
    for folder, files in sorted(by_folder.items()):
        steps = folder.split("/") if folder else []
        above = ["/".join(steps[: depth + 1]) for depth in range(len(steps))]
        if any(prefix + name in agents for name in above):
            continue
        names = [f"{folder}/{file}".lstrip("/") for file in sorted(files)]
        if home := next((name for name in above[:_DEPTH] if _role_of(name, _FOLDERS)), None):
            groups[home] += names
        elif len(steps) < _DEPTH and not any(file.endswith(_CODE) for file in files if steps):
            for name in names:
                if (role := _role_of_file(name)) and _is_free(layout, prefix + name):
                    yield Lookalike(name, role, [name])
    for home, names in groups.items():
        prose = [name for name in names if name.endswith(_PROSE)]
        if len(prose) > sum(name.endswith(_CODE) for name in names):
            own = (name for name in prose if not name.endswith("README.md"))
            if free := [name for name in own if _is_free(layout, prefix + name)]:
                yield _of_folder(home, free)


def _is_free(layout: Layout, path: str) -> bool:
    return not (layout.place(path) or layout.is_saved(path) or layout.ignores(path))


def _role_of(name: str, table: dict[str, str]) -> str | None:
    words = re.findall(r"[^\W\d_]+", name.lower())
    own = re.findall(r"[^\W\d_]+", name.rpartition("/")[2].lower())
    if not own or len(own) > 3 or not _NOT_ITS_OWN.isdisjoint(words):
        return None
    return _PHRASES.get(" ".join(own)) or table.get(own[-1])


def _role_of_file(name: str) -> str | None:
    stem = name.rpartition(".")[0]
    if name.lower().endswith(_PROSE) and not dates_in(name):
        # In a subfolder, "gpu-memory.md" is a note on some subject.
        is_plain = "/" not in name or stem.rpartition("/")[2].isalpha()
        return _role_of(stem, _FILES) if is_plain else None
    return _role_of(stem, _FILES) if name.endswith(_CARDS) and "/" not in name else None


def _of_folder(folder: str, names: list[str]) -> Lookalike:
    role, stem = _role_of(folder, _FOLDERS) or NOTES, "*"
    if role != SOUL and all(dates_in(name.rpartition("/")[2]) for name in names):
        role, stem = DAILY, "*{date}*"
    endings = (ending for ending in _PROSE if any(name.endswith(ending) for name in names))
    return Lookalike(folder, role, [f"{folder}/**/{stem}{end}" for end in endings], len(names))
