"""Find the line of a commit message that says work is finished, verified or working.

`cues` picks the languages worth loading, `passage` keeps the author's own sentences, and each
language's grammar decides whether a completion word is asserted there or merely mentioned.
"""

from soulkeep.text.claims.cues import cued_languages


def find_claim(message: str) -> str | None:
    """Return the first (stripped) line that makes a claim, or None."""
    candidates = cued_languages(message.lower())
    if not candidates:
        return None

    # Most messages have no completion word, and should not pay for these imports.
    from soulkeep.text.claims.reading import first_claim

    return first_claim(message, candidates)
