"""Pages that can show a rewording with its changed words marked."""

from abc import abstractmethod
from itertools import groupby

from soulkeep.report.emphasis import without_bold
from soulkeep.report.page import MarkdownPage, Page, TextPage, escape_markdown, wrap
from soulkeep.text.safe import printable
from soulkeep.text.word_diff import ADDED, REMOVED, SAME, Piece, word_diff

_MARKERS = {SAME: "{}", REMOVED: "[-{}-]", ADDED: "{{+{}+}}"}
_TAGS = {SAME: "{}", REMOVED: "<del>{}</del>", ADDED: "<ins>{}</ins>"}
_TONES = {SAME: "", REMOVED: "bad", ADDED: "good"}
# Unchanged text that is kept on each side of a change.
_CONTEXT = 70
# With more, the old and the new wording are easier to read apart.
_MOST_MARKS_IN_ONE = 6


class MarkedPage(Page):
    def rewording(
        self, depth: int, label: str, before: str, after: str, tone: str = "", full: bool = True
    ) -> None:
        """Unless `full`, long unchanged stretches are shortened."""
        pieces = word_diff(*(printable(without_bold(text)) for text in (before, after)))
        if not full:
            pieces = [(kind, _shortened(text) if kind == SAME else text) for kind, text in pieces]
        if sum(kind != SAME for kind, _ in pieces) <= _MOST_MARKS_IN_ONE:
            self._marked(depth, label, pieces, tone)
            return
        self._marked(depth, label, [one for one in pieces if one[0] != ADDED], tone)
        self._marked(
            depth, "→".rjust(len(label)), [one for one in pieces if one[0] != REMOVED], tone
        )

    @abstractmethod
    def _marked(self, depth: int, label: str, pieces: list[Piece], tone: str) -> None: ...


def _shortened(text: str) -> str:
    if len(text) < 3 * _CONTEXT:
        return text
    head, tail = text[:_CONTEXT], text[-_CONTEXT:]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


class MarkedTextPage(MarkedPage, TextPage):
    def _marked(self, depth: int, label: str, pieces: list[Piece], tone: str) -> None:
        margin = "  " * depth + " " * (len(label) + 1)
        room = max(self._width - len(margin), 24)
        if self._paint(" ", "bad") == " ":
            lines = wrap("".join(_MARKERS[kind].format(text) for kind, text in pieces), room)
        else:
            lines = self._coloured(pieces, room)
        self._lines.append(f"{'  ' * depth}{self._paint(label, tone)} {lines[0]}")
        self._lines += [margin + line for line in lines[1:]]

    def _coloured(self, pieces: list[Piece], room: int) -> list[str]:
        following = [kind for kind, _ in pieces[1:]] + [SAME]
        spaced = (
            text + " " * ((kind, then) == (REMOVED, ADDED))
            for (kind, text), then in zip(pieces, following, strict=True)
        )
        # Wrapping only drops white space, so the other characters keep their order.
        kinds = (kind for kind, text in pieces for one in text if not one.isspace())
        kind = SAME

        def kind_of(character: str) -> str:
            nonlocal kind
            kind = kind if character.isspace() else next(kinds)
            return kind

        return [
            "".join(self._paint("".join(run), _TONES[one]) for one, run in groupby(line, kind_of))
            for line in wrap("".join(spaced), room)
        ]


class MarkedMarkdownPage(MarkedPage, MarkdownPage):
    def _marked(self, depth: int, label: str, pieces: list[Piece], tone: str) -> None:
        self.item(depth, label, "")
        self._lines[-1] += "".join(_TAGS[kind].format(escape_markdown(one)) for kind, one in pieces)
