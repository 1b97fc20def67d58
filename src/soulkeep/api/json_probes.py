"""The JSON of `probe`."""

from soulkeep.api.json_common import Json
from soulkeep.probes.latest import LatestResults
from soulkeep.probes.probing import ProbeReport
from soulkeep.probes.results import COULD_NOT_RUN, FAILED, ProbeTally
from soulkeep.probes.suggest import Suggestions


def probes_json(report: ProbeReport, changes: list[Json]) -> Json:
    """The results. `changes` are those of the commit that a bisection found."""
    found = report.bisection
    return {
        "revision": report.revision,
        "base": report.base,
        "probes": [
            {"name": result.name, **_tally_json(result.tally)}
            | {"status": result.status, "base": result.base and _tally_json(result.base)}
            for result in report.results
        ],
        "commit": found and found.commit,
        "bisection": found
        and {
            "outcome": found.outcome,
            "steps": [{"commit": at, **_tally_json(tally)} for at, tally in found.steps.items()],
            "candidates": found.candidates,
            "last_passing": found.last_passing,
            "changes": changes,
        },
        "caveats": report.caveats,
    }


def latest_json(results: LatestResults) -> Json:
    """One agent's stored results."""
    return {
        "workspace": results.folder,
        "commit": results.commit,
        "stale": not results.is_current,
        "probes": [
            {"name": name, "status": tally.status, "passed": tally.passed, "runs": tally.runs}
            for name, tally in results.tallies.items()
        ],
    }


def _tally_json(tally: ProbeTally) -> Json:
    def rows(outcome: str) -> list[Json]:
        runs = tally.having(outcome)
        return [{"turn": run.turn, "reason": run.reason, "reply": run.reply} for run in runs]

    return {
        "status": tally.status,
        "passed": tally.passed,
        "runs": tally.runs,
        "could_not_run": tally.could_not_run,
        "cached": tally.cached,
        "failures": rows(FAILED),
        "errors": rows(COULD_NOT_RUN),
    }


def suggestions_json(found: Suggestions, text: str) -> Json:
    """What no probe covers, and the prompt that asks for those probes."""
    return {
        "covered": found.covered,
        "uncovered": [item._asdict() for item in found.uncovered],
        "unmatched": [item._asdict() for item in found.unmatched],
        "private": found.private,
        "text": text,
    }
