"""Changing a few bytes of a file while others may be writing to it."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_if_present

_ATTEMPTS = 5


def is_own_file(top: str, path: str) -> bool:
    """A regular file that no link leads to."""
    location = os.path.join(top, path)
    return os.path.realpath(location) == location and os.path.isfile(location)


def edit_file(location: str, edit: Callable[[bytes], bytes]) -> bool:
    """Whether it changed. A crash leaves the old content or the new, with the same mode."""
    for _ in range(_ATTEMPTS):
        with open(location, "rb") as file:
            before, status = file.read(), os.fstat(file.fileno())
        if (after := edit(before)) == before:
            return False
        descriptor, temporary = tempfile.mkstemp(".tmp", ".soulkeep-", os.path.dirname(location))
        try:
            with open(descriptor, "wb") as output:
                output.write(after)
                output.flush()
                os.fsync(descriptor)
            with suppress(OSError, AttributeError):
                os.chown(temporary, status.st_uid, status.st_gid)
            os.chmod(temporary, stat.S_IMODE(status.st_mode))
            # The agent takes no lock, and may have added a line meanwhile.
            if read_if_present(location) == before:
                os.replace(temporary, location)
                return True
        finally:
            with suppress(OSError):
                os.unlink(temporary)
    raise SoulkeepError(f"{location} keeps changing", "Try again when its writer has finished.")
