"""Whether git really reaches soulkeep's hooks."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from soulkeep.files import read_if_present
from soulkeep.git.process import run_git
from soulkeep.git.repository import Repository
from soulkeep.keep.setup.hook_files import active_folder, configured_folder
from soulkeep.keep.setup.shims import HOOKS, SHARED, is_ours, shim_location


def is_overridden(repository: Repository) -> bool:
    """Whether core.hooksPath is set where it outranks anything that `init` writes."""
    setting = repository.ask("config", "--show-scope", "--get", "core.hooksPath") or ""
    return setting.startswith(("worktree", "command"))


def hooks_problem(repository: Repository, names: Sequence[str] = HOOKS) -> str | None:
    """The first that can be seen without running a hook."""
    folder = active_folder(repository)
    return next(filter(None, (_visible_problem(repository, folder, name) for name in names)), None)


def _visible_problem(repository: Repository, folder: Path, name: str) -> str | None:
    hook = shim_location(folder / name)
    if not is_ours(hook):
        if configured := configured_folder(repository):
            return f"core.hooksPath is {configured}, and the {name} hook there is not soulkeep's"
        return f"the {name} hook is " + ("not soulkeep's" if hook.exists() else "not installed")
    if not os.access(hook, os.X_OK):
        return f"the {name} hook is not executable"
    shared = read_if_present(str(hook.with_name(SHARED)))
    if shared is None:
        return f"{SHARED} is missing from the hooks folder"
    for line in os.fsdecode(shared).split("\n"):
        if line.startswith(("python=", "entry=")):
            try:
                path = "".join(shlex.split(line.partition("=")[2]))
            except ValueError:
                return f"{SHARED} in the hooks folder is damaged"
            if not os.path.exists(path):
                return f"the hooks run {path}, which is gone"
    return None


def probe_hook(repository: Repository, name: str) -> str | None:
    """Have git run the hook, with as little environment as cron gives. Returns what went wrong."""
    folder = active_folder(repository)
    if problem := _visible_problem(repository, folder, name):
        return problem
    token = os.urandom(8).hex()
    kept = ("HOME", "XDG_CONFIG_HOME", "SYSTEMROOT")
    environment = {
        variable: value
        for variable, value in repository.environment.items()
        if variable in kept or variable.startswith(("GIT_CONFIG", "GIT_DIR", "GIT_WORK_TREE"))
    }
    environment["PATH"] = os.pathsep.join([os.path.dirname(shutil.which("git") or ""), os.defpath])
    environment["SOULKEEP_PROBE"] = token
    hook = shim_location(folder / name)
    # Going through pre-commit would run all the user's own hooks as well.
    through_alias = ["-c", f"alias.probe=!{shlex.quote(str(hook))}", "probe"]
    result = run_git(
        ["hook", "run", name] if hook.name == name else through_alias,
        repository.folder,
        environment,
    )
    output = (result.stdout + result.stderr).decode("utf-8", "replace").strip()
    if token in output and result.returncode:
        return None
    last_words = output.rpartition("\n")[2] or "no output"
    return f"the {name} hook ran but did not reach soulkeep: {last_words}"
