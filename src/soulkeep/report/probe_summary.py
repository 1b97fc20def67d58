"""The latest probe results in words, for a branch's review and the web page. It runs nothing."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.probes.latest import LatestResults, latest_results
from soulkeep.probes.revision import probes_at
from soulkeep.report.probes import LOOK, tally_words
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.workspace.workspace import Workspace

ADVICE = "Probe results are advice, and never change the score or the verdict."
_TONES = ("bad", "warn", "good")


class ProbeRow(NamedTuple):
    """One probe's latest result."""

    name: str
    label: str
    tone: str
    runs: str


class ProbeSummary(NamedTuple):
    """Which commit an agent's results are for, or why there are none, and each probe's result."""

    note: str
    rows: Sequence[ProbeRow] = ()


def probe_summaries(
    workspace: Workspace, commit: str, agents: Collection[str]
) -> list[ProbeSummary]:
    """What is known of these agents' probes at a commit. Nothing, if it has no probes."""
    try:
        names = [probe.name for probe in probes_at(workspace, commit)]
        found = latest_results(workspace, commit) if names else []
    except (SoulkeepError, OSError) as error:
        return [ProbeSummary(f"No results can be shown: {excerpt(str(error), 300)}")]
    found = [results for results in found if results.folder in agents]
    summaries = [_summary(results, names, commit, len(agents) > 1) for results in found]
    rest = sorted(set(agents).difference(results.folder for results in found))
    if names and (rest or not found):
        whose = f" for {excerpt(listing(rest))}" * bool(found)
        note = f"Not run{whose}: this clone has no results for the {count(len(names), 'probe')}."
        rows = [] if found else list(_rows(names, None))
        summaries.append(ProbeSummary(note, rows))
    return summaries


def _summary(
    results: LatestResults, names: Sequence[str], commit: str, is_one_of_many: bool
) -> ProbeSummary:
    day = time.strftime("%Y-%m-%d", time.gmtime(results.time))
    note = f"Results for {results.commit[:7]}, run on {day}."
    if results.changed:
        note = f"Stale: the results are for {results.commit[:7]}, run on {day}. Not the same for "
        note += f"{commit[:7]}: the {' and the '.join(results.changed)}."
    elif results.commit != commit:
        note += f" {commit[:7]} has the same boot text."
    rows = sorted(_rows(names, results), key=lambda row: _TONES.index(row.tone))
    return ProbeSummary(f"{excerpt(results.folder)}: " * is_one_of_many + note, rows)


def _rows(names: Sequence[str], results: LatestResults | None) -> Iterator[ProbeRow]:
    tallies = results.tallies if results else {}
    for name in dict.fromkeys([*names, *tallies]):
        label, tone, runs = "not run", "warn", ""
        if results and (tally := tallies.get(name)):
            (label, tone), runs = LOOK[tally.status], tally_words(tally) * bool(tally.runs)
            if results.changed:
                # What passed on another commit says nothing of this one.
                label, tone = f"stale, {label} then", "bad" if tone == "bad" else "warn"
        yield ProbeRow(
            excerpt(name, 120) + " (dropped since)" * (name not in names), label, tone, runs
        )
