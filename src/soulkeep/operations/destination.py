"""Whether a remote is this agent's own, or a starter kit or project that memory must not reach."""

import re
import shlex
from collections.abc import Sequence

from soulkeep.git.diff import diff_trees
from soulkeep.git.history import commits_touching, find_commits, object_kinds, pushed_commits
from soulkeep.git.remote import (
    PushRejectedError,
    advertised_refs,
    fetch_objects,
    remote_urls,
    without_login,
)
from soulkeep.git.repository import Repository
from soulkeep.git.write import add_config, author_address
from soulkeep.statements.document import Document
from soulkeep.text.codec import decode
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.roles import DAILY, MEMORY, SOUL
from soulkeep.workspace.stock import is_stock
from soulkeep.workspace.workspace import Workspace

CONFIRMED_KEY = "soulkeep.confirmedRemote"

# More facts than a template gives as examples.
_SEVERAL = 5
# The newest files of a role show well enough whether anybody wrote in them.
_MOST_FILES = 20
_BLANK_TO_FILL = re.compile(r"^[-*_ ]*[(\[<].*[)\]>][*_. ]*$|\{\{|\b(?:TODO|TBD)\b")


class UnconfirmedRemoteError(PushRejectedError):
    """The remote has other history and none of this agent's, and nobody has confirmed it."""

    def __init__(self, repository: Repository, url: str) -> None:
        command = shlex.join(["-C", repository.folder, "config", "--add", CONFIRMED_KEY, url])
        super().__init__(
            f"nothing was pushed: {url} has other history and none of this agent's memory, as a "
            "starter kit or a code repository would",
            "Whoever can read it would get the memory. If the owner wants that, run "
            f"`git {command}` once. If not, point the remote at an empty private "
            "repository with `git remote set-url`.",
        )


def require_own_remote(workspace: Workspace, remote: str, commit: str) -> list[str]:
    """Raise UnconfirmedRemoteError unless every URL that a push goes to may have `commit`.

    Returns the URLs that pass for being empty, to `confirm` once something is there.
    """
    repository = workspace.repository
    # Only this clone's own config counts, so that one answer never covers another agent.
    confirmed = repository.config_values(CONFIRMED_KEY, local=True)
    fetched_from = "".join(remote_urls(repository, remote))
    empty = []
    for url in remote_urls(repository, remote, push=True) or [""]:
        if url in confirmed or (shown := without_login(url)) in confirmed:
            continue
        # By name where that is the same place, so that the remote's own settings apply.
        source = remote if url == fetched_from else url
        if not (refs := advertised_refs(repository, source)):
            empty.append(shown)
        elif not _has_this_agent(workspace, remote, source, refs, commit):
            raise UnconfirmedRemoteError(repository, shown)
    return empty


def confirm(repository: Repository, urls: Sequence[str]) -> None:
    """Record that memory may go to these URLs."""
    for url in urls:
        add_config(repository, CONFIRMED_KEY, url)


def _has_this_agent(
    workspace: Workspace, remote: str, source: str, refs: dict[str, str], commit: str
) -> bool:
    """By the remote's own word: tracking branches may be those of another URL."""
    repository = workspace.repository
    branches = {ref: tip for ref, tip in refs.items() if ref.startswith("refs/heads/")}

    def shares_memory() -> bool:
        tips = list(object_kinds(repository, branches.values()))
        shared = repository.merge_bases(commit, *tips) if tips else []
        return any(_is_lived_in(workspace, remote, commit) for commit in shared)

    if shares_memory():
        return True
    here = object_kinds(repository, branches.values())
    if not (unknown := [ref for ref, tip in branches.items() if tip not in here]):
        return False
    fetch_objects(repository, source, unknown)
    return shares_memory()


def _is_lived_in(workspace: Workspace, remote: str, commit: str) -> bool:
    """Whether a commit that both sides have holds an agent's own memory, and no mere template.

    A kit can have a policy, an example log or pages of its own text, so no one sign is enough.
    """
    repository = workspace.repository
    tree = repository.tree_of(commit)
    layout = Layout.of_tree(workspace.policies.committed(), workspace.objects, tree)
    files = {delta.path: delta.new for delta in diff_trees(workspace.objects, None, tree)}
    roles = {path: place.role for path in files if (place := layout.place(path))}

    def paths(role: str) -> list[str]:
        return sorted(path for path in roles if roles[path] == role)[-_MOST_FILES:]

    def own_statements(role: str) -> int:
        texts = (decode(workspace.objects.content(files[path])) for path in paths(role))
        return sum(
            not is_stock(statement) and not _BLANK_TO_FILL.search(statement.text)
            for text in texts
            for statement in Document(text).content
        )

    if not (memory := paths(MEMORY) + paths(DAILY)):
        # An agent that has only a soul so far, unless that stands in some other project.
        if not roles or any(path not in roles and path[0] != "." for path in files):
            return False
        memory = sorted(roles)
    facts, entries = own_statements(MEMORY), own_statements(DAILY)
    has_policy = POLICY_PATH in files
    has_own_text = bool(facts or entries or own_statements(SOUL))
    is_telling = entries or facts >= _SEVERAL or (has_policy and has_own_text)
    if is_telling and _was_written_here(repository, commit, memory):
        return True
    if has_policy and (entries or facts >= _SEVERAL):
        return True
    if entries and len(commits_touching(repository, [commit], paths(DAILY))) > 1:
        return True
    if facts and has_policy:
        set_up = commits_touching(repository, [commit], [POLICY_PATH])[-1]
        if commits_touching(repository, [commit, f"^{set_up}"], memory):
            return True
    could_be_ours = has_own_text or has_policy
    return could_be_ours and _was_pushed_from_here(repository, remote, commit, memory)


def _was_written_here(repository: Repository, commit: str, paths: Sequence[str]) -> bool:
    """Whether this machine's git identity is among the authors of these files."""
    author = author_address(repository)
    return bool(author and find_commits(repository, [commit], paths, most=1, author=author))


def _was_pushed_from_here(
    repository: Repository, remote: str, commit: str, paths: Sequence[str]
) -> bool:
    """Whether this clone has itself pushed a part of the shared history that has these files."""
    pushed = pushed_commits(repository, remote)[:_MOST_FILES]
    return any(
        repository.is_ancestor(earlier, commit)
        and any(repository.objects.lookup(repository.tree_of(earlier), path) for path in paths)
        for earlier in pushed
    )
