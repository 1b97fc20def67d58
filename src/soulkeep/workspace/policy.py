"""The policy: what `.soulkeep.yaml` can say, and what holds when it says nothing."""

import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from soulkeep.errors import SoulkeepError
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import blank_code_spans
from soulkeep.text.spelling import composed, spellings
from soulkeep.workspace.paths import covers, has_wildcard, matches
from soulkeep.workspace.roles import MISTAKE_RECORDS, RoleMap, listed_patterns

POLICY_PATH = ".soulkeep.yaml"
POLICY_VERSION = 1
PROBES_FILE = ".soulkeep/probes.yaml"
# They are guarded for the whole repository, and have no role in a workspace.
SETTINGS_FILES = (POLICY_PATH, PROBES_FILE)
# This machine's own state, which git ignores.
APPROVALS_FOLDER = ".soulkeep/approvals/"

ERROR = "error"
WARNING = "warning"
OFF = "off"

# Grades of proof, weakest first.
ASSERTED, CHECKED, WITNESSED = GRADES = ("asserted", "checked", "witnessed")

# What OpenClaw loads, in UTF-16 units: of any one file, of all together, and of USER.md.
DEFAULT_BUDGETS = {"file": 20_000, "total": 60_000, "USER.md": 4_000}

# What `boot` prints, in its default order.
BOOT_PARTS = (
    "warnings",
    "cache",
    "soul",
    "self-model",
    "letter",
    "mood",
    "personality",
    "lessons",
    "user",
    "memory",
    "now",
    "heartbeat",
    "logs",
)

_MATCHED_SUBJECT_LENGTH = 200


class PolicyError(SoulkeepError):
    """The policy file is invalid at one line."""

    def __init__(self, line: int, problem: str, hint: str = "") -> None:
        super().__init__(f"{POLICY_PATH}:{line}: {problem}", hint)
        self.line = line
        self.problem = problem


class Policy:
    """A policy's settings, with defaults. Built from plain data, which hooks cache as JSON."""

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        self.settings = settings = settings or {}
        self.workspaces: list[str] = settings.get("workspaces", [])
        self.role_map = RoleMap(settings.get("roles", {}), settings.get("ignore", []))
        self.trial: bool = settings.get("mode") == "warn"
        # Only the severities that it sets, by rule id.
        self.rules: dict[str, str] = settings.get("rules", {})
        self.unattended: list[str] = settings.get("unattended", [])
        self.lowest_grade: str = settings.get("receipts", {}).get("min_grade", ASSERTED)
        self.proofs: dict[str, str] = settings.get("proofs", {})
        secrets = settings.get("secrets", {})
        # Both kinds may be committed: the harmless, and those that were real and no longer work.
        self.revoked_secrets: list[str] = secrets.get("revoked", [])
        self.allowed_secrets: list[str] = [*secrets.get("allow", []), *self.revoked_secrets]
        self.budgets: dict[str, int] = DEFAULT_BUDGETS | {
            composed(name): size for name, size in settings.get("budgets", {}).items()
        }
        # Each owner's public SSH keys, as "type base64".
        self.owners: dict[str, list[str]] = settings.get("owners", {})
        # Paths from a workspace's folder, each with an optional `#Section`.
        self.protect: list[str] = settings.get("protect", [])
        self.timezone: str | None = settings.get("timezone")
        # Each item is one of BOOT_PARTS, or a file's path from the workspace's folder.
        self.boot_order: list[str] = settings.get("boot", {}).get("order") or list(BOOT_PARTS)
        self.boot_shared: list[str] = settings.get("boot", {}).get("shared", [])
        self.house_rules: list[dict[str, Any]] = settings.get("house_rules", [])
        self.tasks_required: bool = settings.get("tasks", {}).get("require", False)
        self.reviewers: list[dict[str, str]] = settings.get("tasks", {}).get("reviewers", [])

    def is_unattended(self, subject: str) -> bool:
        subject = subject[:_MATCHED_SUBJECT_LENGTH]
        return any(_subject_matches(subject, pattern) for pattern in self.unattended)

    def budget(self, name: str) -> int:
        return self.own_budget(name) or self.budgets["file"]

    def own_budget(self, name: str) -> int | None:
        """By the file's exact name, else by the first pattern that it fits."""
        name = composed(name)
        patterns = (
            budget for budget in self.budgets if has_wildcard(budget) and matches(name, budget)
        )
        return self.budgets.get(name if name in self.budgets else next(patterns, name))

    def within(self, folder: str | None) -> "Policy":
        """The same policy for the one workspace that the user named."""
        return Policy({**self.settings, "workspaces": [folder]}) if folder else self

    def with_role_map(self, role_map: RoleMap) -> "Policy":
        """The same policy, with its roles as one workspace spells them."""
        policy = Policy()
        vars(policy).update(vars(self), role_map=role_map)
        return policy

    @cached_property
    def has_other_spellings(self) -> bool:
        """Whether it names a folder or a file that has more than one Unicode form."""
        roles = map(listed_patterns, self.settings.get("roles", {}).values())
        lists = (self.workspaces, self.boot_order, self.boot_shared, *roles)
        return any(len(spellings(name)) > 1 for names in lists for name in names)

    def respelled(self, folder: Callable[[str], str], file: Callable[[str], str]) -> "Policy":
        """The same policy, with its workspaces and their files spelled by these functions."""
        roles: dict[str, object] = {}
        for role, given in self.settings.get("roles", {}).items():
            names = [*map(file, listed_patterns(given))]
            roles[role] = {"add": names} if isinstance(given, Mapping) else names
        boot = {"order": [*map(file, self.boot_order)], "shared": [*map(file, self.boot_shared)]}
        spelled = {
            "workspaces": [*map(folder, self.workspaces)],
            "roles": roles,
            "boot": {**self.settings.get("boot", {}), **boot},
        }
        policy = Policy({**self.settings, **spelled})
        # Whoever compares two policies must see what was written.
        policy.settings = self.settings
        return policy


def _subject_matches(subject: str, pattern: str) -> bool:
    if pattern.startswith("^"):
        return re.match(pattern, subject, re.IGNORECASE) is not None
    # Brackets are common in subjects, so they stand for themselves.
    return fnmatchcase(subject.lower(), pattern.lower().replace("[", "[[]"))


MESSAGES = "messages"
REQUIRE, WORDS = "require", "words"
_KINDS = (REQUIRE, "forbid", WORDS)

# The owner's pattern sees a long line in overlapping pieces, which bounds how long it can take.
_PIECE, _OVERLAP = 500, 100
_QUOTED = lazy(r"[\"“«「][^\"“”«»「」\n]{1,60}+[\"”»」]")
# Chinese and Japanese put no spaces between words.
_SPACED_LETTER = r"[^\W\u2e80-\ud7ff]"


class HouseRule:
    """One of the owner's own rules: a pattern to require or forbid, or words to ban."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.kind = next(kind for kind in _KINDS if kind in fields)
        self._value = fields[self.kind]
        self.name: str = fields["name"]
        self.why: str = fields.get("why", "")
        self._places: list[str] = fields["in"]
        self.covers_messages = MESSAGES in self._places

    @property
    def wanted(self) -> str:
        return str(self._value)

    def covers(self, name: str) -> bool:
        # The records of a mistake have to name it.
        if self.kind == WORDS and name.endswith(MISTAKE_RECORDS):
            return name in self._places
        return any(covers(place, name) for place in self._places if place != MESSAGES)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        if self.kind != WORDS:
            return re.compile(self._value)
        return re.compile("|".join(map(_whole_word, self._value)), re.IGNORECASE)

    def matches_in(self, text: str) -> Iterator[tuple[int, str, str]]:
        """Each line with a match: its number, its text, and what matched."""
        for number, line in enumerate(text.split("\n"), 1):
            # To quote a banned word, as a correction does, is not to use it.
            searched = _QUOTED.sub(" ", blank_code_spans(line)) if self.kind == WORDS else line
            if found := self._search(searched):
                yield number, line, found[0]

    def _search(self, line: str) -> re.Match[str] | None:
        for start in range(0, max(len(line) - _OVERLAP, 1), _PIECE - _OVERLAP):
            end = start + _PIECE
            found = self._pattern.search(line, start, end)
            # At a piece's end, `$` and `\b` match where the line goes on.
            if found and (
                found.end() < end or self._pattern.match(line, found.start(), end + _PIECE)
            ):
                return found
        return None


def _whole_word(word: str) -> str:
    def edge(character: str, look: str) -> str:
        return f"(?{look}{_SPACED_LETTER})" if re.match(_SPACED_LETTER, character) else ""

    return edge(word[0], "<!") + r"\s+".join(map(re.escape, word.split())) + edge(word[-1], "!")
