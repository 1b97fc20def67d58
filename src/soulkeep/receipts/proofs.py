"""The three grades of proof, and what makes each one hold."""

import os
import posixpath

from soulkeep.files import is_inside
from soulkeep.git.objects import GITLINK_MODE, SYMLINK_MODE, TREE_MODE
from soulkeep.limits import TooLargeError
from soulkeep.receipts.cited import Work
from soulkeep.receipts.message import without_placeholders
from soulkeep.receipts.receipt import FalseReceiptError, Subject, UnverifiableError
from soulkeep.receipts.vagueness import is_vague
from soulkeep.text.codec import decode
from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.policy import ASSERTED, CHECKED, WITNESSED

_FILE_PROOF = lazy(r"(?i)file:?\s+(.+)")
_QUOTED = lazy(r"""([`"'])(.+?)\1(?!\w)""")
_HAS_EXTENSION = lazy(r"\.[A-Za-z][A-Za-z0-9]*$")
_SENTENCE_WORDS = frozenset("as at from has in into is on to was".split())
_BLANK_BYTES = 4096


def grade_of(proof: str) -> str:
    if proof.partition(" ")[0].rstrip(":").lower() == WITNESSED:
        return WITNESSED
    return CHECKED if _file_path(proof) else ASSERTED


def file_proof(path: str) -> str:
    plain = f"file {path}"
    return plain if _file_path(plain) == path else f"file `{path}`"


def check_proof(proof: str, subject: Subject, work: Work | None, is_new: bool) -> str:
    """What to show as the proof. Raises FalseReceiptError."""
    grade = grade_of(proof)
    if grade == WITNESSED:
        from soulkeep.receipts.witness import check_witnessed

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


def _check_file(written: str, subject: Subject, work: Work) -> None:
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
