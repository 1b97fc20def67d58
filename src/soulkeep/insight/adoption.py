"""Telling the owner's own commits, above all those that put a workspace in order after `init`."""

from contextlib import suppress

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import Record
from soulkeep.history.reviews import OWNER_REVERTS
from soulkeep.history.timeline import Timeline
from soulkeep.rules.loss import TEMPLATE_RESET
from soulkeep.rules.model import Harm
from soulkeep.text.fold import statement_key
from soulkeep.text.patterns import lazy
from soulkeep.workspace.paths import join
from soulkeep.workspace.version import Version

_OWNERS_SUBJECTS = lazy(
    r"chore: (?:acknowledge review|settle (?:open )?findings|.* in review$|allow secret"
    r"|reject proposal|stop tracking|(?:set up|remove) soulkeep|save the workspace as soulkeep)"
)


def is_the_owners_doing(record: Record) -> bool:
    """Return whether a command for reviewing, settling or setting up made the commit."""
    return record.subject.startswith(OWNER_REVERTS) or bool(_OWNERS_SUBJECTS.match(record.subject))


def is_at_adoption(timeline: Timeline, record: Record) -> bool:
    """Return whether no session made the commit, and no work came between `init` and it."""
    return not record.writers and all(
        is_the_owners_doing(earlier) or earlier.is_restore
        for earlier in timeline.main_line[: timeline.landed[record.id]]
        if timeline.is_since_init(earlier) and earlier is not timeline.init
    )


def without_old_repairs(timeline: Timeline, record: Record) -> Record:
    """Leave out the files in which a restore at adoption only undid damage from before `init`.

    That is the agent as it was, so there is nothing in it for the owner to answer.
    """
    if not (record.is_restore and timeline.init and is_at_adoption(timeline, record)):
        return record
    paths = {join(touch.workspace, touch.name) for touch in record.touches}
    mended = {path for path in paths if _only_undoes_damage(timeline, record, path)}
    return record._replace(
        changes=[change for change in record.changes if change.path not in mended],
        noted=[change for change in record.noted if change.path not in mended],
        reasons=[pair for pair in record.reasons if pair[0] not in mended],
        cuts=[cut for cut in record.cuts if cut.path not in mended],
        wipes=[cut for cut in record.wipes if cut.path not in mended],
        stated=[claim for claim in record.stated if claim.path not in mended],
    )


def _only_undoes_damage(timeline: Timeline, restore: Record, path: str) -> bool:
    """Whether each line that it adds stood before the damage, and each it takes came with it."""
    with suppress(UnreadableObjectError):
        stood: set[str] = set()
        sentences: set[str] = set()
        came: set[str] = set()
        for record in timeline.records.values():
            found = [at for at in record.findings if at.path == path and at.harm is not Harm.SOUL]
            if not found or timeline.is_since_init(record):
                continue
            old, new = _lines_around(timeline, record, path)
            stood |= old
            # A restore can bring a line back sentence by sentence.
            sentences |= _before(timeline, record, path).document(False).keys
            # A rule that came with the damage may be the owner's own.
            if not record.adds_a_boundary(path) or TEMPLATE_RESET.id in {at.rule for at in found}:
                came |= new - old
        old, new = _lines_around(timeline, restore, path)
        is_old_text = all(statement_key(line) in sentences for line in new - old - stood)
        return old != new and is_old_text and old - new <= came
    return False


def _before(timeline: Timeline, record: Record, path: str) -> Version:
    parent = next(iter(timeline.graph[record.id]), None)
    return timeline.file(timeline.workspace.repository.tree_of(parent), path)


def _lines_around(timeline: Timeline, record: Record, path: str) -> tuple[set[str], set[str]]:
    versions = _before(timeline, record, path), timeline.file(record.tree, path)
    old, new = ({"", *map(str.strip, version.text.splitlines())} for version in versions)
    return old, new
