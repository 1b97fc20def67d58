"""Whether the self-model is behind the growth log, going by the audit log and by history."""

import json
import math
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from soulkeep.files import is_in_work_tree, read_if_present
from soulkeep.git.history import commits_changing
from soulkeep.session.pending_requests import add_request, clear_request
from soulkeep.statements.document import Document
from soulkeep.statements.outline import HEADING
from soulkeep.text.codec import decode
from soulkeep.text.fold import digest, fold
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import count
from soulkeep.text.secrets import mask
from soulkeep.text.words import split_words, word_weight
from soulkeep.workspace.roles import GROWTH_LOG, SELF_MODEL
from soulkeep.workspace.store import read_state
from soulkeep.workspace.workspace import Workspace

_HEADING = lazy(r"(?m)^ {0,3}#{1,6}[ \t].*")
# A short label and a date, such as "Last updated: 2026-03-02T09:00Z".
_STAMP_LINE = lazy(r"(?m)^[^\d\n]{0,30}\d{4}-\d\d-\d\d[\dtzuc:.+ )\]*_-]{0,32}$")
_FEWEST_NEW_WORDS, _SHARE_OF_A_SHORT_TEXT = 3, 0.2
_TYPO_LIKENESS, _MOST_TYPOS = 0.8, 20
AUDIT_FOLDER = ".soulkeep/audit"

AUDIT_VERSION = 1
REWRITE_EVENT = "self-model-rewritten"
REFLECT_REQUEST = "reflect"
# The text last given to `reflect --write` here, by which its cosmetic edits are recognised.
LAST_GIVEN = "self-model.json"

_WORDS_IN_A_TELLING_HEADING = 3


def words_of(text: str) -> list[str]:
    """Split into words, without case, markup, numbers, headings, comments and date stamps."""
    first, *commented = unicodedata.normalize("NFKC", text).casefold().split("<!--")
    text = first + " ".join(part.split("-->", 1)[-1] for part in commented)
    text = _STAMP_LINE.sub("", _HEADING.sub("", text))
    return [word for word in split_words(text) if not word.isdigit()]


def model_digest(text: str) -> str:
    """Hash a self-model's words, so that a cosmetic edit keeps the hash."""
    return digest("".join(words_of(text)))


def is_rewrite(old: str, new: str) -> bool:
    """Whether `new` has at least three new words, or a fifth of a very short text. Typos aside."""
    before, after = Counter(words_of(old)), Counter(words_of(new))
    came, gone = list((after - before).elements()), list(before - after)
    if 0 < len(came) <= _MOST_TYPOS and 0 < len(gone) <= _MOST_TYPOS:
        short = [word for word in gone if len(word) < 40]
        came = [word for word in came if not get_close_matches(word, short, 1, _TYPO_LIKENESS)]
    weight = sum(map(word_weight, came))
    needed = min(_FEWEST_NEW_WORDS, math.ceil(_SHARE_OF_A_SHORT_TEXT * after.total()))
    return weight >= max(needed, 1) and model_digest(old) != model_digest(new)


class Rewrite(NamedTuple):
    """A line of the audit log: one rewrite of the self-model."""

    id: str
    time: str
    workspace: str
    # Digests of the new model's words, and of the whole growth log.
    self_model: str
    growth_log: str
    # Digests of the growth log's entries, without those that the record it `extends` has.
    covers: list[str]
    extends: str


def read_rewrites(workspace: Workspace) -> list[Rewrite]:
    """Read the agent's rewrites from every machine's audit log, oldest first."""
    top = workspace.repository.work_tree
    folder = os.path.join(top, AUDIT_FOLDER)
    names = os.listdir(folder) if os.path.isdir(folder) and is_in_work_tree(folder, top) else ()
    files = (os.path.join(folder, name) for name in names if name.endswith(".jsonl"))
    texts = (decode(read_if_present(file) or b"") for file in files if is_in_work_tree(file, top))
    return rewrites_of(workspace.folder, map(rewrites_in, texts))


def rewrites_in(log: str) -> list[Rewrite]:
    """Parse an audit log. A line that a crash tore, or of another version, is passed over."""
    return list(filter(None, map(_parsed, log.split("\n"))))


def rewrites_of(folder: str, logs: Iterable[list[Rewrite]]) -> list[Rewrite]:
    """Merge parsed logs into one agent's rewrites, oldest first."""
    own = [rewrite for log in logs for rewrite in log if rewrite.workspace == folder]
    return sorted(own, key=lambda rewrite: rewrite.time)


# Each version of a log repeats the lines of the one before.
@lru_cache(maxsize=8192)
def _parsed(line: str) -> Rewrite | None:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        row = json.loads(line)
        if (row["version"], row["event"]) == (AUDIT_VERSION, REWRITE_EVENT):
            texts = {name: str(row[name]) for name in Rewrite._fields if name != "covers"}
            return Rewrite(**texts, covers=list(map(str, row["covers"])))
    return None


class Basis(NamedTuple):
    """The last real rewrite, and the growth log as it was then."""

    model: str = ""
    growth_log: str = ""
    seen: frozenset[str] = frozenset()
    # The audit record's id; empty for a rewrite by hand.
    record: str = ""


def is_stale(workspace: Workspace) -> bool:
    """Whether the growth log has entries that the self-model has not taken in."""
    return bool(new_material(workspace))


def new_material(workspace: Workspace) -> list[str]:
    """The growth log's entries that the self-model has not taken in, with secrets masked."""
    growth = workspace.text(GROWTH_LOG)
    return material_since(find_basis(workspace), growth) if growth.strip() else []


def material_since(basis: Basis, growth: str) -> list[str]:
    """List the entries of this growth log that came after `basis`."""
    if basis.growth_log == growth_digest(growth):
        return []
    return [text for mark, text in entries_of(growth).items() if mark not in basis.seen]


def check(workspace: Workspace) -> list[str]:
    """Return the new material, and ask for a rewrite at the next boot only if there is any."""
    material = new_material(workspace)
    # In a read-only workspace there is no flag to leave, but the answer holds.
    with suppress(OSError):
        if material:
            add_request(workspace, REFLECT_REQUEST, request(workspace, material))
        else:
            clear_request(workspace, REFLECT_REQUEST)
    return material


def request(workspace: Workspace, material: list[str]) -> str:
    """Word the request for a rewrite."""
    entries = count(len(material), "entry", "entries")
    return (
        f"REGENERATE_NEEDED: {workspace.path(GROWTH_LOG)} has {entries} that the self-model has "
        "not taken in. Run `soulkeep reflect`."
    )


def growth_digest(growth: str) -> str:
    """Hash a whole growth log."""
    return digest(fold(growth))


def entries_of(growth: str) -> dict[str, str]:
    """Each entry's text by its digest, in order. Saying the same again makes a new entry."""
    document = Document(growth)
    found = [(statement.line, statement.key, statement.text) for statement in document.content]
    line, counted = 1, 0
    for passage, offset in zip(*document.outline, strict=True):
        if passage.kind == HEADING and len(words_of(passage.text)) >= _WORDS_IN_A_TELLING_HEADING:
            line, counted = line + growth.count("\n", counted, offset), offset
            found.append((line, fold(mask(passage.text)), mask(passage.text)))
    times: Counter[str] = Counter()
    entries = {}
    for _, key, text in sorted(found, key=lambda item: item[0]):
        times[key] += 1
        entries[digest(f"{times[key]} {key}")] = text
    return entries


def last_given(workspace: Workspace) -> str:
    """Read the text that `reflect --write` last got on this machine."""
    return str(read_state(workspace.repository, LAST_GIVEN).get(workspace.folder, ""))


def find_basis(workspace: Workspace) -> Basis:
    """Find the last real rewrite of the self-model, whether recorded or made by hand."""
    current = workspace.text(SELF_MODEL)
    if not words_of(current):
        return Basis()
    rewrites = read_rewrites(workspace)
    by_model = {rewrite.self_model: rewrite for rewrite in rewrites}
    if record := by_model.get(model_digest(current)):
        return on_record(current, record, rewrites)
    given = last_given(workspace)
    latest = by_model.get(model_digest(given)) if given else None
    if latest and not is_rewrite(given, current) and not is_rewrite(current, given):
        return on_record(given, latest, rewrites)
    basis, when = _in_history(workspace, by_model, rewrites)
    committed = workspace.text_at(workspace.head, SELF_MODEL)
    is_committed = model_digest(committed) == model_digest(current)
    if latest and not is_committed and latest.time >= when:
        # An edit by hand counts once it is committed. Until then the model under it does.
        return on_record(given, latest, rewrites)
    return basis


def utc_stamp(seconds: float) -> str:
    """Write a Unix time as the audit log does."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _in_history(
    workspace: Workspace, by_model: dict[str, Rewrite], rewrites: list[Rewrite]
) -> tuple[Basis, str]:
    """The newest commit that really rewrote the model, and its time. A merge rewrites nothing."""
    repository, path, start = workspace.repository, workspace.path(SELF_MODEL), workspace.head
    while start and (found := commits_changing(repository, start, path, 1, merges=False)):
        commit = repository.objects.commit(found[0])
        model = workspace.text_at(commit.id, SELF_MODEL)
        if record := by_model.get(model_digest(model)):
            return on_record(model, record, rewrites), utc_stamp(commit.committed)
        # In a shallow clone the parent is not there.
        start = repository.resolve(f"{commit.id}^")
        if is_rewrite(workspace.text_at(start, SELF_MODEL), model):
            basis = by_hand(model, workspace.text_at(commit.id, GROWTH_LOG))
            return basis, utc_stamp(commit.committed)
    return Basis(), ""


def by_hand(model: str, growth: str) -> Basis:
    """Make the basis for a model that was committed beside this growth log, with no record."""
    return Basis(model, growth_digest(growth), frozenset(entries_of(growth)))


def on_record(model: str, record: Rewrite, rewrites: list[Rewrite]) -> Basis:
    """Make the basis for a recorded rewrite, with all that earlier ones in its chain covered."""
    unvisited = {rewrite.id: rewrite for rewrite in rewrites}
    seen: set[str] = set()
    link: Rewrite | None = record
    while link:
        seen.update(link.covers)
        link = unvisited.pop(link.extends, None)
    return Basis(model, record.growth_log, frozenset(seen), record.id)
