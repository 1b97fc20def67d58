"""The links in a Markdown file, and how each must read once files have moved."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from soulkeep.session.home import Home
from soulkeep.text.patterns import lazy
from soulkeep.text.quoting import blank_code_spans, closed_fences
from soulkeep.workspace.layout import ROOT

_BRACKETED = r"[^<>\n#?]{1,500}+"
_BARE = r"(?:[^\s()<>#?]|\([^\s()]{0,100}+\)){1,500}+"
_CLOSING = r"(?=[^<>\n]{0,500}+>"
_FRAGMENT = r"(?=(?:[#?][^\s()]{0,500}+)?+"
_TITLE = r"""(?:[ \t]++(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|\([^()\n]{0,500}+\)))?+[ \t\r]*+"""
_LABEL = r"^ {0,3}\[(?!\^)[^\]\n]{1,200}+\]:[ \t]*+"
# Each must be whole, since prose such as `[Sam]: projects are late` begins the same way.
_FORMS = (
    rf"\]\([ \t]*+<(?P<inline_bracketed>{_BRACKETED}){_CLOSING}{_TITLE}\))",
    rf"\]\([ \t]*+(?P<inline>{_BARE}){_FRAGMENT}{_TITLE}\))",
    rf"{_LABEL}<(?P<definition_bracketed>{_BRACKETED}){_CLOSING}{_TITLE}$)",
    # One word after a label is prose too, unless it has a dot or a slash.
    rf"{_LABEL}(?=[\w-]{{0,500}}+[./%])(?P<definition>{_BARE}){_FRAGMENT}{_TITLE}$)",
    r"<[A-Za-z][^<>]{0,500}?\s(?:href|src)=[\"'](?P<attribute>[^\"'\n#?]++)",
    r"\[\[(?P<wiki>[^\[\]\n#|\\]++)",
)
_TARGET = lazy("(?m)" + "|".join(_FORMS))
_SCHEME = lazy(r"[A-Za-z][\w+.-]*+:|//|~")


class Relink(NamedTuple):
    # Where the link's path lies in the text, and what is to stand there.
    start: int
    end: int
    written: str
    # What it leads to before the moves, from the repository's top.
    target: str


def relinks(home: Home, path: str, text: str, moves: Mapping[str, str]) -> Iterator[Relink]:
    """The links in the file at `path` that the moves, old path to new, would break."""
    for match in _TARGET.finditer(_without_code(text)):
        form = match.lastgroup or ""
        if _SCHEME.match(written := match[form]):
            continue
        suffix = ""
        if form == "wiki":
            # A bare name is looked up wherever the file is.
            if "/" not in written:
                continue
            suffix = "" if posixpath.splitext(written)[1] else ".md"
        link = unquote(written, errors="surrogateescape")
        if found := _rerouted(home, path, link + suffix, moves):
            target, route = found[0], found[1].removesuffix(suffix)
            route = route if link == written else quote(route, errors="surrogateescape")
            yield Relink(*match.span(form), route + "/" * written.endswith("/"), target)


def relinked(home: Home, path: str, text: str, moves: Mapping[str, str]) -> str:
    parts, position = [], 0
    for link in relinks(home, path, text, moves):
        parts += [text[position : link.start], link.written]
        position = link.end
    return "".join(parts) + text[position:]


def _without_code(text: str) -> str:
    """With spaces in its place, so that offsets hold. A link in code is only an example."""
    parts, position = [], 0
    for start, end in closed_fences(text):
        parts += [text[position:start], " " * (end - start)]
        position = end
    return blank_code_spans("".join(parts) + text[position:])


def _rerouted(home: Home, path: str, link: str, moves: Mapping[str, str]) -> tuple[str, str] | None:
    """The link's target and its new route, unless the old route still holds."""
    folder, new_folder = (posixpath.dirname(one) or ROOT for one in (path, moves.get(path, path)))
    # Each folder that the link may start from, before and after. Agents often start from the
    # workspace's, wherever the file is.
    starts = [(folder, new_folder), (home.workspace, home.workspace), (ROOT, ROOT)]
    if is_rooted := link.startswith("/"):
        starts, link = starts[::-1][:2], link.lstrip("/")
    targets = [posixpath.normpath(posixpath.join(start, link)) for start, _ in starts]
    if path not in moves and moves.keys().isdisjoint(targets):
        return None
    top = home.repository.work_tree
    exists = [one in moves or os.path.lexists(os.path.join(top, one)) for one in targets]
    # What is missing here may be on another machine, but only dots show that it is a path.
    if not any(exists) and not link.startswith(("./", "../")):
        return None
    chosen = exists.index(True) if any(exists) else 0
    (start, new_start), target = starts[chosen], targets[chosen]
    if start == new_start and target not in moves:
        return None
    ends = (os.path.join(top, one) for one in (moves.get(target, target), new_start))
    route = os.path.relpath(*ends).replace(os.sep, "/")
    return None if route == posixpath.normpath(link) else (target, "/" * is_rooted + route)
