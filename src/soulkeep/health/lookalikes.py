"""Files and folders that have no role, but are named like an agent's identity or memory."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import DATE, join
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
    "scripts tools dist build assets tmp temp trash reports research projects plans prompts specs "
    "github".split()
)
_PROSE = (".md", ".txt", ".jsonl")
_CARDS = (".yaml", ".yml", ".json", ".toml")
_CODE = (".py", ".js", ".ts", ".go", ".rs", ".c", ".cpp", ".h", ".java", ".rb", "package.json")
# How many folders down from the agent's a lookalike may be.
_DEPTH = 2


class Lookalike(NamedTuple):
    """A file or a folder, from the agent's folder, with the pattern that would give it its role."""

    name: str
    role: str
    pattern: str
    files: int = 1


def lookalikes(
    layout: Layout, paths: Iterable[str], agent: str, agents: Collection[str]
) -> Iterator[Lookalike]:
    """Find those of one agent among `paths`, leaving out what belongs to the other `agents`."""
    prefix = join(agent, "")
    by_folder = defaultdict(list)
    for path in paths:
        if path.startswith(prefix):
            folder, _, file = path[len(prefix) :].rpartition("/")
            by_folder[folder].append(file)
    groups = defaultdict(list)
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
                    yield Lookalike(name, role, name)
    for home, names in groups.items():
        prose = [name for name in names if name.endswith(_PROSE)]
        if len(prose) > sum(name.endswith(_CODE) for name in names):
            free = [name for name in prose if _is_free(layout, prefix + name)]
            yield from _in_folder(home, [name for name in free if not name.endswith("README.md")])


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
    if name.lower().endswith(_PROSE) and not DATE.search(name):
        # In a subfolder, "gpu-memory.md" is a note on some subject.
        is_plain = "/" not in name or stem.rpartition("/")[2].isalpha()
        return _role_of(stem, _FILES) if is_plain else None
    return _role_of(stem, _FILES) if name.endswith(_CARDS) and "/" not in name else None


def _in_folder(folder: str, names: list[str]) -> Iterator[Lookalike]:
    """One for each ending, since a pattern has one."""
    role = _role_of(folder, _FOLDERS) or NOTES
    for ending in _PROSE:
        if alike := [name for name in names if name.endswith(ending)]:
            if role != SOUL and all(DATE.search(name.rpartition("/")[2]) for name in alike):
                yield Lookalike(folder, DAILY, f"{folder}/**/*{{date}}*{ending}", len(alike))
            else:
                yield Lookalike(folder, role, f"{folder}/**/*{ending}", len(alike))
