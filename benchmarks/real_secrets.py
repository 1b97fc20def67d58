"""What two scanners flag in real notes, described without ever showing a value."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from corpus import Clone
from secret_scanners import Found
from soulkeep.git.diff import Delta
from soulkeep.git.objects import Entry
from soulkeep.rules.loss import text_of
from soulkeep.text.scanning import Span
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.roles import STATE

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_RUN = re.compile(r"[^\W_]+")
# A word that this many clones use is nobody's password.
_CLONES_SHARING_A_WORD = 4
_CONTEXT = 60


class Note(NamedTuple):
    clone: str
    blob: str
    text: str


class Flag(NamedTuple):
    """The first place of one distinct value in a clone."""

    note: Note
    span: Span
    scanners: set[str]

    @property
    def id(self) -> str:
        """Made from the place and not from the value, which a digest could give away."""
        line = self.note.text.count("\n", 0, self.span[1])
        column = self.span[1] - self.note.text.rfind("\n", 0, self.span[1])
        return hashlib.sha256(f"{self.note.blob}:{line}:{column}".encode()).hexdigest()[:12]


def read_notes(clones: list[Clone]) -> dict[str, Note]:
    """The distinct Markdown and state files at each tip, under names that are safe to write."""
    notes = {}
    for clone in clones:
        objects = clone.repository.objects
        layout = Layout.of_tree(Policy({}), objects, clone.repository.tree_of(clone.head))
        for row in clone.repository.paths("ls-tree", "-rz", "--full-tree", clone.head):
            details, _, path = row.partition("\t")
            mode, _, blob = details.split()
            is_state = path.endswith(".json") and (at := layout.place(path)) and at.role == STATE
            if is_state or path.endswith(".md"):
                text = text_of(objects, Delta(path, None, Entry(mode, blob)))
                notes[f"{blob}.{'json' if is_state else 'md'}"] = Note(clone.name, blob, text)
    return dict(sorted(notes.items()))


def flags_in(notes: dict[str, Note], findings: dict[str, Found]) -> list[Flag]:
    """Overlapping spans are one flag, named by the first scanner in `findings`."""
    flags: dict[tuple[str, str], Flag] = {}
    for name, note in notes.items():
        here: list[tuple[int, int, Flag]] = []
        for scanner, found in findings.items():
            for kind, start, end in found[name]:
                overlapping = [flag for first, last, flag in here if first < end and start < last]
                if not overlapping:
                    new = Flag(note, (kind, start, end), set())
                    overlapping = [flags.setdefault((note.clone, note.text[start:end]), new)]
                    here.append((start, end, overlapping[0]))
                for flag in overlapping:
                    flag.scanners.add(scanner)
    return list(flags.values())


def described(flags: list[Flag], notes: dict[str, Note]) -> Iterator[str]:
    """Each flag as its shape, amid its line with all but the commonest words as shapes too."""
    words = {(note.clone, word.lower()) for note in notes.values() for word in _words(note.text)}
    users = Counter(word for _, word in words)
    values = sorted(
        {flag.note.text[slice(*flag.span[1:])] for flag in flags}, key=len, reverse=True
    )

    def veiled(run: re.Match[str]) -> str:
        parts = _WORD.findall(run[0])
        is_common = "".join(parts) == run[0] and all(
            users[part.lower()] >= _CLONES_SHARING_A_WORD and (len(part) > 2 or len(parts) == 1)
            for part in parts
        )
        return run[0] if is_common else _shape(run)

    def context(text: str) -> str:
        # Another value on the line may be made of common words.
        for value in values:
            text = text.replace(value, "«»")
        return _RUN.sub(veiled, text)

    for flag in flags:
        kind, start, end = flag.span
        text = flag.note.text
        before = context(text[:start].rpartition("\n")[2])[-_CONTEXT:]
        after = context(text[end:].partition("\n")[0])[: _CONTEXT // 2]
        value = _RUN.sub(_shape, text[start:end])[:_CONTEXT]
        yield f"{kind}: {before}«{value}»{after}"


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _shape(run: re.Match[str]) -> str:
    """`<a9:32>` is 32 lower-case letters and digits; `h` is hex, `w` not ASCII, `x` filler."""
    if not run[0].isascii():
        classes = "w"
    elif set(run[0].lower()) == {"x"}:
        classes = "x"
    elif re.fullmatch(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{8,}", run[0]):
        classes = "h"
    else:
        tests = (("A", str.isupper), ("a", str.islower), ("9", str.isdigit))
        classes = "".join(name for name, test in tests if any(map(test, run[0])))
    return f"<{classes}:{len(run[0])}>"
