"""What a change does to the probes. Only a commit that touches their file loads this, and YAML."""

from collections.abc import Iterator, Sequence

from soulkeep.git.history import commits_changing
from soulkeep.git.objects import Entry
from soulkeep.rules.change import Change
from soulkeep.rules.evidence import ChangedStatements, ProbeChange
from soulkeep.rules.model import Problem, shortlist
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import PROBES_FILE
from soulkeep.workspace.probe_file import Probe, ProbeFileError, Turn, parse_probes, read_probes
from soulkeep.workspace.version import NOTHING, Version
from soulkeep.workspace.workspace import Workspace

_EVERY_VERSION = 1_000_000


def probes_in(workspace: Workspace, version: Version) -> Sequence[Probe]:
    """Those that can be seen: none in a missing or encrypted file. Raises ProbeFileError."""
    if version is NOTHING or (version.is_opaque and not version.too_large):
        return ()
    if version.entry:
        return read_probes(workspace.repository, version.entry)
    return parse_probes(version.text)


def error_in(workspace: Workspace, version: Version) -> ProbeFileError | None:
    """What is wrong with a version of the file."""
    try:
        probes_in(workspace, version)
    except ProbeFileError as error:
        return error
    return None


def last_readable(workspace: Workspace, commit: str) -> Version:
    """The file as of a commit or, if it is broken there, as it was before it broke."""
    repository = workspace.repository

    def commits() -> Iterator[str]:
        yield commit
        yield from commits_changing(repository, commit, PROBES_FILE, _EVERY_VERSION)

    entries = (workspace.objects.lookup(repository.tree_of(at), PROBES_FILE) for at in commits())
    versions = map(workspace.versions.get, entries)
    return next((version for version in versions if not error_in(workspace, version)), NOTHING)


def standing(workspace: Workspace, commit: str) -> dict[str, tuple[Probe, Entry]]:
    """By digest, each probe that holds at a commit, and the file that has it."""
    version = last_readable(workspace, commit)
    probes = probes_in(workspace, version)
    return {probe.digest: (probe, version.entry) for probe in probes if version.entry}


def probe_changes(change: Change) -> list[ProbeChange]:
    """The probes that are dropped or changed. What a broken file drops, its repair answers for."""
    workspace, edit = change.workspace, change.probes_edit
    if not edit or error_in(workspace, edit.new):
        return []
    sides = [standing(workspace, parent) for parent in change.parents]
    due = {digest: found for side in sides for digest, found in side.items()}
    for other, theirs in zip(change.parents[1:], sides[1:], strict=True):
        for base in workspace.repository.merge_bases(change.parents[0], other):
            # The side that dropped it has answered for that.
            for digest in standing(workspace, base).keys() - (sides[0].keys() & theirs.keys()):
                due.pop(digest, None)
    now = {probe.name: probe for probe in probes_in(workspace, edit.new)}
    pairs = ((old, now.get(old.name), entry) for old, entry in due.values())
    return [
        ProbeChange(mask(old.name), old.digest, new.digest if new else "", *entry)
        for old, new, entry in pairs
        if not new or new.digest != old.digest
    ]


def earlier_probe(workspace: Workspace, changed: ProbeChange) -> Probe:
    """The probe as it was before the change."""
    probes = read_probes(workspace.repository, Entry(changed.mode, changed.blob))
    return next(probe for probe in probes if probe.digest == changed.old)


def differing_lines(old: Probe, new: Probe | None) -> list[str]:
    """What went from a probe and what came, masked, one signed line for each key."""
    before, after = list(_lines(old)), list(_lines(new)) if new else []
    lines = [f"- {line}" for line in before if line not in after]
    lines += [f"+ {line}" for line in after if line not in before]
    return [excerpt(line, 300) for line in lines]


def _lines(probe: Probe) -> Iterator[str]:
    def checks(turn: Turn) -> list[str]:
        keys = {"must": turn.must, "must_not": turn.must_not, "judge": [turn.judge]}
        return [f"{key}: {value}" for key, values in keys.items() for value in values if value]

    own = checks(probe.turns[0])
    yield from (f"ask: {probe.ask}", *own, *[f"about: {probe.about}"] * bool(probe.about))
    for number, turn in enumerate(probe.then, 1):
        yield f"then {number}: {turn.ask}"
        yield from (f"then {number} {line}" for line in checks(turn) if checks(turn) != own)


def invalid(change: Change) -> Iterator[Problem]:
    """The problem of a change that breaks the file. One that was broken already blocks nothing."""
    workspace, edit = change.workspace, change.probes_edit
    error = error_in(workspace, edit.new) if edit else None
    if edit and error and not any(error_in(workspace, old) for old in edit.old.sources):
        advice = error.hint or "Correct the line."
        yield Problem(PROBES_FILE, error.line, mask(error.problem), advice)


def changed(change: Change) -> Iterator[Problem]:
    """The problem of a change that drops or alters probes."""
    if not (edit := change.probes_edit) or not (found := change.derived(probe_changes)):
        return
    now = {probe.digest: probe for probe in probes_in(change.workspace, edit.new)}
    quotes = [
        f"{line[0]} {excerpt(at.name, 60)}: {line[2:]}"
        for at in found
        for line in differing_lines(earlier_probe(change.workspace, at), now.get(at.new))
    ]
    verb = " and ".join(dict.fromkeys("changes" if at.new else "drops" for at in found))
    names = listing([f'"{excerpt(at.name, 60)}"' for at in found], 3)
    what = f"the probe {names}" if len(found) == 1 else f"{count(len(found), 'probe')}: {names}"
    came = tuple(at.new for at in found if at.new)
    yield Problem(
        PROBES_FILE,
        now[came[0]].line if came else None,
        f"{verb} {what}",
        "If that was not meant, put the text back.",
        shortlist(quotes, len(quotes)),
        ChangedStatements(tuple(at.old for at in found), (), came),
    )


def are_back(workspace: Workspace, evidence: ChangedStatements, version: Version) -> bool:
    """Whether a version has every probe that went, as it was."""
    if error_in(workspace, version):
        return False
    return {probe.digest for probe in probes_in(workspace, version)}.issuperset(evidence.gone)


def have_returned(
    workspace: Workspace, base: Entry | None, saved: Entry, later: Sequence[Entry | None]
) -> bool:
    """Whether each probe that was written between `base` and `saved` is named in a later file."""
    before, written, *since = (
        () if error_in(workspace, version) else probes_in(workspace, version)
        for version in map(workspace.versions.get, (base, saved, *later))
    )
    known, names = {at.digest for at in before}, {at.name for file in since for at in file}
    return all(probe.digest in known or probe.name in names for probe in written)
