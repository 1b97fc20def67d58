"""The page: its parts gathered, its size kept down, and its own code the only code allowed."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from soulkeep import __version__
from soulkeep.garbage import without_collection
from soulkeep.history.selection import Selection, spoken
from soulkeep.history.timeline import Timeline
from soulkeep.insight.agent_summaries import summarise_agents
from soulkeep.insight.growth import Claim, Growth
from soulkeep.insight.score.model import PENALTY, grade
from soulkeep.report.drift import drift_summary
from soulkeep.report.html import attention, charts, events, markup, souls
from soulkeep.report.score import arithmetic, tone_of
from soulkeep.rules.receipts.model import HOLDS
from soulkeep.text.safe import count

PAGE_BYTES = 4_800_000
_MOST_CLAIMS = 500


@without_collection()
def growth_html(
    timeline: Timeline,
    growth: Growth,
    selection: Selection,
    name: str,
    scope: Sequence[str] = (),
    hooks_problem: str | None = None,
    page_bytes: int = PAGE_BYTES,
) -> str:
    """`scope` says in words how the report was narrowed. The page passes `page_bytes` only if
    what it never leaves out does."""
    summaries = summarise_agents(timeline, growth, selection)
    concerns = attention.concerns_of(growth, hooks_problem)
    claims = [claim for period in growth.periods for claim in period.claims]
    worst = min(summaries.agents, key=lambda agent: agent.score.score)
    parts = {
        "growth": growth,
        "name": (len(growth.scores) == 1 and growth.name) or name,
        "scope": scope,
        "commits": sum(period.commits for period in growth.periods),
        "agents": summaries.agents,
        "several": len(summaries.agents) > 1,
        "worst": worst,
        "chosen": next((summary for summary in (worst, *summaries.agents) if summary.souls), worst),
        "scored_days": summaries.scored_days,
        "tally": sum((period.tally for period in growth.periods), Counter[str]()),
        "concerns": concerns,
        "verdict": attention.verdict_of(growth, concerns),
        "claims": _worth_listing(claims),
        "all_claims": len(claims),
        "backed_claims": sum(map(_is_backed, claims)),
        "caveats": [*growth.caveats, *summaries.caveats],
    }
    template = _environment().get_template("page.html")
    room = page_bytes * 3 // 4
    page, left_out = "", None
    while True:
        story = events.tell(timeline, growth, room)
        if story.left_out != left_out:
            told = {event.commit.record.id for _, some in story.periods for event in some}
            page, left_out = template.render(parts, story=story, told=told), story.left_out
        excess = len(page.encode()) - page_bytes
        if excess <= 0 or room <= 0:
            # Printed in a workflow, `##[` would be a command to GitHub's runner.
            return page.replace("##[", "#&#35;[")
        room -= excess + page_bytes // 10


def _is_backed(claim: Claim) -> bool:
    receipts = claim.record.receipts
    return bool(receipts) and all(receipt.status == HOLDS for receipt in receipts)


def _worth_listing(claims: Sequence[Claim]) -> list[Claim]:
    """Open errors first, then claims that have or needed a receipt, then the older ones."""

    def rank(claim: Claim) -> tuple[bool, bool]:
        is_open = claim.since_init and any(outcome.how is None for outcome in claim.outcomes)
        return not is_open, not (claim.since_init or claim.record.receipts)

    return sorted(claims, key=rank)[:_MOST_CLAIMS]


def _inlined(name: str) -> dict[str, Markup]:
    """One of the page's own files, and the hash by which the security policy allows it."""
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return {"text": Markup(text), "source": Markup(f"'sha256-{digest}'")}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=markup.finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Any] = {
        "prose": markup.prose,
        "quoted": markup.quoted,
        "spoken": spoken,
        "counted": count,
        "number": "{:,}".format,
        "grade": grade,
        "tone": tone_of,
        "arithmetic": arithmetic,
        "drift_summary": drift_summary,
        "loosened": charts.loosened,
    }
    environment.filters.update(filters)
    environment.globals.update(
        version=__version__,
        PENALTY=PENALTY,
        style=_inlined("report.css"),
        script=_inlined("report.js"),
        marked=markup.marked,
        chart=charts.chart,
        comparison=souls.comparison,
        FATES=souls.FATES,
        KINDS=events.KINDS,
        CHECK_TITLES=attention.CHECK_TITLES,
    )
    return environment
