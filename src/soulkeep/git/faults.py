"""Naming what is wrong with a damaged repository, and the commands that cure it."""

import os
from collections.abc import Iterable, Sequence
from shlex import quote
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.broken_head import BrokenHeadError, file_text
from soulkeep.git.moves import BRANCHES, moves_of, names_checked_out, uses_reftable
from soulkeep.git.objects import GITLINK_MODE, UnreadableObjectError
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.process import GitError, decode_path, run_git
from soulkeep.git.refs import list_refs
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.limits import TooLargeError
from soulkeep.text.patterns import lazy

DETACHED, UNFINISHED = "head-detached", "operation-unfinished"
BROKEN_REF, BROKEN_OBJECT, BROKEN_INDEX = "ref-broken", "object-broken", "index-broken"

_BROKEN_REF_WARNING = lazy(r"(?:ignoring broken ref|missing object \w+ for) (refs/\S+)")
_SOUNDS_LIKE_DAMAGE = lazy(
    r"(?i)corrupt|damaged|bad (?:tree )?(?:object|ref|signature|index)|invalid object|broken"
    r"|unable to (?:read|unpack|parse)|could not (?:read|parse) [0-9a-fH]|object file|inflate"
    r"|missing (?:blob|tree|object)|index file|packed-refs|no commits|no commit to"
)
_COPY_BACK = "git -C COPY pack-objects --all --stdout </dev/null | git unpack-objects"
_UNTRACK_LOST = (
    r"git ls-tree -r -l HEAD | awk -F '\t' '$1 ~ /BAD$/ {print $2}'"
    " | git update-index --force-remove --stdin"
)


class Fault(NamedTuple):
    """One thing that is wrong, and the command that cures it."""

    kind: str
    message: str
    command: str
    # Whether no commit can safely be made until it is cured.
    is_fatal: bool = True
    # What to know before running the command.
    note: str = ""

    @property
    def cure(self) -> str:
        """The command and the note, as sentences."""
        return f"Run `{self.command}`. {self.note}".rstrip()

    @property
    def is_damage(self) -> bool:
        """False for a state that git was put in on purpose."""
        return self.kind not in (DETACHED, UNFINISHED)


class DamagedRepositoryError(SoulkeepError):
    """A fault keeps a command from running."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message, fault.cure)
        self.fault = fault


def diagnose(
    repository: Repository,
    paths: Iterable[str] | None = None,
    *,
    thorough: bool = False,
    compared_with: str | None = None,
) -> Fault | None:
    """The worst fault, if there is one.

    It checks the refs, the index, and that each object of the last commit can be opened. With
    `paths`, it reads those files' objects instead. `thorough` reads every object in history.
    `compared_with` is the last commit, if git has just compared the index with it.
    """
    name, head = _head_ref(repository), compared_with or repository.head()
    if head is None and (fault := _headless(repository, name)):
        return fault
    is_readable = head is None or _is_readable(repository, head, paths)
    checks_index = is_readable and repository.top and not compared_with
    if checks_index and (fault := _broken_index(repository, head)):
        return fault
    if (thorough or not is_readable) and (fault := _broken_objects(repository, name)):
        return fault._replace(is_fatal=not is_readable)
    if fault := _other_broken_ref(repository):
        return fault
    if operation := operation_in_progress(repository):
        message = f"a {operation} is in progress, so nothing is saved"
        note = f"To give it up instead: `git {operation} --abort`."
        return Fault(UNFINISHED, message, f"git {operation} --continue", False, note)
    return _detached(repository, head) if head and name == "HEAD" else None


def require_sound(repository: Repository) -> Fault | None:
    """Raise for a fatal fault, and return any other."""
    fault = diagnose(repository)
    if fault and fault.is_fatal:
        raise DamagedRepositoryError(fault)
    return fault


def explained(error: SoulkeepError, repository: Repository | None = None) -> SoulkeepError:
    """The damage behind a failure, with its cure; or else the failure as it is."""
    if isinstance(error, BrokenHeadError):
        return DamagedRepositoryError(Fault(BROKEN_REF, str(error), error.command))
    if isinstance(error, DamagedRepositoryError) or not _SOUNDS_LIKE_DAMAGE.search(str(error)):
        return error
    try:
        fault = diagnose(repository or Repository(), thorough=True)
    except (SoulkeepError, OSError):
        return error
    return DamagedRepositoryError(fault) if fault and fault.is_damage else error


def _head_ref(repository: Repository) -> str:
    """The ref that a commit would move. git does not name one that is broken."""
    if uses_reftable(repository.common_dir):
        return repository.symbolic_target("HEAD") or "HEAD"
    text = (repository.state_file("HEAD") or "").strip()
    return text.removeprefix("ref:").strip() if text.startswith("ref:") else "HEAD"


def _headless(repository: Repository, name: str) -> Fault | None:
    """Why HEAD gives no commit. None if the branch is simply new."""
    if repository.ask("rev-parse", "-q", "--verify", "HEAD"):
        return _broken_objects(repository, name)
    listed = run_git(["for-each-ref"], repository.folder, repository.reading_environment)
    is_table_broken = b"packed-refs" in listed.stderr
    has_file = os.path.lexists(_ref_file(repository, name))
    if not (is_table_broken or has_file or moves_of(repository, name)):
        return None
    steps = _moving_aside(repository, ["packed-refs"]) if is_table_broken else []
    state = "empty or garbled" if has_file or is_table_broken else "missing"
    message = f"git's ref {name} is {state}, so nothing can be saved"
    if tip := _last_tip(repository, name):
        return Fault(
            BROKEN_REF, message, _run(repository, [*steps, _setting(repository, name, tip)])
        )
    return Fault(BROKEN_REF, message, _run(repository, steps or _moving_aside(repository, [name])))


def _last_tip(repository: Repository, name: str) -> str | None:
    """Where a lost ref was, by the logs, or else the newest commit that there is."""
    for move in reversed(moves_of(repository, name) or moves_of(repository, "HEAD")):
        if move.new and _can_read(repository, move.new):
            return move.new
    every = ("cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
    rows = (row.split() for row in (repository.ask(*every) or "").split("\n"))
    ids = [row[1] for row in rows if row[:1] == ["commit"] and _can_read(repository, row[1])]
    # Held content is a chain of commits too.
    commits = [c for c in map(repository.objects.commit, ids) if "Soulkeep-Held" not in c.message]
    parents = {parent for commit in commits for parent in commit.parents}
    tips = [commit for commit in commits if commit.id not in parents]
    return max(tips, key=lambda commit: commit.committed).id if tips else None


def _other_broken_ref(repository: Repository) -> Fault | None:
    arguments = ["for-each-ref", "--format=%(objecttype)"]
    said = decode_path(run_git(arguments, repository.folder, repository.reading_environment).stderr)
    if "packed-refs" in said:
        command = _run(repository, _moving_aside(repository, ["packed-refs"]))
        return Fault(BROKEN_REF, "git's packed-refs file is garbled", command)
    names = _BROKEN_REF_WARNING.findall(said)
    # git also calls a symbolic ref broken whose target was deleted, which does no harm.
    names = [n for n in names if not file_text(_ref_file(repository, n)).startswith("ref: refs/")]
    steps = []
    for name in names:
        tips = (move.new for move in reversed(moves_of(repository, name)) if move.new)
        tip = next((tip for tip in tips if _can_read(repository, tip)), None)
        steps += [_setting(repository, name, tip)] if tip else _moving_aside(repository, [name])
    if not names:
        return None
    message = f"git's ref {', '.join(names)} is empty or garbled"
    return Fault(BROKEN_REF, message, _run(repository, steps), is_fatal=False)


def _broken_index(repository: Repository, head: str | None) -> Fault | None:
    try:
        repository.tracked(".soulkeep.yaml")
    except GitError as error:
        index = os.path.join(repository.git_dir, "index")
        steps = [
            *_moving_aside(repository, [index]),
            f"git read-tree {'HEAD' if head else '--empty'}",
        ]
        message = f"git's index is corrupt ({error}), so nothing can be saved"
        return Fault(BROKEN_INDEX, message, _run(repository, steps))
    return None


def _can_read(repository: Repository, object_id: str) -> bool:
    try:
        repository.objects.read(object_id)
    except TooLargeError:
        return True
    except UnreadableObjectError:
        return False
    return True


def _is_readable(repository: Repository, head: str, paths: Iterable[str] | None) -> bool:
    try:
        tree = repository.tree_of(head)
        # A partial clone lacks objects by design, and looking for one would fetch it.
        if _is_partial(repository):
            return True
        if paths is None:
            return b" BAD\t" not in repository.read("ls-tree", "-r", "-l", head)
        entries = filter(None, (repository.objects.lookup(tree, path) for path in paths))
        return all(e.mode == GITLINK_MODE or _can_read(repository, e.id) for e in entries)
    except (GitError, UnreadableObjectError):
        return False


def _is_partial(repository: Repository) -> bool:
    packs = os.path.join(repository.common_dir, "objects", "pack")
    return os.path.isdir(packs) and any(name.endswith(".promisor") for name in os.listdir(packs))


def _broken_objects(repository: Repository, name: str) -> Fault | None:
    # Every session starts with a look for faults, and hardly any needs this.
    from soulkeep.git.salvage import DROP_SUBJECT, plan_salvage

    if (salvage := plan_salvage(repository, name)) is None:
        return None
    first, *others = salvage.objects
    more = f", as {'is 1 other' if len(others) == 1 else f'are {len(others):,} others'}"
    message = f"git object {first[:12]} is missing or corrupt{more * bool(others)}"
    steps, note = _moving_aside(repository, salvage.files), ""
    if salvage.rebuilt_files:
        steps.append(f"git hash-object -w -- {' '.join(map(quote, salvage.rebuilt_files))}")
    aside = _in_git_dir(repository, "damaged")
    if salvage.rebuilds_trees:
        # With an index of its own, since git trusts the trees that the real one remembers.
        fresh = f"GIT_INDEX_FILE={aside}/trees git"
        steps += [f"mkdir -p {aside}", f"git ls-files -s | {fresh} update-index --index-info"]
        steps += [f"{fresh} write-tree --missing-ok", f"rm {aside}/trees"]
    if salvage.remote:
        steps.append(f"git fetch -q --refetch {quote(salvage.remote)}")
        steps += ["git repack -adq"] * salvage.is_in_pack
    if salvage.back_to:
        copied = " ".join(_in_git_dir(repository, folder) for folder in ("objects", "logs"))
        steps += [f"mkdir -p {aside}", f"cp -Rf {copied} {aside}"]
        steps += [_setting(repository, name, salvage.back_to), "git read-tree HEAD"]
        steps.append(
            "git reflog expire --stale-fix --expire=never --expire-unreachable=never --all"
        )
        note = (
            "Unless you have a backup to copy it from, that is the way on: history goes back to "
            f"{salvage.back_to[:7]}, and your files stay as they are, to be saved again."
        )
    elif salvage.is_lost:
        steps.append(_COPY_BACK)
        note = "COPY is a backup or another clone: nothing here has it."
    if salvage.gone_files:
        from soulkeep.text.safe import listing

        gone = listing(list(salvage.gone_files), 1)
        effect = f"keeps all history, and goes on without {gone}, gone from this folder too"
        limit = "History then cannot be pushed until what is lost is back"
        dropping = [_UNTRACK_LOST, f"git commit -qm {quote(DROP_SUBJECT)}"]
        if note:
            note += f" Unless it is one of the agent's files, `{_run(repository, dropping)}` "
            note += f"{effect}. {limit}."
        else:
            steps += dropping
            note = f"That {effect}. {limit}: `{_COPY_BACK}`, where COPY is a backup."
    return Fault(BROKEN_OBJECT, message, _run(repository, steps), note=note)


def _detached(repository: Repository, head: str) -> Fault:
    names = (ref.name.removeprefix(BRANCHES) for ref in list_refs(repository, BRANCHES))
    branches = [name for name in names if not name.startswith("soulkeep/")]
    likely = [*names_checked_out(moves_of(repository, "HEAD")), "main", "master", *branches]
    branch = next((name for name in likely if name in branches), None)
    tip, quoted = branch and repository.resolve(BRANCHES + branch), quote(branch or "main")
    if repository.state_file("BISECT_START") is not None:
        command = "git bisect reset"
    elif not tip:
        command = f"git switch -c {quoted}"
    elif tip != head and repository.is_ancestor(tip, head):
        command = f"git switch -C {quoted}"
    elif tip == head or (repository.is_ancestor(head, tip) and not uncommitted_paths(repository)):
        command = f"git switch {quoted}"
    else:
        # Switching would leave this side's work behind, or be refused because of it.
        command = f"soulkeep save; git merge --no-edit {quoted} && git switch -C {quoted}"
    message = "HEAD is detached, so automatic saves do nothing, and a commit is on no branch"
    return Fault(DETACHED, message, command, is_fatal=False)


def _ref_file(repository: Repository, name: str) -> str:
    is_own = name == "HEAD" or name.startswith("refs/worktree/")
    return os.path.join(repository.git_dir if is_own else repository.common_dir, name)


def _in_git_dir(repository: Repository, name: str) -> str:
    """A file of the git directory, for a command that runs at the top."""
    return quote(os.path.relpath(_ref_file(repository, name), repository.folder))


def _setting(repository: Repository, name: str, commit: str) -> str:
    if uses_reftable(repository.common_dir):
        return f"git update-ref {quote(name)} {commit}"
    # git refuses to update a ref that it cannot read.
    location, folder = _in_git_dir(repository, name), name.rpartition("/")[0]
    is_there = os.path.isdir(_ref_file(repository, folder))
    making = "" if is_there else f"mkdir -p {_in_git_dir(repository, folder)} && "
    return f"{making}echo {commit} > {location}"


def _moving_aside(repository: Repository, names: Sequence[str]) -> list[str]:
    aside = _in_git_dir(repository, "damaged")
    files = " ".join(_in_git_dir(repository, name) for name in names)
    return [f"mkdir -p {aside}", f"mv -f {files} {aside}"] if names else []


def _run(repository: Repository, steps: Sequence[str]) -> str:
    return " && ".join([f"cd {quote(repository.folder)}", *dict.fromkeys(steps)])
