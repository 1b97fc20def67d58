"""A hook's exit statuses and its printing. It imports nothing of ours, which may be broken."""

import sys
from contextlib import suppress

REFUSED = 1
COULD_NOT_RUN = 2
# Beside INTERRUPTED, the only status on which the pre-push shim of every release stops.
PUSH_REFUSED = 10
INTERRUPTED = 130


def say(text: str) -> None:
    """Print a line to standard error, whatever the locale."""
    # As bytes, since cron's locale may not be able to encode the agent's language.
    with suppress(OSError):
        sys.stderr.buffer.write(text.rstrip().encode("utf-8", "replace") + b"\n")
        sys.stderr.flush()
