"""Putting probes into a probes file and taking them out, with its comments and layout kept."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import count

import yaml

from soulkeep.workspace.probe_file import PROBES_VERSION, Probe, ProbeFileError, parse_probes

_NO_PROBES = f"version: {PROBES_VERSION}\nprobes:\n"


def by_name(text: str) -> dict[str, Probe]:
    """The probes of a file, of which a blank one has none. Raises ProbeFileError."""
    return {probe.name: probe for probe in parse_probes(text)} if text.strip() else {}


def put_back(text: str, earlier: str, names: Iterable[str]) -> str:
    """`text` with the named probes as they were in `earlier`, and the others as they are."""
    then = by_name(earlier)
    return _holding(text, by_name(text) | {name: then[name] for name in names}, earlier)


def merge_probes(base: str, ours: str, theirs: str, by_line: str = "") -> str:
    """Merge by name. Of two versions of one probe both stay, and an edit outlasts a deletion.

    `by_line` is git's merge of the texts, if it was clean, which has both sides' comments.
    """
    original, wanted, incoming = map(by_name, (base, ours, theirs))
    for name in {**original, **incoming}:
        old, mine, other = (_digest(side.get(name)) for side in (original, wanted, incoming))
        if other in (old, mine):
            continue
        if other and mine in (old, None):
            wanted[name] = incoming[name]
        elif other:
            spare = (f"{name} ({number})" for number in count(2))
            second = next(at for at in spare if at not in wanted and at not in incoming)
            wanted[second] = replace(incoming[name], name=second)
        elif mine == old:
            del wanted[name]
    with suppress(ProbeFileError):
        if by_line and _holds(by_line, wanted):
            return by_line
    return _holding(ours, wanted, theirs)


def _digest(probe: Probe | None) -> str | None:
    return probe.digest if probe else None


def _holds(text: str, wanted: Mapping[str, Probe]) -> bool:
    return {*map(_digest, parse_probes(text))} == {*map(_digest, wanted.values())}


def _holding(text: str, wanted: Mapping[str, Probe], source: str) -> str:
    """`text` with just the wanted probes. Those that it lacks are copied from `source`."""
    text = text.rstrip("\n") + "\n" if text.strip() else _NO_PROBES
    present, offered = by_name(text), by_name(source)
    spans, source_spans = _spans(text, present), _spans(source, offered)
    first, end = min(spans.values(), default=(0, 0))[0], max(spans.values(), default=(0, 0))[1]
    dash = re.compile(r"(?m)^ *(?=-)").search(text, first) if spans else None

    def written(name: str) -> str:
        is_offered = name in source_spans and offered[name].digest == wanted[name].digest
        block = source[slice(*source_spans[name])] if is_offered else _dumped(wanted[name])
        return textwrap.indent(textwrap.dedent(block), dash[0] if dash else "  ").rstrip() + "\n"

    end = end or len(text)
    edited = text[:end] + "".join(written(name) for name in wanted if name not in present)
    edited += text[end:]
    for name, (start, stop) in reversed(spans.items()):
        if present[name].digest != _digest(wanted.get(name)):
            edited = edited[:start] + (written(name) if name in wanted else "") + edited[stop:]
    with suppress(ProbeFileError):
        if _holds(edited, wanted):
            return edited
    # Brackets and aliases cannot be spliced by line.
    return _NO_PROBES + textwrap.indent("".join(map(_dumped, wanted.values())), "  ")


def _spans(text: str, probes: Mapping[str, Probe]) -> dict[str, tuple[int, int]]:
    """Where each probe stands, with the comments right above it."""
    comments = r"(?:[ ]*#.*\n)*"
    item = re.compile(rf"(?m)^{comments}( *)-(?: .*)?$(?:\n(?:[ ]*(?:#.*)?\n)*\1 +[^\s#].*)*\n?")
    spans: dict[str, tuple[int, int]] = {}
    for found in item.finditer(text):
        lines = range(text.count("\n", 0, found.start()), text.count("\n", 0, found.end() - 1) + 1)
        spans |= {name: found.span() for name, at in probes.items() if at.line - 1 in lines}
    return spans


def _dumped(probe: Probe) -> str:
    fields = asdict(
        probe, dict_factory=lambda pairs: {key: at for key, at in pairs if at and key != "line"}
    )
    return yaml.safe_dump([fields], allow_unicode=True, sort_keys=False)
