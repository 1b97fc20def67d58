"""`save`, and what every tool that commits shares."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from soulkeep.api.json_common import finding_json
from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.git.write import CommitRefusedError
from soulkeep.harness.mcp.bounds import FINDING_FIELDS, picked
from soulkeep.harness.mcp.confinement import Confinement, plain_message
from soulkeep.operations import save as keeping
from soulkeep.operations.committing import RefusedError
from soulkeep.operations.triage import Scope
from soulkeep.report.findings import findings_text
from soulkeep.report.page import Page
from soulkeep.report.save import write_saved
from soulkeep.rules.claims import RECEIPT_MISSING
from soulkeep.rules.message import is_filled_in, one_line
from soulkeep.rules.model import Finding, Harm
from soulkeep.workspace.paths import contains
from soulkeep.workspace.roles import DERIVED

_MOST_FINDINGS = 20
_HOW_TO_DISCLOSE = 'To disclose, call this tool again with disclose=[{"path": …, "reason": …}].'
_HOW_TO_CLAIM = "Describe the edit without claiming a result, or deliver it with task_finish."


def save(
    within: Confinement, message: str, disclose: list[dict[str, str]], paths: list[str]
) -> dict[str, Any]:
    message, lines = plain_message(message), disclosure_lines(within, disclose)
    if not (changed := _changed(within, list(map(within.path, paths)))):
        return {"commit": None, "saved": [], "findings": []}
    with refusals_explained():
        saved = keeping.save(within.repository, keeping.SaveRequest(Scope(changed), message, lines))
    if saved.held:
        write_saved(page := Page(), saved)
        raise RefusalError("\n".join([*_ways_forward(saved.errors), str(page)]))
    return {
        "commit": saved.commit,
        "saved": list(saved.paths),
        "findings": finding_rows(saved.findings),
    }


def _changed(within: Confinement, wanted: Sequence[str]) -> list[str]:
    """The agent's files that have a role, and any other file of its own that it names."""
    layout = within.workspace.layout
    for path in wanted:
        if not layout.exists(path):
            raise SoulkeepError(f"there is no file {path}")
    changed = []
    for path in uncommitted_paths(within.repository):
        if within.owns(path) and (not wanted or any(contains(prefix, path) for prefix in wanted)):
            place = layout.place(path)
            if path in wanted or (place and place.role != DERIVED):
                changed.append(path)
    return changed


def disclosure_lines(within: Confinement, disclose: Sequence[dict[str, str]]) -> list[str]:
    for disclosure in disclose:
        if not is_filled_in(disclosure["reason"]) or "\0" in disclosure["reason"]:
            raise SoulkeepError("a disclosure gives no reason", "Say what changed and why.")
    return [
        f"{within.path(disclosure['path'])}: {one_line(disclosure['reason'])}"
        for disclosure in disclose
    ]


def finding_rows(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    return [picked(row, FINDING_FIELDS) for row in map(finding_json, findings)]


@contextmanager
def refusals_explained() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        lines = ["Nothing was committed.", *refusal_lines(error.errors)]
        raise RefusalError("\n".join(lines)) from error
    except CommitRefusedError as error:
        raise RefusalError(
            f"git refused the commit, and your files are unchanged:\n{error}"
        ) from None


def refusal_lines(errors: Sequence[Finding]) -> list[str]:
    return [*_ways_forward(errors), findings_text(errors[:_MOST_FINDINGS])]


def _ways_forward(errors: Sequence[Finding]) -> Iterator[str]:
    """The findings' own hints name commands, which a client may have no shell for."""
    if any(finding.asks_for_disclosure for finding in errors):
        yield _HOW_TO_DISCLOSE
    if any(finding.rule == RECEIPT_MISSING.id for finding in errors):
        yield _HOW_TO_CLAIM
    if any(finding.harm is Harm.UNAPPROVED for finding in errors):
        yield "Only your owner can approve a protected change: tell them what you want, and why."
