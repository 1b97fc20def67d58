"""Whether the self-model is behind the growth log, from content alone.

An end-of-turn hook calls this, so it imports neither the judge nor anything that writes.
"""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from soulkeep.git.lookups import commits_changing
from soulkeep.keep.local_state import read_state
from soulkeep.rules.model import digest
from soulkeep.session.debts import owe, pay
from soulkeep.session.home import Home
from soulkeep.session.journal.audit_log import Rewrite, read_rewrites
from soulkeep.session.journal.committed import committed_text
from soulkeep.session.journal.rewording import is_rewrite, model_digest, words_of
from soulkeep.text.fold import fold
from soulkeep.text.safe import count
from soulkeep.text.secrets import mask
from soulkeep.workspace.document import Document
from soulkeep.workspace.outline import HEADING
from soulkeep.workspace.roles import GROWTH_LOG, SELF_MODEL

DEBT = "reflect"
# The text last given to `reflect --write` here, by which its cosmetic edits are recognised.
LAST_GIVEN = "self-model.json"

_WORDS_IN_A_TELLING_HEADING = 3


class Basis(NamedTuple):
    """The last real rewrite, and the growth log as it was then."""

    model: str = ""
    growth_log: str = ""
    seen: frozenset[str] = frozenset()
    # The audit record's id; empty for a rewrite by hand.
    record: str = ""


def is_stale(home: Home) -> bool:
    return bool(new_material(home))


def new_material(home: Home) -> list[str]:
    """The growth log's entries that the self-model has not taken in, with secrets masked."""
    growth = home.text(GROWTH_LOG)
    return material_since(find_basis(home), growth) if growth.strip() else []


def material_since(basis: Basis, growth: str) -> list[str]:
    if basis.growth_log == growth_digest(growth):
        return []
    return [text for mark, text in entries_of(growth).items() if mark not in basis.seen]


def check(home: Home) -> list[str]:
    """The new material. Leaves the flag if there is any, and clears it if not."""
    material = new_material(home)
    # In a read-only workspace there is no flag to leave, but the answer holds.
    with suppress(OSError):
        if material:
            owe(home, DEBT, request(home, material))
        else:
            pay(home, DEBT)
    return material


def request(home: Home, material: list[str]) -> str:
    entries = count(len(material), "entry", "entries")
    return (
        f"REGENERATE_NEEDED: {home.path(GROWTH_LOG)} has {entries} that the self-model has not "
        "taken in. Run `soulkeep reflect`."
    )


def growth_digest(growth: str) -> str:
    return digest(fold(growth))


def entries_of(growth: str) -> dict[str, str]:
    """Each entry's text by its digest, in order. Saying the same again makes a new entry."""
    document = Document(growth)
    found = [(one.line, one.key, one.text) for one in document.content]
    line, counted = 1, 0
    for passage, offset in zip(*document.outline, strict=True):
        if passage.kind == HEADING and len(words_of(passage.text)) >= _WORDS_IN_A_TELLING_HEADING:
            line, counted = line + growth.count("\n", counted, offset), offset
            found.append((line, fold(mask(passage.text)), mask(passage.text)))
    times: Counter[str] = Counter()
    entries = {}
    for _, key, text in sorted(found, key=lambda one: one[0]):
        times[key] += 1
        entries[digest(f"{times[key]} {key}")] = text
    return entries


def last_given(home: Home) -> str:
    return str(read_state(home.repository, LAST_GIVEN).get(home.workspace, ""))


def find_basis(home: Home) -> Basis:
    current = home.text(SELF_MODEL)
    if not words_of(current):
        return Basis()
    rewrites = read_rewrites(home)
    by_model = {one.self_model: one for one in rewrites}
    if record := by_model.get(model_digest(current)):
        return on_record(current, record, rewrites)
    given = last_given(home)
    latest = by_model.get(model_digest(given)) if given else None
    if latest and not is_rewrite(given, current) and not is_rewrite(current, given):
        return on_record(given, latest, rewrites)
    basis, when = _in_history(home, by_model, rewrites)
    committed = committed_text(home, home.head, SELF_MODEL)
    is_committed = model_digest(committed) == model_digest(current)
    if latest and not is_committed and latest.time >= when:
        # An edit by hand counts once it is committed. Until then the model under it does.
        return on_record(given, latest, rewrites)
    return basis


def utc_stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _in_history(
    home: Home, by_model: dict[str, Rewrite], rewrites: list[Rewrite]
) -> tuple[Basis, str]:
    """The newest commit that really rewrote the model, and its time. A merge rewrites nothing."""
    repository, path, start = home.repository, home.path(SELF_MODEL), home.head
    while start and (found := commits_changing(repository, start, path, 1, merges=False)):
        commit = repository.objects.commit(found[0])
        model = committed_text(home, commit.id, SELF_MODEL)
        if record := by_model.get(model_digest(model)):
            return on_record(model, record, rewrites), utc_stamp(commit.committed)
        # In a shallow clone the parent is not there.
        start = repository.resolve(f"{commit.id}^")
        if is_rewrite(committed_text(home, start, SELF_MODEL), model):
            basis = by_hand(model, committed_text(home, commit.id, GROWTH_LOG))
            return basis, utc_stamp(commit.committed)
    return Basis(), ""


def by_hand(model: str, growth: str) -> Basis:
    return Basis(model, growth_digest(growth), frozenset(entries_of(growth)))


def on_record(model: str, record: Rewrite, rewrites: list[Rewrite]) -> Basis:
    unvisited = {one.id: one for one in rewrites}
    seen: set[str] = set()
    link: Rewrite | None = record
    while link:
        seen.update(link.covers)
        link = unvisited.pop(link.extends, None)
    return Basis(model, record.growth_log, frozenset(seen), record.id)
