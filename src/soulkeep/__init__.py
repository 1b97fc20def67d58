"""A git repository that guards an agent's identity and memory. `open` is the Python API."""

__all__ = ["RefusalError", "SoulkeepError", "__version__", "open"]
__version__ = "0.2.0"

from soulkeep.errors import RefusalError, SoulkeepError

# Hooks import this package, so it loads nothing more, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from soulkeep.api.workspace import OpenWorkspace, Path


def open(path: "Path" = ".", *, workspace: "Path | None" = None) -> "OpenWorkspace":
    """Open the workspace at `path`, as `soulkeep -C PATH --workspace WORKSPACE` would.

    Raises `SoulkeepError` if there is none.
    """
    from soulkeep.api.workspace import OpenWorkspace

    return OpenWorkspace(path, workspace)
