"""Sizes past which soulkeep refuses quickly instead of running out of time or memory."""

from soulkeep.errors import SoulkeepError

MIB = 1024 * 1024

WORKSPACE_FILE_BYTES = 8 * MIB
MESSAGE_BYTES = 1 * MIB
NESTING_DEPTH = 200
# The most that is read in one piece of a file without a role.
SMALL_FILE_BYTES = 2 * MIB
# A larger file is refused, since it is not searched for secrets. GitHub refuses 100 MiB.
SEARCHED_FILE_BYTES = 256 * MIB
# The most that is read to keep a copy of a file that is refused or replaced.
HELD_FILE_BYTES = 64 * MIB


class TooLargeError(SoulkeepError):
    """A file or message is over a limit on what soulkeep reads."""

    def __init__(self, size: int, limit: int) -> None:
        super().__init__(f"{size:,} bytes is over the limit of {limit // MIB} MiB")
        self.size = size
