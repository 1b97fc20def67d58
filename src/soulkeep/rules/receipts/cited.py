"""The commit that a receipt cites, and the paths that it names."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree
from soulkeep.git.diff import diff_trees
from soulkeep.git.history import shallow_commits
from soulkeep.git.objects import TREE_MODE, Commit, Entry, UnreadableObjectError
from soulkeep.git.refs import exact_ref
from soulkeep.git.repository import Repository
from soulkeep.rules.message import Receipt
from soulkeep.rules.receipts.model import (
    RECORDS_FOLDER,
    THIS_COMMIT,
    FalseReceiptError,
    Subject,
    UnverifiableError,
)
from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import composed, respelled_on_disk

_SHORTEST_HASH, _LONGEST_HASH = 7, 64
# Far past any real name, and short enough for a command line.
_LONGEST_BRANCH = 1000
_HERE = ("", ".", "./", "this")
_COPY_THE_HASH = (
    "Copy the hash from `git log`, or write `Receipt-Commit: this`. For work in another "
    "repository, add `Receipt-Repo: PATH`."
)

_URL = lazy(r"\b[a-z]{2,8}://\S+")
# A word that a bracket follows is a call, as in `response.json()`.
_QUOTED_OR_WORD = lazy(
    r"`([^`]++)`|\"([^\"]++)\"|([^\s`\"(),;:<>\[\]=+&|，。、；：（）「」]++(?:\(\))?)"
)
_PLAIN_PATH = lazy(r"[A-Za-z0-9_./-]+")
# Chinese and Japanese set a name in the text without spaces.
_SPACED_SCRIPT_RUN = lazy(r"[!-~\u00c0-\u052f]+")
_DOTTED = lazy(r"(?s).*\.[a-z]+")
_EXTENSIONS = frozenset(
    """
    c cc cfg conf cpp cs css csv go h html ini ipynb java jpg js json jsonl jsx kt lock log lua md
    mjs pdf php png ps1 py rb rs sh sql svg swift tf toml ts tsv tsx txt vue xml yaml yml
    """.split()
)
# Libraries, sites and calls that are spelled like files.
_NAMES = frozenset(
    """
    alpine.js angular.js backbone.js bun.sh chart.js console.log d3.js day.js discord.js
    docs.rs ember.js ethers.js express.js highlight.js llama.cpp math.log moment.js nest.js next.js
    node.js nuxt.js p5.js pdf.js react.js three.js transformers.js vue.js web3.js whisper.cpp
    """.split()
)
_LONGEST_LINE, _LONGEST_PATH = 8000, 120


class CitedCommit(NamedTuple):
    """The commit that a receipt cites, and the paths that it changes."""

    name: str
    repository: Repository
    tree: str | None
    touched: Sequence[str]
    # What a sibling's paths may begin with, as seen from here: "relay/".
    prefix: str


def open_repository(own: Repository, path: str) -> Repository | None:
    """The repository at `path`, which is taken from the top of `own`."""
    if path in _HERE:
        return own
    # A linked worktree can be anywhere, while the siblings stay beside the main one.
    is_linked = own.git_dir != own.common_dir
    for start in [own.folder, *[os.path.dirname(own.common_dir)] * is_linked]:
        try:
            location = respelled_on_disk(os.path.join(start, os.path.expanduser(path)))
            found = Repository(location, foreign=True)
        except (SoulkeepError, ValueError):
            continue
        if found.git_dir == own.git_dir:
            return own
        if not _could_be_committed(found, own):
            return found
    return None


def _could_be_committed(found: Repository, own: Repository) -> bool:
    """git's config can name programs to run, so it must not be one that a commit brought."""
    # A linked worktree's receipts are also taken from the main one.
    main = os.path.dirname(own.common_dir) if own.common_dir.endswith(os.sep + ".git") else None
    return any(is_in_work_tree(found.common_dir, top) for top in (own.top, main) if top)


def names_a_sibling(receipt: Receipt) -> bool:
    """Return whether the receipt cites work in another repository."""
    return receipt.repo not in _HERE


def cited_work(receipt: Receipt, subject: Subject, is_new: bool) -> CitedCommit:
    """Find the commit that a receipt cites. Raises FalseReceiptError."""
    own = subject.repository
    cited = _cited_hash(receipt.commit)
    if names_a_sibling(receipt) and not subject.siblings:
        raise UnverifiableError(f"the work is in another repository, {receipt.repo}", "")
    repository = open_repository(own, receipt.repo)
    if repository is None:
        raise UnverifiableError(
            f"there is no repository at {receipt.repo}",
            "Give Receipt-Repo as a path from the top of this repository.",
        )
    if cited == THIS_COMMIT:
        if repository is not own:
            raise FalseReceiptError("`this` cannot be in another repository", _COPY_THE_HASH)
        named = _branch_name(receipt)
        if is_new and named and (branch := own.branch()) not in (None, named):
            raise FalseReceiptError(
                f"this commit is on {branch}, not on {receipt.branch}", "Correct Receipt-Branch."
            )
        name, tree, deltas = "this commit", subject.tree, subject.deltas
    else:
        commit = repository.objects.commit(_find(cited, receipt, repository, subject, is_new))
        name, tree = f"commit {cited[:12]}", commit.tree
        deltas = diff_trees(repository.objects, _parent_tree(repository, commit), tree)
    touched = [delta.path for delta in deltas if not delta.path.startswith(RECORDS_FOLDER)]
    if not touched:
        hint = "Cite the commit that holds the work (`soulkeep done` takes it as --commit HASH)."
        raise FalseReceiptError(f"{name} changes nothing", hint)
    prefix = "" if repository is own else receipt.repo.rstrip("/").rpartition("/")[2] + "/"
    return CitedCommit(name, repository, tree, touched, prefix)


def _cited_hash(line: str) -> str:
    """The first word. A subject may follow it, as in `git log --oneline`."""
    cited, *rest = (word.rstrip(",.") for word in line.lower().split())
    if cited != THIS_COMMIT and not _is_hash(cited):
        problem = f"`{line.split()[0]}` is not a commit hash of {_SHORTEST_HASH} or more digits"
        raise FalseReceiptError(problem, _COPY_THE_HASH)
    # A subject can open with a date such as 20260302, or with a word such as "defaced".
    is_subject = len(rest) > 1 and (rest[0].isdigit() or rest[0].isalpha())
    if rest and _is_hash(rest[0]) and not is_subject:
        raise FalseReceiptError("it cites several commits", "Give each a receipt of its own.")
    return cited


def _is_hash(word: str) -> bool:
    return _SHORTEST_HASH <= len(word) <= _LONGEST_HASH and not word.strip("0123456789abcdef")


def _parent_tree(repository: Repository, commit: Commit) -> str | None:
    try:
        return repository.tree_of(commit.parents[0] if commit.parents else None)
    except UnreadableObjectError:
        # Where a shallow clone ends, any file of the commit may be one that it changed.
        if commit.id in shallow_commits(repository):
            return None
        raise


def _find(
    cited: str, receipt: Receipt, repository: Repository, subject: Subject, is_new: bool
) -> str:
    # Newer git ignores digits past the length of an id.
    candidates = [
        commit for commit in repository.commits_starting_with(cited) if commit.startswith(cited)
    ]
    branch, tips = _tips(receipt, repository, subject, is_new)
    reachable = [
        candidate
        for candidate in candidates
        if any(repository.is_ancestor(candidate, at) for at in tips)
    ]
    if len(reachable) == 1:
        return reachable[0]
    if reachable:
        raise UnverifiableError(f"{cited} fits several commits", "Give more of its digits.")
    if not is_new:
        # Worded alike whether or not this clone still holds the object.
        raise UnverifiableError(f"commit {cited} is not in the history of {branch}", "")
    if not candidates:
        place = "this repository" if repository is subject.repository else receipt.repo
        raise UnverifiableError(f"commit {cited} does not exist in {place}", _COPY_THE_HASH)
    raise UnverifiableError(
        f"commit {cited} is not on {branch}",
        f"Name its branch with Receipt-Branch; `git branch --contains {cited}` lists them.",
    )


def _tips(
    receipt: Receipt, repository: Repository, subject: Subject, is_new: bool
) -> tuple[str, Sequence[str]]:
    """Where the cited commit must be reachable from."""
    named = _branch_name(receipt)
    if repository is subject.repository:
        # Branches move, so a past score rests on the commit's own ancestry alone.
        if not named or not subject.siblings or named == repository.branch():
            return "this branch", subject.parents
        if not is_new:
            return "this branch", [*subject.parents, *_branch_tips(repository, named)]
    if not named:
        return "its current branch", list(filter(None, [repository.head()]))
    if tips := _branch_tips(repository, named):
        return named, tips
    raise UnverifiableError(f"there is no branch {named}", "Correct Receipt-Branch.")


def _branch_name(receipt: Receipt) -> str:
    return "" if receipt.branch == "HEAD" else receipt.branch.removeprefix("refs/heads/")


def _branch_tips(repository: Repository, name: str) -> list[str]:
    if len(name) > _LONGEST_BRANCH or not name.isprintable():
        return []
    refs = f"refs/heads/{name}", f"refs/remotes/{name}"
    return [tip for ref in refs if (tip := exact_ref(repository, ref))]


def untouched_path(change: str, work: CitedCommit) -> str | None:
    """The first path that the line names and the commit leaves alone."""
    change = _URL.sub(" ", composed(change[:_LONGEST_LINE]))
    for path in map(composed, work.touched):
        # A name with spaces, brackets or Chinese in it does not come out as one word.
        if not _PLAIN_PATH.fullmatch(path):
            for ending in _endings(path):
                if not _PLAIN_PATH.fullmatch(ending):
                    change = change.replace(ending, " ")
    touched = "".join(f"/{composed(path)}/\n" for path in work.touched).lower()
    prefix = composed(work.prefix)
    for word in dict.fromkeys(_words(change, work)):
        spellings = [word, word.partition(prefix)[2] or word] if prefix else [word]
        is_touched = any(f"/{spelling.strip('/').lower()}/" in touched for spelling in spellings)
        if not is_touched and _is_path(word, work):
            return word
    return None


def named_among(change: str, paths: Sequence[str], staged: Iterable[str]) -> list[str]:
    """Those of `paths` that the line names: in full, or by an ending that fits nothing better."""
    change = composed(change)

    def is_named(name: str) -> bool:
        name = composed(name)
        alone = rf"(?<![A-Za-z0-9_./-])(?:\./)?{re.escape(name)}(?!\.?[A-Za-z0-9_/-])"
        return name in change and not _is_plain_word(name) and bool(re.search(alone, change))

    whole = {path for path in paths if is_named(path)}
    taken = whole.union(*map(_endings, staged))
    return [
        path
        for path in paths
        if path in whole
        or any(ending not in taken and is_named(ending) for ending in _endings(path))
    ]


def _entry(work: CitedCommit, path: str) -> Entry | None:
    objects = work.repository.objects
    return objects.lookup(work.tree, objects.respelled(work.tree, path))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _words(change: str, work: CitedCommit) -> Iterator[str]:
    for groups in _QUOTED_OR_WORD.findall(change):
        word = "".join(groups)
        if _entry(work, word):
            yield word
            continue
        if not word.isascii() and (dotted := _DOTTED.match(word)):
            name = dotted[0][-_LONGEST_PATH:]
            tails = (name[start:] for start in range(len(name)) if not name[start].isascii())
            yield from (tail for tail in tails if _entry(work, tail))
        if word != groups[2]:
            yield from _words(word, work)
            continue
        for part in _SPACED_SCRIPT_RUN.findall(word.replace("\\", "/")):
            part = part.rstrip(".!?").strip("'").removesuffix("'s")
            yield (part.strip("*") if part.endswith("*") else part).removeprefix("./")


def _is_plain_word(word: str) -> bool:
    """Such as "memory" or "deploy", ordinary even where a folder or script has the name."""
    return word.isascii() and word.isalpha() and word.islower()


def _is_path(word: str, work: CitedCommit) -> bool:
    if (
        not word.strip(".")
        or word.startswith(("/", "~", "../"))
        or not set(word).isdisjoint("*?{}$")
    ):
        return False
    if entry := _entry(work, word):
        return "/" in word or (entry.mode != TREE_MODE and not _is_plain_word(word))
    folder, _, name = word.rpartition("/")
    stem, _, extension = name.rpartition(".")
    if not stem:
        return False
    if folder and _entry(work, folder):
        return _is_plain_word(extension)
    is_product = name.lower() in _NAMES or (not folder and extension == "js" and stem[0].isupper())
    is_address = "." in folder.partition("/")[0].lstrip(".")
    return extension in _EXTENSIONS and not is_product and not is_address
