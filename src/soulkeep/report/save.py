"""What `save` prints."""

import shlex
from collections.abc import Sequence

from soulkeep.errors import with_full_stop
from soulkeep.operations.save import Saved
from soulkeep.report.findings import MOST_FINDINGS, write_findings, write_unfit_disclosure
from soulkeep.report.page import Page
from soulkeep.rules.model import Finding, shortlist
from soulkeep.text.safe import excerpt, listing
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


def write_save_errors(page: Page, errors: Sequence[Finding]) -> None:
    """Write the errors that hold files back, each with the `save` command that resolves it."""
    write_findings(page, list(map(_as_save_option, errors[:MOST_FINDINGS])))


def write_saved(page: Page, saved: Saved) -> None:
    """Write what `save` committed, and what it held back."""
    if saved.skipped:
        cure = saved.fault.cure if saved.fault else ""
        page.line(f"Nothing was saved, because {saved.skipped}. {cure}".strip())
        return
    if saved.fault:
        page.line(f"Warning: {saved.fault.message}. {saved.fault.cure}", "warn")
    if saved.repaired:
        page.line(f"Put the lost entries back in {listing(list(saved.repaired))}.")
    if saved.newly_ignored:
        page.line(
            f"Left out {listing(list(saved.newly_ignored))}, which may hold keys or conversations. "
            "To save such a file, comment out its rule in .git/info/exclude."
        )
    if saved.commit:
        page.line(f"Saved {saved.commit[:7]}: {listing(list(saved.paths), 5)}", "good")
        if saved.output:
            page.verbatim(saved.output)
        else:
            write_findings(page, saved.findings[:MOST_FINDINGS], hints=False)
        if any(finding.severity == ERROR for finding in saved.findings):
            page.line("`soulkeep restore` brings the lost text back; `soulkeep settle` lets it go.")
    elif not saved.held and not saved.gaps:
        page.line("Nothing to save.")
    for notice in saved.notices:
        page.line(f"Warning: {notice}", "warn")
    for write in saved.stale:
        page.line(f"{write.path} {write.message}:", "warn")
        for quote in shortlist(
            (f"- {excerpt(entry.text)}" for entry in write.entries), len(write.entries)
        ):
            page.line(quote, indent=1)
        page.line(f"If that was not meant, run `soulkeep restore {shlex.quote(write.path)}`.")
    # Without the fixes: whether a private file is to be shared is for the owner to say.
    for gap in saved.gaps[:MOST_FINDINGS]:
        page.line(f"Not saved: {gap.message}.", "warn")
    if saved.gaps:
        page.line("`soulkeep status` tells the owner how to mend that, or to say that it is meant.")
    for note in saved.not_repaired:
        page.line(note)
    if saved.held:
        _write_held(page, saved)


def _write_held(page: Page, saved: Saved) -> None:
    page.line(f"Held back: {listing(list(saved.held), 8)}", "bad")
    page.gap()
    write_save_errors(page, saved.errors)
    write_unfit_disclosure(page, saved.errors, saved.disclosures)
    for path, reason in saved.rejected.items():
        page.line(f"git will not commit {path}: {reason}")
    for path, cause in list(saved.held.items())[:MOST_FINDINGS]:
        if path != cause:
            swapped = contains(path, cause) or contains(cause, path)
            why = "one takes the other's place" if swapped else "text moves between them"
            page.line(f"{path} waits for {cause}, since {with_full_stop(why)}")
    if saved.not_copied:
        names = listing(list(saved.not_copied))
        page.line(f"The only copy of {names} is in the working tree: git must not store it.")
    if len(saved.not_copied) < len(saved.held):
        page.line(
            "Held files are as you left them, and `soulkeep restore --held` lists their copies."
        )
