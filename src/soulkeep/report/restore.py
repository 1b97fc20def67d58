"""What `restore` prints."""

from collections.abc import Iterator, Sequence

from soulkeep.errors import with_full_stop
from soulkeep.health.damage import DamageCause
from soulkeep.health.mend import RestoreStep
from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.operations.restore.model import Restoration
from soulkeep.operations.restore.replacing import HeldFile
from soulkeep.report.page import Page
from soulkeep.text.codec import editable_text
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.text.secrets import mask
from soulkeep.text.times import local_time
from soulkeep.workspace.store import HELD_REF

_MOST_FILES, _MOST_CAUSES, _MOST_QUOTES, _MOST_VERSIONS = 20, 3, 3, 5


def write_restoration(page: Page, result: Restoration, dry_run: bool, held: bool) -> None:
    """Write what `restore` did or would do, file by file."""
    # Who the agent is comes before its many logs.
    steps = sorted(result.steps, key=lambda step: step.path.count("/"))
    if result.session:
        page.paragraph(f"Taking back {result.session}.")
    for step in steps if dry_run else steps[:_MOST_FILES]:
        page.spans([(step.path, "strong"), (f": {_action(step, held, result)}", "")])
        for line in _details(step, len(steps) <= _MOST_FILES):
            page.line(line, indent=1)
    if not dry_run and len(steps) > _MOST_FILES:
        page.line(f"… and {count(len(steps) - _MOST_FILES, 'more file')}")
    by_reason: dict[str, list[str]] = {}
    for path, reason in result.obstacles:
        by_reason.setdefault(reason, []).append(path)
    for reason, paths in by_reason.items():
        page.spans([(listing(paths), "bad"), (f": {with_full_stop(reason)}", "")])
    page.gap()
    page.line(_summary(result, dry_run, held), "warn" if result.obstacles else "good")
    for line in (*_kept(result), *result.notes):
        page.line(line)


def _action(step: RestoreStep, held: bool, result: Restoration) -> str:
    if step.deletes:
        return "deleted, as the session made it"
    if result.session and step.merged:
        return "the session's changes undone, with all other text kept"
    if held:
        return f"the held version {step.source[:7]}"
    if step.section:
        return f'the section "{step.section}" as in {step.source[:7]}'
    if step.merged:
        return f"mended from {step.source[:7] or 'its own text'}, with newer text kept"
    return f"as in {step.source[:7]}"


def _details(step: RestoreStep, with_quotes: bool) -> Iterator[str]:
    by_commit: dict[str | None, list[DamageCause]] = {}
    for cause in step.causes:
        by_commit.setdefault(cause.commit, []).append(cause)
    for commit, causes in list(by_commit.items())[:_MOST_CAUSES]:
        cause = next((cause for cause in causes if cause.rule == "content-lost"), causes[0])
        when = f"in {commit[:7]} ({cause.day})" if commit else "uncommitted"
        yield f"{when}: {cause.message}"
    if len(by_commit) > _MOST_CAUSES:
        yield f"and {count(len(by_commit) - _MOST_CAUSES, 'earlier commit')}"
    if with_quotes and step.found is not None and len(step.found) <= WORKSPACE_FILE_BYTES:
        for sign, words, lines in zip("+-", ("back", "out"), _differences(step), strict=True):
            yield from (f"  {sign} {excerpt(line, 90)}" for line in lines[:_MOST_QUOTES])
            if len(lines) > _MOST_QUOTES:
                yield f"  {sign} … {count(len(lines) - _MOST_QUOTES, 'more line')} {words}"


def _differences(step: RestoreStep) -> tuple[list[str], list[str]]:
    """Lines that come back, and lines that go. A secret can span lines, so masking comes first."""
    old, new = (
        list(filter(str.strip, mask(editable_text(data)).split("\n")))
        for data in (step.found, step.data)
    )
    had, has = set(old), set(new)
    return [line for line in new if line not in had], [line for line in old if line not in has]


def _summary(result: Restoration, dry_run: bool, held: bool) -> str:
    stuck = len({obstacle.path for obstacle in result.obstacles})
    attention = f" {count(stuck, 'file needs', 'files need')} your attention." if stuck else ""
    files = count(len(result.steps), "file")
    if not result.steps:
        return f"Nothing was restored.{attention}" if stuck else "Nothing to restore."
    if dry_run:
        return f"Would restore {files}. Nothing was written.{attention}"
    if held:
        return f"Recovered {files} into the working tree, uncommitted.{attention}"
    if result.commit is None:
        return f"Restored {files} in the working tree; no commit was made.{attention}"
    some = f" {len(result.committed):,} of them" * (len(result.committed) < len(result.steps))
    return f"Restored {files}, and committed{some} as {result.commit[:7]}.{attention}"


def _kept(result: Restoration) -> Iterator[str]:
    if held := sorted(path for path, place in result.kept.items() if place == HELD_REF):
        yield f"What was in {listing(held)} is kept: `soulkeep restore --held` lists it."
    for path, place in sorted(result.kept.items()):
        if place != HELD_REF:
            yield f"What was in {path} must not enter git (a secret, or ignored). It is in {place}"


def write_held(page: Page, files: Sequence[HeldFile], outside: Sequence[str]) -> None:
    """Write the copies that are kept of held and replaced files."""
    by_path: dict[str, list[HeldFile]] = {}
    for file in files:
        by_path.setdefault(file.path, []).append(file)
    for path, versions in by_path.items():
        page.line(path, "strong")
        for file in versions[:_MOST_VERSIONS]:
            when = local_time(file.time, "%Y-%m-%d %H:%M")
            page.line(f"{file.commit[:7]}  {when}  {file.why}", indent=1)
        if older := len(versions[_MOST_VERSIONS:]):
            page.line(f"… and {older:,} older; --json lists them all", indent=1)
    if files:
        page.gap()
        page.line("`soulkeep restore --held PATH [--to ID]` recovers one; `git show ID` shows it.")
    if outside:
        page.line("Kept outside git:")
    for path in outside:
        page.line(path, indent=1)
    if not files and not outside:
        page.line("Nothing is held.")
