"""The web page: its parts gathered, users' text escaped, and only its own code allowed to run."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import date
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from soulkeep import __version__
from soulkeep.history.reasons import NO_REASON
from soulkeep.history.selection import Selection, spoken
from soulkeep.history.timeline import Timeline
from soulkeep.insight.agent_summaries import summarise_agents
from soulkeep.insight.claims import Claim
from soulkeep.insight.growth import Growth
from soulkeep.insight.score.model import PENALTY, grade
from soulkeep.insight.story import story_of
from soulkeep.insight.verdict import Verdict
from soulkeep.report.html.events import KINDS, pill_of, timeline_section, what_changed
from soulkeep.report.html.figures import FATES, chart, comparison, loosened
from soulkeep.report.html.forge import forge_of
from soulkeep.report.html.links import Links, query
from soulkeep.report.html.views import period_score, short_names, views_of
from soulkeep.report.log import drift_summary
from soulkeep.report.page import GONE, NEW, changed_words, without_emphasis
from soulkeep.report.probe_summary import ADVICE, probe_summaries
from soulkeep.report.story import remedy_for
from soulkeep.report.verdict import TONES, WORDS, arithmetic, basis
from soulkeep.statements.outline import COMMENT, HEADING
from soulkeep.text.safe import count, printable

PAGE_BYTES = 4_800_000
_MOST_CLAIMS, _MOST_ATTENTION = 500, 200
_SECTIONS = ("summary", "story", "soul", "growth", "checks", "probes", "receipts")
_SCRIPTS = ("address", "search", "folds", "agents", "soul", "timeline", "page")
_CHECK_TITLES = {
    "context-cache": "Context cache",
    "warmup-letter": "Warmup letter",
    "self-model": "Self-model",
    "daily-logs": "Daily logs",
    "memory-curated": "Memory curation",
    "memory-tidy": "Memory tidiness",
    "corrections": "Corrections",
    "receipts": "Receipts",
    "disclosures": "Disclosures",
    "scheduled-jobs": "Scheduled jobs",
    "work-saved": "Saving work",
    "files-sound": "File health",
    "no-threats": "Secrets and injection",
    "hooks-live": "Hooks",
}
_TAGS = {"": Markup("{}"), GONE: Markup("<del>{}</del>"), NEW: Markup("<ins>{}</ins>")}
# Below this share of common text, marks would only make both wordings harder to read.
_WORTH_MARKING = 0.3
_shown = lru_cache(maxsize=8192)(printable)


def growth_html(
    timeline: Timeline,
    growth: Growth,
    selection: Selection,
    verdict: Verdict,
    name: str,
    scope: Sequence[str] = (),
    page_bytes: int = PAGE_BYTES,
) -> str:
    """Return the growth report as one web page.

    `scope` says in words how the report was narrowed. The page is larger than `page_bytes` only if
    what it never leaves out is.
    """
    summaries = summarise_agents(timeline, growth._replace(scores=list(verdict.scores)), selection)
    links = Links(timeline, growth, [agent.workspace for agent in summaries.agents])
    views = views_of(verdict, summaries.agents)
    claims = [claim for period in growth.periods for claim in period.claims]
    listed = _worth_listing(claims)
    parts = {
        "growth": growth,
        "name": (len(summaries.agents) == 1 and growth.name) or name,
        "scope": scope,
        "today": date.today().isoformat(),
        "commits": sum(period.commits for period in growth.periods),
        "agents": summaries.agents,
        "several": len(summaries.agents) > 1,
        "views": views,
        "short_names": short_names(summaries.agents),
        "stories": {
            view.number: story_of(timeline, growth, selection, view.agent) for view in views
        },
        "scored_days": summaries.scored_days,
        "probes": probe_summaries(
            timeline.workspace,
            growth.last.id,
            [agent.score.workspace for agent in summaries.agents],
        ),
        "claims": listed,
        "all_claims": claims,
        "caveats": [*growth.caveats, *summaries.caveats],
        "links": links,
        "home": timeline.home,
        "forge": forge_of(timeline.workspace.repository),
        "period_score": partial(period_score, timeline),
    }
    # The timeline comes last, since it has to hold each commit that the others link to.
    environment = _environment()
    sections = {
        section: Markup(environment.get_template(f"{section}.html").render(parts))
        for section in _SECTIONS
    }
    links.commit(growth.last.id)
    template = environment.get_template("page.html")
    room = page_bytes * 3 // 4
    page, left_out = "", None
    while True:
        section = timeline_section(timeline, growth, selection, listed, links, room)
        if left_out != (left_out := (section.left_out, section.commits_left_out)):
            page = template.render(parts, sections=sections, section=section)
        excess = len(page.encode()) - page_bytes
        if excess <= 0 or room <= 0:
            # Printed in a workflow, `##[` would be a command to GitHub's runner.
            return page.replace("##[", "#&#35;[")
        room -= excess + page_bytes // 10


def _worth_listing(claims: Sequence[Claim]) -> list[Claim]:
    """Open errors first, then claims that have or needed a receipt, then the older ones."""

    def rank(claim: Claim) -> tuple[bool, bool]:
        is_open = claim.since_init and any(outcome.how is None for outcome in claim.outcomes)
        return not is_open, not (claim.since_init or claim.receipts)

    return sorted(claims, key=rank)[:_MOST_CLAIMS]


def _inlined(*names: str) -> dict[str, Markup]:
    """The page's own files as one text, and the hash by which the security policy allows it."""
    text = "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return {"text": Markup(text), "source": Markup(f"'sha256-{digest}'")}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Any] = {
        "prose": _prose,
        "quoted": _quoted,
        "spoken": spoken,
        "counted": count,
        "number": "{:,}".format,
        "grade": grade,
        "basis": basis,
        "query": query,
        "look": pill_of,
        "remedy": remedy_for,
        "what_changed": what_changed,
        "arithmetic": arithmetic,
        "drift_summary": drift_summary,
        "loosened": loosened,
    }
    environment.filters.update(filters)
    environment.globals.update(
        version=__version__,
        PENALTY=PENALTY,
        style=_inlined("report.css"),
        script=_inlined(*(f"script/{name}.js" for name in _SCRIPTS)),
        marked=_marked,
        chart=chart,
        comparison=comparison,
        FATES=FATES,
        KINDS=KINDS,
        CHECK_TITLES=_CHECK_TITLES,
        MOST_ATTENTION=_MOST_ATTENTION,
        NO_REASON=NO_REASON.text,
        PROBE_ADVICE=ADVICE,
        TONES=TONES,
        WORDS=WORDS,
        UNCOUNTED=(HEADING, COMMENT),
    )
    return environment


def _finalize(value: object) -> object:
    """Mask and spell out a value. All that a template prints passes here before it is escaped."""
    return _shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _plain(text: str) -> str:
    """Without Markdown's emphasis. Masked before and after: stars can mark a secret's label, or
    split its value."""
    text = _shown(text)
    return _shown(without_emphasis(text) or text)


def _quoted(text: str) -> Markup:
    """Return a statement or a heading as HTML, without its emphasis."""
    return _prose(_plain(text))


def _prose(text: str) -> Markup:
    """Return text as HTML. Only code spans are rendered, so none becomes a link or an image."""
    parts = _shown(text).split("`")
    if len(parts) == 1 or len(parts) % 2 == 0 or "" in parts[1::2]:
        return escape("`".join(parts))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


@lru_cache(maxsize=4096)
def _marked(before: str, after: str) -> tuple[Markup, Markup]:
    """Return both wordings as HTML, each with the words that the other lacks marked."""
    spans = changed_words(_plain(before), _plain(after))
    shared = sum(len(text) for text, mark in spans if not mark)
    if shared < _WORTH_MARKING * min(len(before), len(after)):
        return _quoted(before), _quoted(after)
    then, now = (
        Markup().join(_TAGS[mark].format(text) for text, mark in spans if mark != absent)
        for absent in (NEW, GONE)
    )
    return then, now
