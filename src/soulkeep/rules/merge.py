"""What a merge should have produced, so that it is judged only on how it differs from that."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial

from soulkeep.git.diff import Delta, diff_trees, find_renames, merge_texts
from soulkeep.git.objects import Entry
from soulkeep.git.repository import Repository
from soulkeep.rules.edit import MadeTwice
from soulkeep.statements.blocks import ITEM, SENTENCE
from soulkeep.text.scanning import ascii_words
from soulkeep.workspace.roles import MEMORY, STATE
from soulkeep.workspace.version import NOTHING, Version, VersionStore

# By path: the version that the merge should have given, and what was committed instead.
Departures = dict[str, tuple[Version, Entry | None]]
# A file as it is stored, or as a merge of texts would leave it.
_File = Entry | Version | None
_SHORTEST_WORD = 4


def departures(
    repository: Repository,
    versions: VersionStore,
    parents: Sequence[str],
    tree: str | None,
    deltas: Sequence[Delta],
    matters: Callable[[str], bool],
    role_of: Callable[[str], str | None],
) -> Departures:
    """Compare a merge with what its sides give, where `matters`. `deltas` lead to `tree`."""
    ours, *others = parents

    def given(bases: Sequence[Sequence[str]]) -> Departures:
        own = [delta for delta in deltas if matters(delta.path)]
        merge = _Merge(repository, versions, ours, tree, own, role_of)
        for side, its_bases in zip(others, bases, strict=True):
            merge.take_in(side, its_bases, matters)
        return merge.departures()

    if len(others) > 1:
        # As in git's octopus, each side meets all of those before it.
        return given(
            [repository.merge_bases(other, *parents[:at]) for at, other in enumerate(others, 1)]
        )
    first_base = repository.objects.merge_base(ours, others[0])
    found = given([[first_base] if first_base else []])
    if not found or len(bases := repository.merge_bases(ours, others[0])) < 2:
        return found
    # A criss-cross. git merges the bases first; other tools and strategies pick one of them.
    found = given([bases])
    for base in bases:
        paths = given([[base]])
        found = {path: found[path] for path in found if path in paths}
    return found


class _Merge:
    """The first parent's files as each side is merged in, beside those that were committed."""

    def __init__(
        self,
        repository: Repository,
        versions: VersionStore,
        first_parent: str,
        tree: str | None,
        deltas: Sequence[Delta],
        role_of: Callable[[str], str | None],
    ) -> None:
        self._role_of = role_of
        self._repository = repository
        self._versions = versions
        self._first_parent = first_parent
        self._tree = tree
        self._actual = {delta.path: delta.new for delta in deltas}
        self._expected: dict[str, _File] = {delta.path: delta.old for delta in deltas}
        self._renames = cache(partial(find_renames, repository))

    def departures(self) -> Departures:
        return {
            path: (self._version(wanted), self._actual[path])
            for path, wanted in self._expected.items()
            if wanted != self._actual[path]
        }

    def take_in(self, side: str, bases: Sequence[str], matters: Callable[[str], bool]) -> None:
        incoming = {
            path: pair for path, pair in self._incoming(side, bases).items() if matters(path)
        }
        # Deletions first, so that a renamed file is met under its old name.
        for path in sorted(incoming, key=lambda path: incoming[path][1] is not None):
            if path not in incoming:
                continue
            original, theirs = incoming[path]
            ours = self._so_far(path)
            # An edit that meets a deletion follows the file, if the deletion was a rename.
            if original and theirs and ours is None:
                path = self._renames(bases[0], self._first_parent).get(path, path)
            elif original and theirs is None and ours not in (original, None):
                target = self._renames(bases[0], side).get(path)
                if target in incoming and self._so_far(target) is None:
                    self._expected[path], self._expected[target] = None, ours
                    path, theirs = target, incoming.pop(target)[1]
            ours = self._so_far(path)
            self._expected[path] = self._combined(path, original, ours, theirs, self._actual[path])

    def _incoming(self, side: str, bases: Sequence[str]) -> dict[str, tuple[_File, Entry | None]]:
        """The files that `side` changed, before and after. Several bases are merged into one."""
        objects, tree_of = self._repository.objects, self._repository.tree_of
        changed = diff_trees(objects, tree_of(bases[0]) if bases else None, tree_of(side))
        incoming: dict[str, tuple[_File, Entry | None]] = {
            path: (old, new) for path, old, new in changed
        }
        for base in bases[1:]:
            root = tree_of(objects.merge_base(bases[0], base))
            for path, old, new in diff_trees(objects, root, tree_of(base)):
                theirs = objects.lookup(tree_of(side), path)
                original = incoming[path][0] if path in incoming else theirs
                incoming[path] = self._combined(path, old, original, new), theirs
        return incoming

    def _so_far(self, path: str) -> _File:
        if path not in self._actual:
            entry = self._repository.objects.lookup(self._tree, path)
            self._expected[path] = self._actual[path] = entry
        return self._expected[path]

    def _combined(
        self, path: str, original: _File, ours: _File, theirs: _File, actual: _File = None
    ) -> _File:
        if ours in (original, theirs):
            return theirs
        if theirs == original:
            return ours
        versions = map(self._version, (original, ours, theirs, actual))
        return _merged(self._repository, path, self._role_of, *versions)

    def _version(self, file: _File) -> Version:
        return file if isinstance(file, Version) else self._versions.get(file)


def _merged(
    repository: Repository,
    path: str,
    role_of: Callable[[str], str | None],
    base: Version,
    ours: Version,
    theirs: Version,
    actual: Version,
) -> Version:
    """A merge by statement, as the driver and sync make, is as good as git's merge by line."""

    def read() -> bytes:
        role, sides = role_of(path), (base.text, ours.text, theirs.text)
        if _only_interleaves(*sides, actual.text) or _is_merged_by_statement(
            role, path, *sides, actual.text
        ):
            return actual.text.encode()
        texts = [text.removesuffix("\n") + "\n" for text in sides]
        original, our_lines, their_lines = (set(text.split("\n")) for text in texts)
        # Keeping both sides of a conflict brings back lines that one side deleted.
        deleted = original - (our_lines & their_lines) - {""}
        lines = merge_texts(repository, *texts).split("\n")
        by_line = "\n".join(line for line in lines if line not in deleted)
        is_final = role == STATE or by_line == actual.text
        return (by_line if is_final else _by_statement(by_line, *texts, actual.text)).encode()

    merged = MadeTwice(read) if base is NOTHING or isinstance(ours, MadeTwice) else Version(read)
    merged.merged_from = [
        version for side in (ours, theirs) if side is not NOTHING for version in side.sources
    ]
    return merged


def _is_merged_by_statement(
    role: str | None, path: str, base: str, ours: str, theirs: str, actual: str
) -> bool:
    words = actual.split()
    if role == STATE or not words or not has_the_words_due(base, ours, theirs, actual):
        return False
    from soulkeep.statements.merge.markdown import merge_markdown
    from soulkeep.workspace.merge import merge_mode

    for mode in dict.fromkeys(merge_mode(kind, path) for kind in (MEMORY, role or MEMORY)):
        text, conflicts = merge_markdown(mode, base, ours, theirs)
        if text.split() == words and all(conflict.both_kept for conflict in conflicts):
            return True
    return False


def has_the_words_due(*texts: str) -> bool:
    """A quick test of a merge that keeps both sides: it drops no new word, and invents none."""
    base, ours, theirs, actual = (set(ascii_words(text)) for text in texts)
    written = ours | theirs
    # Either side's markup may win, as in `[x]` or `<br>`.
    return all(
        len(word) < _SHORTEST_WORD for word in (written - base - actual) | (actual - written)
    )


def _by_statement(merged: str, *versions: str) -> str:
    """A merge by line, less its flaws that the actual merge avoided, whichever tool made that.

    A line that one side edited brings back the sentences in it that the other deleted, and a
    paragraph can lose the blank line above it.
    """
    from soulkeep.statements.merge.pieces import MergeSide

    pages = [MergeSide(text) for text in versions]
    base, ours, theirs, actual = ({piece.key for piece in page.pieces} for page in pages)
    deleted = base - (ours & theirs) - actual
    apart = {piece.key for piece in pages[-1].pieces if piece.lead.count("\n") > 1}
    kept, done = [], 0
    for piece in MergeSide(merged, *pages).pieces:
        if piece.key in deleted and piece.kind in (SENTENCE, ITEM):
            kept.append(merged[done : piece.start])
            done = piece.start + len(piece.text)
            done += merged.startswith(" ", done)
        elif piece.key in apart and piece.block.is_attached and piece.lead.endswith("\n"):
            kept += merged[done : piece.start], "\n", piece.prefix
            done = piece.start
    return "".join(kept) + merged[done:]


def _only_interleaves(*texts: str) -> bool:
    """The common case, told quickly: the result has just the lines due, in each side's order."""
    base, ours, theirs, actual = (list(filter(None, text.split("\n"))) for text in texts)
    if Counter(actual + base) != Counter(ours + theirs):
        return False
    present = set(actual)
    # `in` uses up the iterator, so each line has to come after the one before.
    sides = ((side, iter(actual)) for side in (ours, theirs))
    return all(line in rest for side, rest in sides for line in side if line in present)
