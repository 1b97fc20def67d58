"""The merge of YAML or TOML front matter, by key. Values stay as they were written."""

from soulkeep.statements.merge.model import Conflict, pick
from soulkeep.statements.outline import front_matter_end
from soulkeep.text.patterns import lazy

_NAME = r"""(?:"[^"\n]*+"|'[^'\n]*+'|[\w$@-][\w ./-]{0,60}+)"""
_KEY = lazy(rf"({_NAME})(?::(?:\s|$)| ?=)")
# The judge reads these forms as text, so that they hide nothing. Their keys must stay unique too.
_LOOSE = lazy(
    rf"---[ \t]*+\n(?:#[^\n]*+\n)*+{_NAME}:[^\n]*+\n"
    rf"(?:(?:{_NAME}:|[ \t#]|- )[^\n]*+\n|\n)*?---[ \t]*+(?=\n|\Z)"
    r"|\+\+\+[ \t]*+\n(?:[^\n]*+\n)*?\+\+\+[ \t]*+(?=\n|\Z)"
)
_PLAIN_ELEMENT = lazy(r"- (?![^\n]*:(?:\s|$))[^\n]*+\n$")
_DEEPEST = 8

# The lines of each key or list element, by its name. Comments above the first have the name "".
_Fields = dict[str, str]


def split(text: str) -> tuple[str, str]:
    """The front matter with its last line end, and the rest."""
    plain = text.replace("\r", " ")
    end = front_matter_end(plain) or (loose.end() if (loose := _LOOSE.match(plain)) else 0)
    return (text[: end + 1], text[end + 1 :]) if end else ("", text)


def merge_front_matter(
    base: str, ours: str, theirs: str, keeps_both: bool
) -> tuple[str, list[Conflict]]:
    """Merge by key. Ours wins a conflict; with `keeps_both`, theirs follows as a comment."""
    if base in (ours, theirs) or ours == theirs:
        return pick(base, ours, theirs), []
    conflicts: list[Conflict] = []
    bodies = ("".join(_lines(text)[1:-1]) for text in (base, ours, theirs))
    body = _Merge(keeps_both, conflicts).value((), *bodies)
    first, *_, last = _lines(ours or theirs)
    return body and first + body + last, conflicts


class _Merge:
    def __init__(self, keeps_both: bool, conflicts: list[Conflict]) -> None:
        self._keeps_both, self._conflicts = keeps_both, conflicts

    def value(self, path: tuple[str, ...], base: str, ours: str, theirs: str) -> str:
        if base in (ours, theirs) or ours == theirs:
            return pick(base, ours, theirs)
        if len(path) < _DEEPEST and (merged := self._nested(path, base, ours, theirs)) is not None:
            return merged
        where = ".".join(path) or "front matter"
        self._conflicts.append(Conflict(where, ours.strip(), theirs.strip(), self._keeps_both))
        if not self._keeps_both:
            return ours
        return ours + "".join(f"# {line}" for line in _lines(theirs)) if ours else theirs

    def _nested(self, path: tuple[str, ...], *texts: str) -> str | None:
        """None unless the versions are all mappings, or all lists of plain values."""
        head = ""
        if path:
            heads = {_lines(text)[0] for text in texts if text}
            head = heads.pop()
            if heads or not (all(texts[1:]) and head.strip() == f"{path[-1]}:"):
                return None
        shapes, sides = set(), []
        for text in texts:
            if (found := _fields(text[len(head) :])) is None:
                return None
            shapes |= found[0]
            sides.append(found[1])
        if len(shapes) > 1:
            return None
        if any(is_list for _, is_list in shapes):
            # Where each side set an element anew, the list may be a pair, and must not grow.
            if all(sides[0].keys() - side and side.keys() - sides[0] for side in sides[1:]):
                return None
        elif path and not texts[0]:
            # Two new records under one key.
            return None
        return head + "".join(
            self.value((*path, name), *(side.get(name, "") for side in sides))
            for name in sides[1] | sides[2]
        )


def _fields(text: str) -> tuple[set[tuple[int, bool]], _Fields] | None:
    """The indents and kinds that occur at the top of `text`, and its fields."""
    shapes = set()
    fields: dict[str, list[str]] = {}
    name, margin, is_list = "", None, False
    for line in _lines(text):
        body = line.lstrip(" ")
        indent = len(line) - len(body)
        if body.strip() and body[0] != "#":
            if margin is None:
                margin, is_list = indent, body.startswith("- ")
                shapes.add((margin, is_list))
            if is_list:
                if indent != margin or not _PLAIN_ELEMENT.match(body) or body.strip() in fields:
                    return None
                name = body.strip()
            elif indent <= margin and not body.startswith("- "):
                key = _KEY.match(body)
                if not key or indent < margin or (name := key[1].strip("\"' ")) in fields:
                    return None
        fields.setdefault(name, []).append(line)
    return shapes, {name: "".join(lines) for name, lines in fields.items()}


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
