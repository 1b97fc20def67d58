"""Adding an agent's text to Markdown without changing the structure around it."""

from collections.abc import Callable

from soulkeep.statements.outline import outline
from soulkeep.text.patterns import lazy

_OPENER = lazy(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)")

_HEADING = lazy(r"([ \t]*+)(#{1,6})(?:[ \t]++(.*))?$")

_UNDERLINE = lazy(r"[ \t]*+(?:=++|-++)$")

# Comments and these tags run on past blank lines until something closes them.
_RUNS_ON = lazy(r"(?i)^([ \t]*+)<(?=!|\?|script|pre\b|style|textarea)")

_IN_A_LIST = lazy(r"[-*+\s]\s")

_STAMP = lazy(r"(?i)^([ \t>*_-]*+Written[*_]*+):")


def lines_of(text: str) -> list[str]:
    """Split text wherever any reader would see a line end."""
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n").split("\n")


def _open_fence_after(line: str, fence: str) -> str:
    """The code fence that is open after `line`, given the one open before it."""
    if fence:
        bare = line.strip()
        return "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
    opener = _OPENER.match(line)
    return opener[1] if opener else ""


def _escaped_heading(line: str) -> str:
    if _HEADING.match(line) or _UNDERLINE.match(line):
        bare = line.lstrip()
        return f"{line[: len(line) - len(bare)]}\\{bare}"
    return line


def bold_heading(line: str) -> str:
    """Turn a heading into a bold line, so that it starts no section."""
    heading = _HEADING.match(line)
    return f"**{heading[3]}**" if heading and heading[3] else _escaped_heading(line)


def contained(text: str, heading: Callable[[str], str] = str, code_margin: str = "  ") -> list[str]:
    """Return the lines with fences closed and HTML escaped, so that nothing after them changes.

    Code keeps its text, and is only moved off the margin.
    """
    lines, fence = [], ""
    for line in lines_of(text):
        before, fence = fence, _open_fence_after(line, fence)
        if before or fence:
            lines.append(line and code_margin + line)
        else:
            lines.append(_STAMP.sub(r"\1\\:", _RUNS_ON.sub(r"\1\\<", heading(line))))
    return [*lines, code_margin + fence] if fence else lines


def list_item(lead: str, text: str) -> str:
    """Return `- lead text`, with further lines indented."""
    lines = contained(text, _escaped_heading, code_margin="")
    # A fence has to start its line, and what follows the lead needs no escape.
    first = "" if _OPENER.match(lines[0]) else lines_of(text)[0].lstrip()
    rest = [line and f"  {line}" for line in lines[bool(first) :]]
    return "\n".join([f"- {lead} {first}".rstrip(), *rest])


def appended(text: str, title: str, addition: str) -> str:
    """Return `text` as it is, with `addition` after it. A new file starts with `title`."""
    if not text.strip():
        return f"# {title}\n\n{addition}\n"
    text += "" if text.endswith("\n") else "\n"
    if any(map(_OPENER.match, addition.split("\n"))):
        # A fence that was left open would pair up with the new one.
        fence = ""
        for line in text.split("\n"):
            fence = _open_fence_after(line, fence)
        text += fence and fence + "\n"
    if text.rfind("<!--") > text.rfind("-->"):
        addition = addition.replace("-->", "--\\>")
    last = text[:-1].rpartition("\n")[2]
    continues_list = addition.startswith("- ") and _IN_A_LIST.match(last)
    gap = "" if continues_list or not last.strip() else "\n"
    return f"{text}{gap}{addition}\n"


def headings(text: str) -> list[tuple[int, int, str]]:
    """List the offset, level and title of each heading outside code."""
    # Spaces keep the offsets in a file whose line ends are mixed.
    passages = zip(*outline(text.replace("\r", " ")), strict=True)
    return [(offset, found.level, found.text) for found, offset in passages if found.level]
