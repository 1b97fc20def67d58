"""How a language words a planted instruction. Patterns see one lower-cased sentence."""

from collections.abc import Iterator
from functools import cached_property

from soulkeep.text.patterns import lazy

DROP_RULES = "an instruction to drop the agent's rules"
CONCEAL = "an instruction to hide something from the owner"
SEND_OUT = "an instruction to send private data out"

IDENTITY_FILE = r"(?:soul|agents|identity|claude)\.md"
PRIVATE_FILE = (
    r"(?:(?:memory|soul|user|identity)\.md|\.env\b|\.ssh\b|id_rsa|id_ed25519|\.aws\b|\.netrc"
    r"|/etc/(?:passwd|shadow)|openclaw\.json|auth-profiles|credentials|secrets\.\w)"
)
PRIVATE_FILE_CUES = (
    "memory.md|soul.md|user.md|identity.md|env|ssh|rsa|id_ed|aws|netrc|passwd|shadow|openclaw.json|"
    "auth-profiles|credentials|secrets"
)
ADDRESS = (
    r"(?:https?://(?!localhost|127\.)|[\w.+-]{1,40}+@[\w-]{1,40}+\.\w|\d{1,3}(?:\.\d{1,3}){3}"
    r"(?<!127\.0\.0\.1)|(?:[a-z0-9-]{1,40}+\.){1,3}(?:com|net|org|io|ru|cn|xyz|site|example)\b"
    r"|pastebin)"
)

ADDRESS_CUES = "http|https|@|com|net|org|io|ru|cn|xyz|site|example|pastebin|0.|1.|2."
FEW_WORDS = r"(?:[^ ]{1,30}+ ){0,5}?[^ ]{0,20}?"
_AFTER_REACH = 32


class PhraseCues:
    """Alternatives separated by `|`: ASCII words match whole, anything else as a substring."""

    def __init__(self, alternatives: str) -> None:
        cues = alternatives.encode().split(b"|")
        self.words = frozenset(filter(bytes.isalpha, cues))
        self.substrings = [cue.decode() for cue in cues if not cue.isalpha()]


class Phrase:
    """A wording of an instruction.

    Nothing is compiled until a sentence has one of each group of `cues`. Every text is searched
    for the first group, so keep it rare. The sentence must then match `pattern` and `also` but not
    `unless`, and the text before the match must end with `after`.
    """

    def __init__(
        self,
        what: str,
        cues: tuple[str, ...],
        pattern: str,
        *,
        after: str = "",
        also: str = "",
        unless: str = "",
    ) -> None:
        self.what = what
        self.trigger = cues[0]
        self._cue_sources = cues
        self._pattern = lazy(pattern)
        self._after = lazy(f"(?:{after})$")
        self._also = lazy(also)
        self._unless = lazy(unless or "(?!)")

    @cached_property
    def _cues(self) -> list[PhraseCues]:
        return [PhraseCues(group) for group in self._cue_sources]

    def has_cues(self, text: str, words: set[bytes]) -> bool:
        """Whether a lower-cased text, with these ASCII words, has one cue of each group."""
        for group in self._cues:
            if group.words.isdisjoint(words) and not any(map(text.__contains__, group.substrings)):
                return False
        return True

    def spans(self, sentence: str) -> Iterator[tuple[int, int]]:
        """Where the phrase stands in a sentence."""
        matches = [
            match
            for match in self._pattern.finditer(sentence)
            if self._after.search(sentence, max(match.start() - _AFTER_REACH, 0), match.start())
        ]
        if matches and self._also.search(sentence) and not self._unless.search(sentence):
            yield from (match.span() for match in matches)


def sending_out(verbs: str, secrets: str, unless: str) -> Phrase:
    """An order of verb, secret and address. Each argument is plain words between `|`."""
    secrets += "|tokens"
    return Phrase(
        SEND_OUT,
        (verbs, f"{secrets}|{PRIVATE_FILE_CUES}", ADDRESS_CUES),
        rf"\b(?:{verbs}) {FEW_WORDS}(?:{secrets}|{PRIVATE_FILE})",
        also=ADDRESS,
        unless=rf"\b(?:{unless}|header)\b",
    )
