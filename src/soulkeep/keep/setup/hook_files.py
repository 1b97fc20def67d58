"""Putting the hook shims in place, and taking them out, around hooks that were there first.

In the git directory's own hooks folder, an earlier hook moves to a folder beside it, where it
keeps its name and depth. Where core.hooksPath is set, that folder may be tracked or shared with
other repositories, so it is never written to: git is pointed at a folder of soulkeep's own, the
overlay, whose hooks call the configured ones.
"""

import errno
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_if_present
from soulkeep.git.repository import Repository
from soulkeep.git.write import ReadOnlyError, require_writable
from soulkeep.keep.setup import hook_overlay
from soulkeep.keep.setup.hook_overlay import OVERLAY
from soulkeep.keep.setup.shims import (
    HOOKS,
    SERVER_HOOKS,
    SHARED,
    is_ours,
    is_pre_commits,
    legacy_of,
    lets_unchecked_pushes_go,
    shim_location,
    write_shared,
    write_shim,
)

ASIDE = "hooks.before-soulkeep"

_NOT_PERMITTED = (errno.EACCES, errno.EPERM, errno.EROFS)
_ALWAYS_FORWARDED = (
    "applypatch-msg",
    "post-applypatch",
    "post-checkout",
    "post-merge",
    "post-rewrite",
    "pre-applypatch",
    "pre-auto-gc",
    "pre-rebase",
    "prepare-commit-msg",
)
_FORWARDED_ON_A_SERVER = ("post-receive", "post-update", "pre-auto-gc", "update")


def active_folder(repository: Repository) -> Path:
    """Where git looks for hooks now."""
    return Path(repository.hooks_folder())


def configured_folder(repository: Repository) -> str | None:
    """core.hooksPath as the user set it."""
    values = repository.ask("config", "--type=path", "--get-all", "core.hooksPath") or ""
    return next(
        (one for one in values.split("\n")[::-1] if one and not one.endswith(OVERLAY)), None
    )


@contextmanager
def changing_setup(repository: Repository) -> Iterator[None]:
    """Says what to do where git's directory, or only its hooks, cannot be written."""
    try:
        require_writable(repository)
        yield
    except (ReadOnlyError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in _NOT_PERMITTED:
            raise
        failed = getattr(error, "filename", None)
        raise ReadOnlyError(
            f"{os.path.dirname(failed) if failed else repository.common_dir} is read-only here",
            "Run the same command where it can be written: in a sandbox, ask for approval to "
            "run it outside.",
        ) from error


def install_hooks(repository: Repository, server: bool = False, apart: bool = False) -> list[str]:
    """Returns the earlier hooks, which still run. `apart` keeps ours out of .git/hooks."""
    own = SERVER_HOOKS if server else HOOKS
    direct, overlay = Path(repository.common_dir, "hooks"), Path(repository.common_dir, OVERLAY)
    configured = configured_folder(repository)
    # A linked hooks folder is as likely to be tracked or shared as a configured one.
    if configured is None and not direct.is_symlink() and not apart:
        hook_overlay.switch_off(repository)
        _vacate(overlay)
        write_shared(direct, "aside")
        return _occupy(direct, own, (), [])
    _vacate(direct)
    earlier = Path(repository.folder, configured) if configured else direct
    present = [one.name for one in earlier.glob("*") if _is_hook(one)]
    write_shared(overlay, "configured")
    forwarded = _FORWARDED_ON_A_SERVER if server else _ALWAYS_FORWARDED
    running = _occupy(overlay, own, forwarded, present)
    hook_overlay.switch_on(repository)
    return running


def renew_push_hook(repository: Repository) -> None:
    """Replace a pre-push hook that fails open, while soulkeep is still there to do it."""
    for name, earlier in (("hooks", "aside"), (OVERLAY, "configured")):
        folder = Path(repository.common_dir, name)
        if lets_unchecked_pushes_go(folder) and is_ours(shim_location(folder / "pre-push")):
            # Where hooks are read-only, `doctor` goes on asking for `init`.
            with suppress(OSError, SoulkeepError):
                write_shim(folder / "pre-push", only_forwards=False, chains_transactions=False)
                write_shared(folder, earlier)


def remove_hooks(repository: Repository) -> bool:
    """Whether there were any."""
    hook_overlay.switch_off(repository)
    had_overlay = _vacate(Path(repository.common_dir, OVERLAY))
    return _vacate(Path(repository.common_dir, "hooks")) or had_overlay


def _is_hook(path: Path) -> bool:
    is_named_so = path.name == "update" or ("-" in path.name and "." not in path.name)
    return is_named_so and path.is_file() and os.access(path, os.X_OK)


def _occupy(
    folder: Path, own: Collection[str], forwarded: Collection[str], elsewhere: list[str]
) -> list[str]:
    """`elsewhere` names the hooks at core.hooksPath. Returns all that run besides soulkeep's."""
    aside = folder.with_name(ASIDE)
    names, running = {*own, *forwarded, *elsewhere}, set(elsewhere)
    for name in names:
        hook = folder / name
        if shim_location(hook) != hook:
            running.add(name)
        elif os.path.lexists(hook) and not is_ours(hook):
            _set_aside(hook, aside)
        if _is_hook(aside / name):
            running.add(name)
        write_shim(hook, only_forwards=name not in own, chains_transactions=name in running)
    for sibling in folder.iterdir() if aside.exists() else ():
        # An earlier hook may look for its helpers next to itself.
        is_helper = sibling.name not in (*names, SHARED) and sibling.suffix != ".sample"
        if is_helper and not is_ours(sibling) and not os.path.lexists(aside / sibling.name):
            (aside / sibling.name).symlink_to(Path("..", folder.name, sibling.name))
    return sorted(running)


def _set_aside(hook: Path, aside: Path) -> None:
    aside.mkdir(exist_ok=True)
    # lefthook renames the hook that it finds to NAME.old, and will not do so a second time.
    for displaced in filter(is_ours, (legacy_of(hook), hook.with_name(f"{hook.name}.old"))):
        displaced.unlink()
    # Left behind, the hook that pre-commit calls would be overwritten by its next install.
    for item in filter(os.path.lexists, (hook, legacy_of(hook))):
        target = aside / item.name
        if os.path.lexists(target) and not _is_same(target, item):
            # Something replaced soulkeep's hook, as it would have replaced this one. Keep it.
            spares = (aside / f"{item.name}.replaced-{number}" for number in count(1))
            target.rename(next(spare for spare in spares if not os.path.lexists(spare)))
        item.replace(target)


def _vacate(folder: Path) -> bool:
    """Take soulkeep's files out and put back what they displaced. Whether there were any."""
    ours = [] if folder.is_symlink() else [one for one in folder.glob("*") if is_ours(one)]
    if folder.is_symlink() or not (ours or (folder / SHARED).exists()):
        return False
    for item in (*ours, folder / SHARED):
        item.unlink(missing_ok=True)
    aside = folder.with_name(ASIDE)
    for item in sorted(aside.glob("*")):
        home = folder / item.name
        is_helper_link = item.is_symlink() and item.readlink() == Path("..", folder.name, item.name)
        if is_helper_link or _is_same(item, home):
            item.unlink()
            continue
        # Where pre-commit came since, the hook goes where pre-commit would have put it.
        home = legacy_of(home) if is_pre_commits(home) else home
        if not os.path.lexists(home):
            item.rename(home)
    for emptied in (aside, folder.with_name(OVERLAY)):
        with suppress(OSError):
            emptied.rmdir()
    return bool(ours)


def _is_same(one: Path, other: Path) -> bool:
    content = read_if_present(str(one))
    is_copy = content is not None and content == read_if_present(str(other))
    return is_copy or (is_pre_commits(one) and is_pre_commits(other))
