"""The words that can give a secret away, and a text with those of them that it holds."""

from soulkeep.text.fold import with_plain_spaces
from soulkeep.text.lang import ascii_and_foreign
from soulkeep.text.scanning import Words, is_beyond_latin, non_ascii

TOKEN_LABELS, FOREIGN_TOKEN_LABELS = ascii_and_foreign("token_labels")
PASSWORD_LABELS, FOREIGN_PASSWORD_LABELS = ascii_and_foreign("password_labels")
# How each label of a password in prose starts, in lower-case ASCII.
PASSWORD_CUES, FOREIGN_PASSWORD_CUES = ascii_and_foreign("password_cues")
PHRASE_CUES, FOREIGN_PHRASE_CUES = ascii_and_foreign("recovery_phrase_cues")
BASIC_CUES = ("basic ", "auth")

# Commands, and words that each private key's header and each webhook's address has.
_OTHER_CUES = ("bearer", "mysql", "curl", "private", "hook")
_CUES = Words(
    {*TOKEN_LABELS, *PASSWORD_LABELS, *PASSWORD_CUES, *PHRASE_CUES, *BASIC_CUES, *_OTHER_CUES},
    anchors="kpcm",
)
_FOREIGN_CUES = {*FOREIGN_TOKEN_LABELS, *FOREIGN_PASSWORD_LABELS}
_FOREIGN_CUES |= {*FOREIGN_PASSWORD_CUES, *FOREIGN_PHRASE_CUES}


class CuedText:
    """A text in the forms that the detectors search, which all have the same offsets."""

    __slots__ = ("cues", "foreign", "lowered", "narrow", "text")

    def __init__(self, text: str) -> None:
        # The characters that are not ASCII, without the others.
        self.foreign = foreign = non_ascii(text)
        if foreign and with_plain_spaces(foreign) != foreign:
            text = with_plain_spaces(text)
        self.text = text
        # One byte per character keeps the offsets, and bytes are the fastest to search.
        self.narrow = text.encode("ascii", "replace")
        self.lowered = self.narrow.lower().decode()
        # Each is looked for once, however many detectors want it. Most short texts have none.
        self.cues = _CUES.found_in(self.lowered)
        if foreign and is_beyond_latin(foreign):
            # Looking for one character is many times faster.
            self.cues.update([cue for cue in _FOREIGN_CUES if cue[0] in foreign and cue in foreign])

    def among(self, cues: tuple[str, ...]) -> list[str]:
        """Those of `cues` that the text holds, in their order."""
        return [] if self.cues.isdisjoint(cues) else [cue for cue in cues if cue in self.cues]
