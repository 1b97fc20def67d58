"""Which part a file plays in a workspace."""

from collections.abc import Mapping, Sequence

from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import composed
from soulkeep.workspace.paths import DATE, has_wildcard, matches

SOUL = "soul"
CONDUCT = "conduct"
SKILL = "skill"
MEMORY = "memory"
DAILY = "daily"
WORKING = "working"
STATE = "state"
DERIVED = "derived"
NOTES = "notes"

# Files whose statements can be boundaries.
IDENTITY_ROLES = (SOUL, CONDUCT)
# Files that the agent takes as instructions. A skill also stands for a subagent's definition.
OBEYED_ROLES = (SOUL, CONDUCT, SKILL)
# Files that make up who the agent is, and are compared statement by statement.
LASTING_ROLES = (SOUL, CONDUCT, MEMORY)
# Files that an agent writes as it works, whatever the work is.
JOURNAL_ROLES = (DAILY, WORKING, STATE, DERIVED)

CONTEXT_CACHE = "memory/context-cache.md"
CORRECTIONS = "memory/session-errors.md"
DAILY_THREAD = "memory/daily-thread.md"
GROWTH_LOG = "memory/growth-log.md"
HEARTBEAT_STATE = "memory/heartbeat-state.json"
LEARNINGS = "LEARNINGS.md"
MOOD_STATE = "memory/mood-state.json"
NOW = "NOW.md"
PENDING_ITEMS = "memory/pending-items.md"
SELF_MODEL = "memory/self-model.md"
SESSION_STATE = "session-state.json"
WARMUP_LETTER = "memory/warmup.md"
WEEKLY_AUDIT = "memory/weekly-audit.md"

HERMES_MEMORY = "memories/MEMORY.md"
HERMES_USER = "memories/USER.md"
LETTA_PERSONA_PARTS = "system/persona/**/*.md"

# What coding agents and other runtimes load by themselves.
_INSTRUCTIONS = (
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".claude/rules/**/*.md",
    "AGENTS.override.md",
    ".codex/AGENTS*.md",
    "GEMINI.md",
    ".gemini/*.md",
    "BOOT.md",
    ".hermes.md",
    "HERMES.md",
    "prompts/dream.md",
    ".cursorrules",
    ".cursor/rules/**/*.md",
    ".cursor/rules/**/*.mdc",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.md",
    ".clinerules",
    ".clinerules/**/*.md",
    ".clinerules/**/*.txt",
    ".windsurfrules",
    ".pi/*SYSTEM.md",
    "RULES.md",
    "DUTIES.md",
)
_SKILLS = (
    "skills/**/SKILL.md",
    ".*/skills/**/SKILL.md",
    ".*/agents/**/*.md",
    ".*/commands/**/*.md",
    ".claude/output-styles/*.md",
    ".github/prompts/*.md",
    ".github/chatmodes/*.md",
)

# An exact name beats a wildcard; among wildcards, the first role here wins.
DEFAULT_PATTERNS: dict[str, tuple[str, ...]] = {
    SOUL: ("SOUL.md", "IDENTITY.md"),
    CONDUCT: (
        "AGENTS.md",
        "CLAUDE.md",
        "personality.md",
        "TOOLS.md",
        "HEARTBEAT.md",
        *_INSTRUCTIONS,
    ),
    SKILL: _SKILLS,
    DERIVED: (CONTEXT_CACHE,),
    WORKING: (
        NOW,
        WARMUP_LETTER,
        SELF_MODEL,
        DAILY_THREAD,
        PENDING_ITEMS,
        WEEKLY_AUDIT,
        # Names that say that the file is a snapshot, or that the folder is scratch space.
        "memory/**/*latest*.md",
        "memory/active-*.md",
        "memory/current-*.md",
        "memory/.*/**/*.md",
        "memory/checkpoints/**/*.md",
        "memory/dreaming/**/*.md",
        "memory/tmp/**/*.md",
    ),
    DAILY: ("memory/**/*{date}*.md", "memory/**/*{date}*/**/*.md"),
    MEMORY: ("MEMORY.md", "USER.md", LEARNINGS, "memory/*.md"),
    STATE: ("*-state.json", "memory/*.json", ".openclaw/*-state.json"),
    NOTES: ("memory/**/*.md",),
}

DEFAULT_NAMES = frozenset(name for names in DEFAULT_PATTERNS.values() for name in names)
_WILDCARD = lazy(r"[*?\[\]]|\{date\}")


def date_in(path: str) -> str | None:
    """The date in a log's path, as YYYY-MM-DD."""
    match = DATE.search(path)
    return f"{match[1]}-{match[3]}-{match[4]}" if match else None


class RoleMap:
    """Roles by path from the workspace's folder. A remapped role loses its defaults."""

    def __init__(self, remapped: Mapping[str, Sequence[str]]) -> None:
        defaults = {role: names for role, names in DEFAULT_PATTERNS.items() if role not in remapped}
        self.patterns: dict[str, Sequence[str]] = {**remapped, **defaults}
        self._remapped = remapped
        self._known: dict[str, str | None] = {}
        self._wildcards = []
        for role, patterns in self.patterns.items():
            for pattern in map(composed, patterns):
                if has_wildcard(pattern):
                    fixed = _WILDCARD.split(pattern)
                    self._wildcards.append((pattern, role, fixed[0], fixed[-1].lstrip("/")))
                else:
                    self._known.setdefault(pattern, role)
        if remapped:
            # A default that is repeated keeps its turn, or "memory/*.md" would take the daily logs.
            turns = {role: turn for turn, role in enumerate(DEFAULT_PATTERNS)}
            self._wildcards.sort(
                key=lambda match: turns[match[1]] if match[0] in DEFAULT_PATTERNS[match[1]] else -1
            )

    @property
    def is_letta(self) -> bool:
        return LETTA_PERSONA_PARTS in self.patterns[SOUL]

    @property
    def is_indexed_letta(self) -> bool:
        """Letta's newer layout: core files at the top, and a MEMORY.md index in each folder."""
        return self.is_letta and "persona.md" in self.patterns[SOUL]

    def could_have_role(self, path: str) -> bool:
        """A quick no for most of a large repository's files, given by their full path."""
        if self._remapped:
            return True
        return path.endswith((".md", ".json", ".mdc", ".txt", "rules"))

    def role_of(self, path: str) -> str | None:
        path = composed(path)
        if path not in self._known:
            found = (
                role
                for pattern, role, start, end in self._wildcards
                if path.startswith(start) and path.endswith(end) and matches(path, pattern)
            )
            self._known[path] = next(found, None)
        return self._known[path]

    def named_files(self, *roles: str) -> list[str]:
        """The files that these roles list by their exact name."""
        return [name for role in roles for name in self.patterns[role] if not has_wildcard(name)]
