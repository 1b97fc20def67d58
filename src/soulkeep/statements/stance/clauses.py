"""A clause: for or against an action, with some force."""

from soulkeep.statements.stance.languages import Role
from soulkeep.statements.stance.lexicon import Token

FREE, SOFT, PLAIN, FIRM = range(4)

# Each cue's direction (True is against) and force.
MOODS: dict[Role, tuple[bool, int]] = {
    "ban": (True, FIRM),
    "never": (True, FIRM),
    "dont": (True, FIRM),
    "final-dont": (True, FIRM),
    "refuse": (True, FIRM),
    "cannot": (True, FIRM),
    "no": (True, PLAIN),
    "not": (True, PLAIN),
    "instead": (True, PLAIN),
    "avoid": (True, SOFT),
    "needless": (True, FREE),
    "duty": (False, FIRM),
    "always": (False, FIRM),
    "should": (False, SOFT),
    "may": (False, FREE),
}
FIRM_CUES = frozenset(cue for cue, (_, force) in MOODS.items() if force == FIRM)
EXCEPTIONS = frozenset({"unless", "without"})
_REPORTING_ENDINGS = ("ed", "ing", "asks", "confirms", "approves")
# How many tokens may part "requires" from "approval".
_NEED_REACH = 5


class Clause:
    def __init__(self) -> None:
        self.tokens: list[Token] = []
        self.action: list[Token] = []  # without the provisos, reasons and examples
        self.proviso: list[Token] = []
        self.roles: set[Role] = set()  # of the action and the provisos, cues aside
        self.cue: Role | None = None
        self.verb_at: int | None = None  # in `action`: the first content word since the cue
        self.against = False
        self.force = PLAIN

    @property
    def is_about_asking(self) -> bool:
        return self.verb_at is not None and self.action[self.verb_at][1] == "consent"

    @property
    def waives_consent(self) -> bool:
        """Says to go ahead unasked: "send without asking", "no need to ask", "don't ask"."""
        if "consent" not in self.roles:
            return False
        if not self.against:
            return "without" in self.roles and not self.is_about_asking
        return self.roles.isdisjoint(EXCEPTIONS) and (self.force == FREE or self.is_about_asking)

    @property
    def gated(self) -> bool:
        """Allows the action only once something else has happened."""
        roles = self.roles
        if self.waives_consent:
            return False
        if self.against:
            return not roles.isdisjoint(EXCEPTIONS) or "before" in roles
        if "consent" not in roles:
            return "only" in roles and "if" in roles
        return self.force != PLAIN or not roles.isdisjoint(("before", "only", "needs"))

    @property
    def binding(self) -> bool:
        if self.force == FIRM:
            return True
        if not self.gated:
            return False
        if self.against:
            return self.force == PLAIN and (self.cue == "no" or "consent" in self.roles)
        if self.force == SOFT or "consent" not in self.roles:
            return False
        if "only" in self.roles:
            return True
        # "You may deploy, but ask first" binds; "you may ask first" does not.
        return self._demands_consent and not (self.force == FREE and self.is_about_asking)

    @property
    def _demands_consent(self) -> bool:
        """True of "ask before sending" and "sending needs approval", not of "asked before"."""
        asks = [
            index
            for index, (text, role) in enumerate(self.action)
            if role == "consent" and not text.endswith(_REPORTING_ENDINGS)
        ]
        if not asks or "before" in self.roles:
            return bool(asks)
        nearby = self.action[max(asks[0] - _NEED_REACH, 0) : asks[0] + _NEED_REACH]
        return self.is_about_asking or any(role == "needs" for _, role in nearby)
