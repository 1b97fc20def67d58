"""Rules that run a detector over a file and object only to what the change brought in."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import DetectedText
from soulkeep.rules.model import MOST_QUOTES, Problem, shortlist
from soulkeep.text.fold import digest
from soulkeep.text.lines import line_number
from soulkeep.text.safe import excerpt
from soulkeep.text.scanning import TextMatch
from soulkeep.text.secrets import masked_lines
from soulkeep.workspace.version import Version

_CONTEXT = 60
# Of one line, which can be megabytes long, for a quotation of 200 characters.
_MOST_READ = 10_000

# A hit, with the digest by which it is recognised in another version.
_Marked = tuple[str, TextMatch]


class Detection:
    """Makes a rule's check, and its test for a repair, from a detector of bad text."""

    def __init__(
        self,
        find: Callable[[str], list[TextMatch]],
        hint: str,
        roles: Sequence[str] = (),
        suspect: Callable[[Edit], bool] | None = None,
        essence: Callable[[str], str] = lambda text: " ".join(text.split()),
    ) -> None:
        """`suspect` is a quick look that spares most files; by default, at the added lines.

        Two hits with the same `essence` are the same damage.
        """
        self._essence = essence
        self._find = find
        self._hint = hint
        self._roles = roles
        self._suspect = suspect or self._in_added_lines
        # One edit is tried against each open finding of its file.
        self._present = lru_cache(maxsize=1)(lambda version: set(self._marks(version)))

    def check(self, change: Change) -> Iterator[Problem]:
        moved: Counter[str] | None = None
        for edit in change.edits_with(*self._roles) if self._roles else change.edits:
            if edit.deleted or not edit.added_text or not self._suspect(edit):
                continue
            # The whole file, because the lines around can excuse a hit.
            hits = edit.new.derived(self._marked_hits)
            hits = hits and _beyond(hits, self._marks(*edit.old.sources))
            if hits and len(change.edits) > 1:
                moved = self._taken_out(change) if moved is None else moved
                hits = _beyond(hits, moved)
            if hits:
                yield self._problem(edit, hits)

    def repaired_by(self, evidence: DetectedText, edit: Edit, change: Change) -> bool:
        return bool(edit.removed_text) and self._present(edit.new).isdisjoint(evidence.marks)

    def _in_added_lines(self, edit: Edit) -> bool:
        is_whole = edit.added_text == edit.new.text
        return is_whole or bool(self._find(edit.added_text))

    def _marked_hits(self, text: str) -> list[_Marked]:
        return [(digest(self._essence(text[hit.start : hit.end])), hit) for hit in self._find(text)]

    def _marks(self, *versions: Version) -> Counter[str]:
        return Counter(
            mark for version in versions for mark, _ in version.derived(self._marked_hits)
        )

    def _taken_out(self, change: Change) -> Counter[str]:
        """Damage that only moves between files was already there."""
        taken: Counter[str] = Counter()
        for edit in change.edits:
            if edit.removed_text and (known := self._marks(*edit.old.sources)):
                taken += known - self._marks(edit.new)
        return taken

    def _problem(self, edit: Edit, marked: list[_Marked]) -> Problem:
        text, hits = edit.new.text, [hit for _, hit in marked]
        lines = {line_number(text, hit.start): hit for hit in reversed(hits[: MOST_QUOTES * 10])}
        shown = sorted(lines.items())[:MOST_QUOTES]
        masked = masked_lines(text, [hit.start for _, hit in shown])
        quotes = (
            f"{number}: {_around(line, text, hit)}"
            for (number, hit), line in zip(shown, masked, strict=True)
        )
        evidence = DetectedText(tuple(sorted({mark for mark, _ in marked[:200]})))
        message = f"adds {excerpt(hits[0].what)}"
        return Problem(
            edit.path, min(lines), message, self._hint, shortlist(quotes, len(lines)), evidence
        )


def _beyond(hits: list[_Marked], known: Counter[str]) -> list[_Marked]:
    """The hits that `known` does not account for, which it uses up."""
    new = []
    for mark, hit in hits:
        if known[mark]:
            known[mark] -= 1
        else:
            new.append((mark, hit))
    return new


def _around(masked_line: str, text: str, hit: TextMatch) -> str:
    """The part of a long line that holds the hit."""
    opening = text[hit.start : min(hit.end, hit.start + 20)].partition("\n")[0]
    start = max(masked_line.find(opening) - _CONTEXT, 0)
    return "…" * (start > 0) + excerpt(masked_line[start : start + _MOST_READ])
