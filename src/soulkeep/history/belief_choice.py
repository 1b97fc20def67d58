"""Which beliefs `blame` tells of, given its paths and options."""

from soulkeep.errors import SoulkeepError
from soulkeep.history.beliefs import Belief, Blame, ever_in, ever_said
from soulkeep.history.selection import is_named
from soulkeep.workspace.layout import ROOT
from soulkeep.workspace.roles import LASTING_ROLES


def chosen_beliefs(
    blame: Blame, paths: list[str], grep: str | None, only_gone: bool
) -> list[Belief]:
    absent = [path for path in paths if not _has_beliefs(blame, path)]
    gone = blame.gone() if grep or only_gone or absent else []
    for path in absent:
        if not any(ever_in(belief, [path]) for belief in (*gone, *blame.held)):
            _require_guarded(blame, path)
    beliefs = gone if only_gone else [*blame.held, *gone]
    if paths:
        # A search, or a file that is no longer there, reaches what has since left the file.
        past = paths if grep or only_gone else absent
        beliefs = [
            one
            for one in beliefs
            if (not one.gone and is_named(one.statement.path, paths))
            or (past and ever_in(one, past))
        ]
    return [one for one in beliefs if ever_said(one, grep)] if grep else beliefs


def _has_beliefs(blame: Blame, path: str) -> bool:
    return any(is_named(one.statement.path, [path]) for one in blame.held)


def _require_guarded(blame: Blame, path: str) -> None:
    place = blame.layout.place(path)
    if path != ROOT and not blame.layout.exists(path):
        hint = "To search every file, use `soulkeep blame --grep TEXT`."
        raise SoulkeepError(f"there is no {path}, and no belief was ever in it", hint)
    if path != ROOT and (not place or place.role not in LASTING_ROLES):
        hint = "For a daily log or a working file, use `soulkeep log --all -- FILE`."
        raise SoulkeepError(f"{path} is not a soul, conduct or memory file", hint)
