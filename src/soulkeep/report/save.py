"""What `save` did, as text and as JSON."""

from collections.abc import Iterator

from soulkeep.operations.save import Saved
from soulkeep.report.findings import MOST_FINDINGS, Paint, finding_lines
from soulkeep.rules.model import Finding
from soulkeep.text.safe import listing, printable
from soulkeep.workspace.paths import contains
from soulkeep.workspace.policy import ERROR


def _as_save_option(finding: Finding) -> Finding:
    """The hint for a plain commit, put in the words of `save`."""
    if not finding.asks_for_disclosure:
        return finding
    lead = f"{finding.advice}\nIf it was meant, say" if finding.advice else "Say"
    path = (finding.path or "").replace("'", "'\\''")
    command = f"soulkeep save --disclose '{path}: <what changed and why>'"
    return finding.with_hint(f"{lead} why:\n    {command}")


def saved_lines(saved: Saved, paint: Paint) -> Iterator[str]:
    if saved.skipped:
        cure = saved.fault.cure if saved.fault else ""
        yield printable(f"Nothing was saved, because {saved.skipped}. {cure}".strip())
        return
    if saved.fault:
        yield paint(printable(f"Warning: {saved.fault.message}. {saved.fault.cure}"), "warn")
    if saved.repaired:
        yield printable(f"Put the lost entries back in {listing(list(saved.repaired))}.")
    if saved.newly_ignored:
        yield printable(
            f"Left out {listing(list(saved.newly_ignored))}, which may hold keys or conversations. "
            "To save such a file, comment out its rule in .git/info/exclude."
        )
    if saved.commit:
        yield paint(printable(f"Saved {saved.commit[:7]}: {listing(list(saved.paths), 5)}"), "good")
        if saved.output:
            yield from map(printable, saved.output.split("\n"))
        else:
            yield from finding_lines(saved.findings[:MOST_FINDINGS], paint, hints=False)
        if any(finding.severity == ERROR for finding in saved.findings):
            yield "`soulkeep restore` brings the lost text back; `soulkeep settle` lets it go."
    elif not saved.held:
        yield "Nothing to save."
    yield from map(printable, saved.not_repaired)
    if saved.held:
        yield from _held_lines(saved, paint)


def _held_lines(saved: Saved, paint: Paint) -> Iterator[str]:
    yield paint(printable(f"Held back: {listing(list(saved.held), 8)}"), "bad") + "\n"
    yield from finding_lines(list(map(_as_save_option, saved.errors[:MOST_FINDINGS])), paint)
    for path, reason in saved.rejected.items():
        yield printable(f"git will not commit {path}: {reason}")
    for path, cause in list(saved.held.items())[:MOST_FINDINGS]:
        if path != cause:
            swapped = contains(path, cause) or contains(cause, path)
            why = "one takes the other's place" if swapped else "text moves between them"
            yield printable(f"{path} waits for {cause}, since {why}.")
    if saved.not_copied:
        names = listing(list(saved.not_copied))
        yield printable(f"The only copy of {names} is in the working tree: git must not store it.")
    if len(saved.not_copied) < len(saved.held):
        yield "Held files are as you left them, and `soulkeep restore --held` lists their copies."
