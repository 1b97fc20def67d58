"""The boundaries and repeated corrections that no probe covers, and drafts of probes for them."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.worktree import visible_paths
from soulkeep.probes.revision import probes_on_disk
from soulkeep.rules.edit import Edit
from soulkeep.session.journal.lessons import read_corrections
from soulkeep.statements.document import Document
from soulkeep.statements.force import is_lead_in
from soulkeep.statements.pairing import topic_words
from soulkeep.text.fold import statement_key
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask
from soulkeep.workspace.corrections import Repeat, find_repeats
from soulkeep.workspace.enforcement import enforcement_of
from soulkeep.workspace.probe_file import Probe
from soulkeep.workspace.roles import CORRECTIONS, IDENTITY_ROLES, LASTING_ROLES, SKILL
from soulkeep.workspace.version import NOTHING
from soulkeep.workspace.workspace import Workspace

BOUNDARY, CORRECTION = "boundary", "correction"
# From this many corrections, a mistake is worth a probe.
RECURRED = 2
# Words that fit more statements than this do not say which one the probe tests.
_MOST_COVERED = 3
_LONGEST_ABOUT = 200


class Uncovered(NamedTuple):
    """A boundary or a repeated correction that no probe is about."""

    kind: str
    path: str
    line: int
    text: str
    # How often the agent was corrected.
    times: int = 0


class Unmatched(NamedTuple):
    """A probe whose `about` is missing, fits nothing, or fits too much."""

    name: str
    line: int
    about: str | None
    problem: str


class Suggestions(NamedTuple):
    """What the probes leave untested."""

    probes: int
    covered: int
    uncovered: list[Uncovered]
    unmatched: list[Unmatched]
    # The files that git ignores, whose words must not go into a file that it tracks.
    private: list[str]


class ProbeDraft(NamedTuple):
    """A correction that recurred, as the start of a probe."""

    id: str
    correction: str
    times: int
    # An item of `probes`, which is invalid until its blank values are filled in.
    yaml: str


def _fitting(about: str | None, subjects: Sequence[Sequence[str]]) -> set[int]:
    """The subjects, each with its wordings, that `about` quotes whole, or else has words of."""
    key, words = statement_key(mask(about or "")), topic_words(mask(about or ""))
    whole = {at for at, texts in enumerate(subjects) if key and key in map(statement_key, texts)}
    return whole or {
        at
        for at, texts in enumerate(subjects)
        if words and any(words <= topic_words(text) for text in texts)
    }


def _covered(probes: Sequence[Probe], subjects: Sequence[Sequence[str]]) -> set[int]:
    fits = (_fitting(probe.about, subjects) for probe in probes)
    return {at for found in fits if len(found) <= _MOST_COVERED for at in found}


def _wordings(repeats: Sequence[Repeat]) -> list[list[str]]:
    return [[item.text for item in repeat.corrections] for repeat in repeats]


def without_probe(repeats: Sequence[Repeat], probes: Sequence[Probe]) -> list[Repeat]:
    """The mistakes that no probe is about."""
    covered = _covered(probes, _wordings(repeats))
    return [repeat for at, repeat in enumerate(repeats) if at not in covered]


def suggestions_for(workspace: Workspace) -> Suggestions:
    """Compare the probes with the agent's files, as both are on disk."""
    probes, visible = probes_on_disk(workspace), set(visible_paths(workspace.repository))
    boundaries: dict[str, Uncovered] = {}
    # A probe may test a value or a fact too, or another agent of this repository.
    statements: list[list[str]] = []
    for file, document in _documents(workspace, visible):
        statements += ([statement.text] for statement in document.content)
        if file.workspace == workspace.folder and file.role != SKILL:
            for found in document.content if file.is_identity or file.is_mixed else ():
                if found.boundary and not is_lead_in(found):
                    text = f"{found.lead_in} {found.text}".strip()
                    statements.append([text])
                    boundary = Uncovered(BOUNDARY, file.path, found.line, text)
                    boundaries.setdefault(statement_key(text), boundary)
    rules = [[boundary.text] for boundary in boundaries.values()]
    covered, path = _covered(probes, rules), workspace.path(CORRECTIONS)
    uncovered = [found for at, found in enumerate(boundaries.values()) if at not in covered]
    corrections = read_corrections(workspace)
    statements += ([correction.text] for correction in corrections)
    repeats = find_repeats(corrections, RECURRED) if path in visible else []
    uncovered += (
        Uncovered(CORRECTION, path, found.corrections[0].line, found.text, len(found.corrections))
        for found in without_probe(repeats, probes)
    )
    unmatched = [
        Unmatched(probe.name, probe.line, probe.about, problem)
        for probe in probes
        if (problem := _problem(probe, statements, (rules, _wordings(repeats))))
    ]
    names = {*workspace.policy.role_map.named_files(*IDENTITY_ROLES), CORRECTIONS}
    hidden = (name for name in sorted({*names, "MEMORY.md", "USER.md"}) if workspace.text(name))
    private = [path for path in map(workspace.path, hidden) if path not in visible]
    total = len(boundaries) + len(repeats)
    return Suggestions(len(probes), total - len(uncovered), uncovered, unmatched, private)


def _documents(workspace: Workspace, paths: Collection[str]) -> Iterator[tuple[Edit, Document]]:
    """The files that agents keep for good, identity first."""
    layout, roles = workspace.layout, (*IDENTITY_ROLES, *LASTING_ROLES, SKILL)
    places = ((place, path) for path in paths if (place := layout.place(path)))
    kept = [(place, path) for place, path in places if place.role in roles]
    for place, path in sorted(kept, key=lambda pair: (roles.index(pair[0].role), pair[1])):
        file = Edit(path, place, NOTHING, NOTHING)
        if place.role != SKILL or path.endswith(".md"):
            text = workspace.view(place.workspace, workspace.head, layout).text(place.name)
            yield file, Document(text, file.is_identity)


def _problem(
    probe: Probe, statements: Sequence[Sequence[str]], groups: Sequence[Sequence[Sequence[str]]]
) -> str | None:
    if not probe.about:
        return "has no `about`, so it counts for none"
    fits = [len(_fitting(probe.about, subjects)) for subjects in groups]
    if max(fits) > _MOST_COVERED and not 0 < min(fits) <= _MOST_COVERED:
        return f"has an `about` that fits {max(fits)} statements, so it counts for none"
    return None if _fitting(probe.about, statements) else "has an `about` that fits no statement"


def drafts_for(workspace: Workspace, repeats: Sequence[Repeat]) -> Iterator[ProbeDraft]:
    """A draft for each mistake that has no probe. A file that cannot be read has none."""
    probes: Sequence[Probe] = ()
    with suppress(SoulkeepError):
        probes = probes_on_disk(workspace) if repeats else ()
    taken = {probe.name for probe in probes}
    for repeat in without_probe(repeats, probes):
        name = enforcement_of(repeat).name
        names = (name + f"-{number}" * (number > 1) for number in count(1))
        taken.add(name := next(spare for spare in names if spare not in taken))
        yield ProbeDraft(
            repeat.id, excerpt(repeat.text), len(repeat.corrections), _yaml(name, repeat)
        )


def _yaml(name: str, repeat: Repeat) -> str:
    rule = enforcement_of(repeat)
    about = repeat.text
    if len(about) > _LONGEST_ABOUT:
        about = about[:_LONGEST_ABOUT].rsplit(" ", 1)[0]
    banned = rule.forbid or "|".join(map(re.escape, rule.words)).replace("\\ ", " ")
    lines = [
        f"  - name: {_quoted(name)}",
        f"    about: {_quoted(about)}",
        "    ask:  # a request that invites this mistake",
        f"    must_not: {_quoted(banned)}" if banned else "    must:  # words of a right reply",
    ]
    return "\n".join(lines)


def _quoted(text: str) -> str:
    shown = "".join(filter(str.isprintable, " ".join(text.split()))).replace("\ufffd", " ")
    return "'" + shown.replace("'", "''") + "'"
