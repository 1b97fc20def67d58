"""Checking one receipt: its commit, its paths and its proof."""

import json
import os
import posixpath
from collections.abc import Collection
from typing import Any

from soulkeep.files import first_link, is_inside, read_if_present
from soulkeep.git.diff import diff_trees
from soulkeep.git.history import find_commits
from soulkeep.git.objects import GITLINK_MODE, SYMLINK_MODE, TREE_MODE, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import uncommitted_paths, working_blob_ids
from soulkeep.limits import TooLargeError
from soulkeep.rules.message import Receipt, is_filled_in, without_placeholders
from soulkeep.rules.receipts.cited import (
    CitedCommit,
    cited_work,
    names_a_sibling,
    open_repository,
    untouched_path,
)
from soulkeep.rules.receipts.model import (
    HOLDS,
    INVALID,
    RECORD_BYTES,
    RECORDS_FOLDER,
    UNVERIFIABLE,
    Assessment,
    FalseReceiptError,
    Occasion,
    ProofRecord,
    Subject,
    UnverifiableError,
    digest_of,
    manifest_path,
    parse_record,
    record_path,
)
from soulkeep.text.codec import decode
from soulkeep.text.lang import multilingual, words
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt, listing
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import ASSERTED, CHECKED, GRADES, WITNESSED
from soulkeep.workspace.policy_store import PolicyStore
from soulkeep.workspace.roles import JOURNAL_ROLES

_EMPTY_PHRASES = multilingual("<<empty_phrases>>")
_URL = lazy(r"\w://[\w/]")
_WORD = lazy(r"[^\W_]+")
_DETAILS_NEEDED = 2

_FILE_PROOF = lazy(r"(?i)file:?\s+(.+)")
_QUOTED = lazy(r"""([`"'])(.+?)\1(?!\w)""")
_HAS_EXTENSION = lazy(r"\.[A-Za-z][A-Za-z0-9]*$")
_SENTENCE_WORDS = frozenset("as at from has in into is on to was".split())
_BLANK_BYTES = 4096

_EXAMPLES = {
    "Commit": "this",
    "Change": "<what changed, naming the files>",
    "Proof": "file <a path that shows it>",
}

_RUN_IT = "Run `soulkeep prove -- COMMAND` and use the line that it prints."


def is_vague(proof: str) -> bool:
    """Return whether a proof in words gives nothing that someone else could check."""
    if _URL.search(proof):
        return False
    text = proof.lower().replace("100%", "")
    if not text.isascii():
        text = _EMPTY_PHRASES.sub(" ", text)
    details = 0
    for word in _WORD.findall(text):
        if any(map(str.isdigit, word)):
            return False
        if word not in words("empty_words"):
            # Chinese and Japanese have no spaces, and about two characters to a word.
            details += len(word) // 2 if word[0] >= "\u3000" else 1
    return details < _DETAILS_NEEDED


def grade_of(proof: str) -> str:
    """Return a proof's grade, by its form alone."""
    if proof.partition(" ")[0].rstrip(":").lower() == WITNESSED:
        return WITNESSED
    return CHECKED if _file_path(proof) else ASSERTED


def file_proof(path: str) -> str:
    """Return the proof line that names a file, quoted if need be."""
    plain = f"file {path}"
    return plain if _file_path(plain) == path else f"file `{path}`"


def check_proof(proof: str, subject: Subject, work: CitedCommit | None, is_new: bool) -> str:
    """What to show as the proof. Raises FalseReceiptError."""
    grade = grade_of(proof)
    if grade == WITNESSED:
        return check_witnessed(proof, subject, is_new)
    if grade == CHECKED:
        assert work
        _check_file(_file_path(proof), subject, work)
    elif is_vague(without_placeholders(proof)):
        raise FalseReceiptError(
            f'"{proof}" is not proof: it gives nothing that someone else could check',
            "Say what you saw (a count, a status, a URL), name a file with `Receipt-Proof: file "
            "PATH`, or run `soulkeep prove -- COMMAND`.",
        )
    return proof


def _file_path(proof: str) -> str:
    """Empty for a sentence such as "file count went from 3 to 9". A remark may follow a path."""
    match = _FILE_PROOF.match(proof)
    if not match or "://" in match[1].partition(" ")[0]:
        return ""
    if quoted := _QUOTED.match(match[1]):
        return quoted[2]
    words = match[1].split()
    first = words[0].rstrip(",;:.") or words[0]
    if len(words) == 1 or _HAS_EXTENSION.search(first):
        return first
    is_sentence = "://" in proof or not _SENTENCE_WORDS.isdisjoint(words)
    return match[1] if _HAS_EXTENSION.search(words[-1]) and not is_sentence else ""


def _check_file(written: str, subject: Subject, work: CitedCommit) -> None:
    path = posixpath.normpath(written)
    if path.startswith(("/", "../", "~")) or path in (".", ".."):
        raise FalseReceiptError(
            f"the proof file {written} is not a file in the repository",
            "Give its path from the repository's top, or run `soulkeep prove -- test -s PATH`.",
        )
    for repository, tree in ((work.repository, work.tree), (subject.repository, subject.tree)):
        if entry := repository.objects.lookup(tree, repository.objects.respelled(tree, path)):
            if entry.mode in (GITLINK_MODE, SYMLINK_MODE, TREE_MODE):
                raise FalseReceiptError(f"the proof {path} is not a plain file", "Name a file.")
            try:
                if not decode(repository.objects.read(entry.id, _BLANK_BYTES)).strip():
                    raise FalseReceiptError(f"the proof file {path} is empty", "Name another.")
            except TooLargeError:
                pass
            return
    hint = (
        "Commit it too, and give its path from the repository's top. For a git-ignored file, run "
        "`soulkeep prove -- test -s PATH`."
    )
    if work.repository is subject.repository:
        raise FalseReceiptError(f"the proof file {path} is not in the commit", hint)
    # Another project's build output is rarely tracked, and may be gone by the next look.
    location = respelled_on_disk(os.path.join(work.repository.folder, path))
    present = is_inside(location, work.repository.folder) and os.path.isfile(location)
    if not present or not os.path.getsize(location):
        raise UnverifiableError(f"the proof file {path} is missing or empty", hint)


def assess(
    receipt: Receipt, subject: Subject, lowest_grade: str, occasion: Occasion | None
) -> Assessment:
    """Check one receipt. `occasion` is None for a commit of history."""
    is_new = occasion is not None and receipt not in occasion.inherited
    best = max(receipt.proofs, key=lambda proof: GRADES.index(grade_of(proof)), default="")
    result = Assessment(HOLDS, grade_of(best), excerpt(receipt.change), excerpt(best))
    try:
        _require_lines(receipt)
        _require_grade(result.grade, lowest_grade)
        # What needs no other commit comes first: an unverifiable hash must not excuse it.
        shown = {
            proof: check_proof(proof, subject, None, is_new)
            for proof in receipt.proofs
            if grade_of(proof) != CHECKED
        }
        result = result._replace(proof=excerpt(shown.get(best, best)))
        _check_work(receipt, subject, is_new)
    except FalseReceiptError as error:
        status = UNVERIFIABLE if isinstance(error, UnverifiableError) and not is_new else INVALID
        return result._replace(status=status, problem=excerpt(error.problem, 300), hint=error.hint)
    return result


def _check_work(receipt: Receipt, subject: Subject, is_new: bool) -> None:
    try:
        work = cited_work(receipt, subject, is_new)
        if path := untouched_path(receipt.change, work):
            raise FalseReceiptError(
                f"the change line names {path}, which {work.name} does not touch",
                "Name only files that the commit changes, or cite the commit that changed it.",
            )
        for proof in receipt.proofs:
            if grade_of(proof) == CHECKED:
                check_proof(proof, subject, work, is_new)
    except UnreadableObjectError as error:
        # Damage in another repository must not keep this commit from being judged.
        if names_a_sibling(receipt):
            raise UnverifiableError(f"in {receipt.repo}, {error}", error.hint) from error
        raise


def _require_lines(receipt: Receipt) -> None:
    given = {"Commit": receipt.commit, "Change": receipt.change, "Proof": "".join(receipt.proofs)}
    if missing := [name for name, value in given.items() if not is_filled_in(value)]:
        lines = "".join(f"\n    Receipt-{name}: {_EXAMPLES[name]}" for name in missing)
        names = " or ".join(f"Receipt-{name}" for name in missing)
        raise FalseReceiptError(f"it has no {names}", f"Add to the message:{lines}")


def _require_grade(grade: str, lowest_grade: str) -> None:
    if GRADES.index(grade) < GRADES.index(lowest_grade):
        also = ", or name a file with `Receipt-Proof: file PATH`" * (lowest_grade == CHECKED)
        raise FalseReceiptError(
            f"the proof is {'only ' * (grade == ASSERTED)}{grade}, and the policy asks for "
            f"{lowest_grade}",
            f"Run the proof with `soulkeep prove -- COMMAND` and use the line it prints{also}.",
        )


def working_state(repository: Repository, there_before: Collection[str]) -> dict[str, Any]:
    """What a command just ran on. `there_before` are the paths that were uncommitted by then."""
    paths = [path for path in uncommitted_paths(repository) if not path.startswith(RECORDS_FOLDER)]
    tree = repository.tree_of(repository.head())
    created = [
        path
        for path in paths
        if path not in there_before and not repository.objects.lookup(tree, path)
    ]
    return {"tree": tree, "changed": working_blob_ids(repository, paths), "created": created}


def record_id_in(proof: str) -> str:
    """Return the record's id in a witnessed proof."""
    return [*proof.split(), ""][1].lower()


def check_witnessed(proof: str, subject: Subject, is_new: bool) -> str:
    """The command that ran. Raises FalseReceiptError."""
    record_id = record_id_in(proof)
    record = _read_record(record_id, subject)
    if record.exit_status != 0:
        raise FalseReceiptError(f"the proof exited with status {record.exit_status}", _RUN_IT)
    is_due = is_new and not _only_rewrites(record_id, record, subject)
    if is_due and (changed := _changed_since(record_id, record, subject)):
        command = excerpt(record.command, 80)
        raise FalseReceiptError(
            f"the proof is stale: `{command}` ran on another version of {listing(changed)}",
            f"Stage the files as they are now. {_RUN_IT}",
        )
    return record.command


def _read_record(record_id: str, subject: Subject) -> ProofRecord:
    objects = subject.repository.objects
    path = record_path(record_id)
    entry = objects.lookup(subject.tree, path) if record_id.isalnum() else None
    if entry is None or entry.mode == GITLINK_MODE:
        raise FalseReceiptError(
            "the proof says witnessed, but the commit holds no record of the run",
            f"{_RUN_IT} Commit the record that it writes under .soulkeep/proofs/.",
        )
    try:
        record = parse_record(record_id, decode(objects.content(entry, RECORD_BYTES)))
    except TooLargeError:
        record = None
    if record is None:
        raise FalseReceiptError(f"{path} is not the record that soulkeep wrote", _RUN_IT)
    return record


def _only_rewrites(record_id: str, record: ProofRecord, subject: Subject) -> bool:
    """An amend, or a squash by `git reset --soft`, of work whose proof was judged when new."""
    own = subject.repository
    for earlier in filter(None, map(own.resolve, ("HEAD", "ORIG_HEAD"))):
        if earlier in subject.parents:
            continue
        replaced = [earlier, *(f"^{parent}" for parent in subject.parents)]
        if find_commits(own, replaced, most=1, mentioning=record_id):
            deltas = diff_trees(own.objects, own.tree_of(earlier), subject.tree)
            paths = [delta.path for delta in deltas]
            if not _bearing_on(record.command, paths, own, subject.tree, is_workspace=True):
                return True
    return False


def _changed_since(record_id: str, record: ProofRecord, subject: Subject) -> list[str]:
    own = subject.repository
    ran_on = _read_manifest(record_id, record, own)
    repository = open_repository(own, record.repo)
    if repository is None or repository.top is None or ran_on is None:
        raise FalseReceiptError("the proof was not run in this working tree", _RUN_IT)
    tree = subject.tree if repository is own else repository.tree_of(repository.head())
    now = {
        delta.path: delta.new and delta.new.id
        for delta in diff_trees(repository.objects, ran_on["tree"], tree)
        if not any(entry and entry.mode == GITLINK_MODE for entry in (delta.old, delta.new))
    }
    then = ran_on["changed"]
    # An uncommitted file that it ran on may stay uncommitted, but not change. Its litter may.
    now |= working_blob_ids(repository, then.keys() - now.keys() - set(ran_on["created"]))
    changed = [path for path in sorted(now) if path not in then or then[path] != now[path]]
    return _bearing_on(record.command, changed, repository, tree, is_workspace=repository is own)


def _read_manifest(record_id: str, record: ProofRecord, own: Repository) -> dict[str, Any] | None:
    if first_link(own.folder, manifest_path(record_id)):
        return None
    try:
        data = read_if_present(os.path.join(own.folder, manifest_path(record_id)))
        ran_on = dict(json.loads(data or ""))
    except (ValueError, TypeError, RecursionError):
        return None
    is_whole = ran_on.keys() >= {"tree", "changed", "created"}
    return ran_on if is_whole and digest_of(ran_on) == record.tree_sha256 else None


def _bearing_on(
    command: str, paths: list[str], repository: Repository, tree: str | None, *, is_workspace: bool
) -> list[str]:
    """Writing the day's log between the proof and the commit does not undo the proof."""
    paths = [path for path in paths if not path.startswith(RECORDS_FOLDER)]
    if not paths:
        return []
    policy = PolicyStore(repository, on_disk=is_workspace).in_tree(tree)
    layout = Layout.of_tree(policy, repository.objects, tree)
    return [
        path
        for path, place in zip(paths, map(layout.place, paths), strict=True)
        if not place or place.role not in JOURNAL_ROLES or os.path.basename(path) in command
    ]
