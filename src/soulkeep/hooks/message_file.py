"""Reading the file that git gives commit-msg, as the text that history will show."""

from contextlib import suppress

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.limits import MESSAGE_BYTES
from soulkeep.text.codec import decode

NOT_UTF8 = (
    "The message is not UTF-8, so git reads it as Latin-1 and may garble the paths in it. "
    "Save it as UTF-8, or name its encoding in git's i18n.commitEncoding."
)

# From the lone surrogates that stand for invalid bytes.
_TO_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


def read_message(repository: Repository, path: str) -> tuple[str, bool]:
    """The text, and whether its encoding is known."""
    with open(path, "rb") as file:
        # Past the limit either way; the rest could be the diff of `-v`.
        raw = file.read(2 * MESSAGE_BYTES)
    if b"\0" in raw[:100]:
        # git would refuse it next, without saying why.
        raise SoulkeepError("the message has NUL bytes, as UTF-16 does", "Save it as UTF-8.")
    with suppress(UnicodeError):
        raw.decode()
        return decode(raw), True
    with suppress(LookupError, ValueError):
        return decode(raw.decode(repository.config("i18n.commitEncoding") or "").encode()), True
    return decode(raw.decode("utf-8", "surrogateescape").translate(_TO_LATIN_1).encode()), False
