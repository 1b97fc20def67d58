"""Printing from a hook. It imports nothing of soulkeep's, so it can report a broken install."""

import sys
from contextlib import suppress


def say(text: str) -> None:
    """Print a line to standard error, whatever the locale."""
    # As bytes, since cron's locale may not be able to encode the agent's language.
    with suppress(OSError):
        sys.stderr.buffer.write(text.rstrip().encode("utf-8", "replace") + b"\n")
        sys.stderr.flush()
