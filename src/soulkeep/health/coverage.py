"""What an agent keeps that is not guarded or not saved, and the command that mends each case."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from glob import glob
from shlex import join as command
from shlex import quote

from soulkeep.files import read_if_present
from soulkeep.git.objects import GITLINK_MODE
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignore_rule_of, ignored_paths, visible_paths
from soulkeep.health.diagnosis import Concern
from soulkeep.health.lookalikes import lookalikes
from soulkeep.rules.change import working_layout
from soulkeep.text.safe import count
from soulkeep.workspace import roles
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import (
    ROOT,
    folders_above,
    has_wildcard,
    join,
    matches,
    outermost_first,
)
from soulkeep.workspace.policy import PROBES_FILE, Policy

NOT_SAVED, UNGUARDED_SOUL, UNGUARDED_MEMORY = "not-saved", "unguarded-soul", "unguarded-memory"
UNLISTED_AGENT, NO_MEMORY = "unlisted-agent", "no-memory"

# In the skill that `connect` writes, git-ignores, and can write again.
CONNECT_MARK = b"Written by `soulkeep connect`"

_REMEMBERING = (roles.MEMORY, roles.DAILY, roles.NOTES)
_SIGNS_OF_AN_AGENT = ("soul.md", "identity.md", "memory.md", "agents.md")
_NEVER_ENTERED = (".git", "node_modules", "site-packages", "__pycache__", "venv", ".venv")
# Other files with a role, such as an index or a key, are git-ignored for a good reason.
_WORTH_SAVING = (".md", ".txt", ".jsonl", "state.json")
# Up to this many git-ignored files of one folder are named one by one.
_NAMED_SINGLY = 3


def coverage_gaps(repository: Repository, policy: Policy) -> list[Concern]:
    """What has a role but cannot be saved, then what looks like identity or memory and has none.

    Each `fix` can be pasted into a shell in the current folder. The policy's `ignore` is heeded.
    """
    coverage = _Coverage(repository, policy)
    gaps = [*coverage.unsaved(), *coverage.unguarded()]
    gaps = [gap for gap in gaps if not coverage.layout.ignores(gap.path or ROOT)]
    if not any(gap.kind in (NOT_SAVED, UNGUARDED_MEMORY) for gap in gaps):
        gaps += coverage.missing_memory()
    if os.path.realpath(os.curdir) == repository.work_tree:
        return gaps
    return [gap._replace(fix=f"cd {quote(repository.work_tree)} && {gap.fix}") for gap in gaps]


def _is_connects_skill(location: str) -> bool:
    is_named = location.endswith("/skills/soulkeep/SKILL.md")
    return is_named and CONNECT_MARK in (read_if_present(location) or b"")


def agent_folders(layout: Layout, top: str, visible: Iterable[str]) -> list[str]:
    """The agents' folders in a working tree, outermost first, even if git ignores their files."""
    souls = (name.lower() for name in layout.policy.role_map.named_files(roles.SOUL))
    signs = (*_SIGNS_OF_AN_AGENT, *souls)
    telling = (path for path in visible if path.lower().endswith(signs))
    nearby = {ROOT, *(folder for path in telling for folder in folders_above(path))}
    nearby.update(entry.name for entry in _entries(top) if entry.is_dir())
    for pattern in filter(has_wildcard, layout.policy.workspaces):
        nearby.update(glob(pattern, root_dir=top))
    found = {name for name in layout.policy.workspaces if not has_wildcard(name)}
    found.update(
        name
        for name in nearby - {".git"}
        if layout.is_workspace(name) and layout.is_inhabited(name) and not _is_apart(top, name)
    )
    return outermost_first(found)


def _is_apart(top: str, folder: str) -> bool:
    location = os.path.join(top, folder)
    return folder != ROOT and (os.path.islink(location) or os.path.lexists(f"{location}/.git"))


def _is_skill_extra(path: str) -> bool:
    """A skill's samples, output and data are its own business."""
    return "/skills/" in f"/{path}" and not path.endswith("/SKILL.md")


def _entries(location: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(location) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


class _Coverage:
    """A working tree under a policy, as git sees it and as it is on disk."""

    def __init__(self, repository: Repository, policy: Policy) -> None:
        self._repository, self._top = repository, repository.work_tree
        self.layout = working_layout(repository, policy)
        self._visible = set(visible_paths(repository))
        self._agents = agent_folders(self.layout, self._top, self._visible)
        patterns = (name for row in self.layout.policy.role_map.patterns.values() for name in row)
        # The folders, as patterns, in which a file can have a role.
        self._homes = {folder for name in patterns for folder in folders_above(name)} - {ROOT}
        found = (path for at in self._agents for path in (*self._walk(at, at), *self._linked(at)))
        self._on_disk = dict.fromkeys(found)

    def _linked(self, agent: str) -> Iterator[str]:
        """Yield the files that the agent is told to read, wherever they are."""
        for path in (join(agent, name) for name in self.layout.linked(agent)):
            is_reached = not any(self._is_closed(at) for at in folders_above(path) if at != ROOT)
            if is_reached and os.path.isfile(os.path.join(self._top, path)):
                yield path

    def _walk(self, agent: str, folder: str) -> Iterator[str]:
        """Yield the files and links where roles can be, and the folders that git does not enter."""
        if folder != ROOT and self._is_closed(folder):
            yield folder
            return
        for entry in _entries(os.path.join(self._top, folder)):
            path = join(folder, entry.name)
            if not entry.is_dir():
                yield path
            elif self._is_home(agent, path):
                yield from self._walk(agent, path)

    def _is_home(self, agent: str, folder: str) -> bool:
        name = folder.removeprefix(join(agent, ""))
        if name.rpartition("/")[2] in _NEVER_ENTERED:
            return False
        return any(matches(name, home) for home in self._homes)

    def _is_closed(self, folder: str) -> bool:
        """Whether it is a link, a nested repository or a submodule, checked out or not."""
        if f"{folder}/" in self._visible or os.path.islink(os.path.join(self._top, folder)):
            return True
        if folder not in self._visible:
            return False
        tree = self._repository.tree_of(self._repository.head())
        entry = self._repository.objects.lookup(tree, folder)
        return _is_apart(self._top, folder) or bool(entry and entry.mode == GITLINK_MODE)

    def _role(self, path: str) -> str | None:
        place = None if _is_skill_extra(path) else self.layout.place(path)
        return place.role if place and place.role != roles.DERIVED else None

    def _is_worth_saving(self, path: str) -> bool:
        if self._role(path) in roles.OBEYED_ROLES:
            return True
        is_text = path.lower().endswith(_WORTH_SAVING)
        return is_text and not _is_skill_extra(path) and self.layout.is_saved(path)

    def unsaved(self) -> Iterator[Concern]:
        """Yield what has a role, but is behind a link, in another repository or git-ignored."""
        hidden = []
        for path in self._on_disk:
            location = os.path.join(self._top, path)
            if os.path.islink(location):
                yield from self._link(path)
            elif os.path.isdir(location):
                yield from self._nested(path)
            elif path not in self._visible and self._is_worth_saving(path):
                hidden += [path] * (not _is_connects_skill(location))
        if PROBES_FILE not in self._visible and os.path.isfile(f"{self._top}/{PROBES_FILE}"):
            message = f"git ignores {PROBES_FILE}, so it is never saved"
            yield Concern(NOT_SAVED, PROBES_FILE, message, _add_by_force([PROBES_FILE]))
        if hidden := [path for path in hidden if not self.layout.ignores(path)]:
            yield from self._ignored(sorted(ignored_paths(self._repository, hidden)))

    def _roles_in(self, folder: str) -> set[str | None]:
        """The roles of what is right in a folder, or in a skill's folder under it."""
        paths = [f"{folder}/SKILL.md", f"{folder}/-/SKILL.md"]
        # Nothing behind a link is listed, since any commit can bring one that leads anywhere.
        if os.path.realpath(location := os.path.join(self._top, folder)) == os.path.normpath(
            location
        ):
            names = os.listdir(location) if os.path.isdir(location) else []
            paths = [f"{folder}/{name}" for name in names if name.endswith(".md")]
            skills = (f"{folder}/{name}/SKILL.md" for name in names)
            paths += [path for path in skills if os.path.lexists(os.path.join(self._top, path))]
        # An empty memory folder counts too: the next log goes there.
        return {*map(self._role, paths), *({self._role(f"{folder}/-.md")} & {roles.MEMORY})} - {
            None
        }

    def _link(self, path: str) -> Iterator[Concern]:
        location = os.path.join(self._top, path)
        real = os.path.realpath(location)
        is_folder = os.path.isdir(real)
        if not (self._roles_in(path) if is_folder else self._role(path)):
            return
        target = os.path.relpath(real, self._top).replace(os.sep, "/")
        is_ours = not target.startswith("../")
        if is_ours and (self._roles_in(target) if is_folder else self._role(target)):
            return
        where = f"to {target}" if is_ours else "out of the repository"
        message = f"{path} is a link {where}, so its text is never saved"
        copy, link = quote(f"{path}.copy"), quote(path)
        fix = f"cp -RH -- {link} {copy} && rm -- {link} && mv -- {copy} {link}"
        # Any commit can bring a link, so no fix may copy a key or another private file in.
        is_prose = is_folder or real.endswith(".md")
        if is_folder and os.path.basename(real) != os.path.basename(path):
            fix = f"find -H {quote(f'./{path}')} -maxdepth 2 -name '*.md' | grep -q . && {fix}"
        if not os.path.exists(real):
            message, fix = f"{path} is a link that leads nowhere", f"rm -- {link}"
        elif not (is_prose or os.path.basename(real) == os.path.basename(path)):
            fix = f"rm -- {link}"
        yield Concern(NOT_SAVED, path, message, fix)

    def _nested(self, path: str) -> Iterator[Concern]:
        # A skill that is a clone has its own history.
        if not self._roles_in(path) - {roles.SKILL}:
            return
        steps = []
        if path in self._visible:
            steps.append(f"git rm -qf --cached -- {quote(path)}")
        if os.path.lexists(os.path.join(self._top, path, ".git")):
            aside = os.path.join(self._repository.common_dir, f"nested-{path.replace('/', '-')}")
            steps.append(command(["mv", "--", f"{path}/.git", os.path.relpath(aside, self._top)]))
        message = f"{path} is a repository of its own, so nothing in it is checked or saved here"
        yield Concern(NOT_SAVED, path, message, " && ".join(steps))

    def _ignored(self, paths: Sequence[str]) -> Iterator[Concern]:
        above = {folder for path in paths for folder in folders_above(path)} - {ROOT}
        closed = ignored_paths(self._repository, above, self._top)
        groups = defaultdict(list)
        for path in paths:
            folders = list(folders_above(path))
            outermost = next((folder for folder in reversed(folders) if folder in closed), None)
            groups[outermost or folders[0]].append(path)
        for folder, files in groups.items():
            is_growing = any(self._role(path) not in roles.OBEYED_ROLES for path in files)
            is_growing = is_growing or f"/{folder}".endswith("/skills")
            has_logs = any(self._role(path) == roles.DAILY for path in files)
            if folder in closed or (folder != ROOT and (has_logs or len(files) > _NAMED_SINGLY)):
                message = f"git ignores {count(len(files), 'file')} in {folder}/"
                fix = self._unignore(folder, files) if is_growing else _add_by_force(files)
                yield Concern(
                    NOT_SAVED, folder, f"{message}, so what is written there is never saved", fix
                )
                continue
            for path in files:
                message = f"git ignores {path}, so it is never saved"
                yield Concern(NOT_SAVED, path, message, _add_by_force([path]))

    def _unignore(self, folder: str, files: Sequence[str]) -> str:
        """New rules, and not `git add -f`, so that tomorrow's log is saved too."""
        source, rule = ignore_rule_of(self._repository, files[0])
        # A folder's own ignore file outranks the one at the top.
        is_own = source.endswith("/.gitignore") and not os.path.isabs(source)
        base = source.removesuffix(".gitignore") if is_own else ""
        name = "/" + re.sub(r"[][*?\\]", r"\\\g<0>", f"{folder}/".removeprefix(base))
        rules = [f"!{name}"] if name != "/" else []
        if has_wildcard(rule):
            endings = sorted({os.path.splitext(path)[1] for path in files})
            rules += [f"!{name}**/", *(f"!{name}**/*{ending}" for ending in endings)]
            rules.append(os.path.basename(roles.CONTEXT_CACHE))
        return f"printf '\\n%s' {command(rules)} '' >> {quote(base + '.gitignore')}"

    def unguarded(self) -> Iterator[Concern]:
        """Yield agents that the policy does not list, and identity or memory without a role."""
        policy, agents = self.layout.policy, self._agents
        if policy.workspaces:
            anyone = working_layout(self._repository, Policy({**policy.settings, "workspaces": []}))
            agents = [*agents, *agent_folders(anyone, self._top, self._visible)]
        for folder in dict.fromkeys(name for name in agents if name not in self._agents):
            fix = command(["soulkeep", "init", "--workspace", folder])
            name = "the top folder" if folder == ROOT else folder
            message = f"{name} looks like an agent, and is not under `workspaces`"
            yield Concern(UNLISTED_AGENT, folder, message, fix)
        for agent in self._agents:
            for found in lookalikes(self.layout, self._visible, agent, agents):
                path, is_soul = join(agent, found.name), found.role == roles.SOUL
                what = "the agent's identity" if is_soul else "memory"
                size = f"/ ({count(found.files, 'file')})" * (found.name not in found.patterns)
                options = (word for name in found.patterns for word in ("--role", found.role, name))
                yield Concern(
                    UNGUARDED_SOUL if is_soul else UNGUARDED_MEMORY,
                    path,
                    f"{path}{size} looks like {what}, and has no role",
                    command(["soulkeep", "init", *options]),
                )

    def missing_memory(self) -> Iterator[Concern]:
        """Yield a concern if no agent has any memory, unless the policy says that this is meant."""
        if not self._agents or any(self._role(path) in _REMEMBERING for path in self._on_disk):
            return
        path = join(self._agents[0], "MEMORY.md")
        if not self._role(path) or any(
            self._role(other) in _REMEMBERING for other in self._visible
        ):
            return
        if (settings := self.layout.policy.settings).get("ignore"):
            everything = coverage_gaps(self._repository, Policy({**settings, "ignore": []}))
            if all(gap.kind != NO_MEMORY for gap in everything):
                return
        message = (
            "no memory file was found. If the agent has one, name it with "
            "`soulkeep init --role memory PATH`; if not, start one"
        )
        yield Concern(NO_MEMORY, path, message, f"echo '# Memory' >> {quote(path)}")


def _add_by_force(files: Sequence[str]) -> str:
    """What git tracks, it saves. The files around them, which may hold keys, stay ignored."""
    return f"git add -f -- {command(files)}"
