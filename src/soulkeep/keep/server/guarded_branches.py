"""Which branches a server guards. Its own git config decides, never anything that is pushed."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.git.write import write
from soulkeep.keep.server.floor import forget_floors

GUARD_KEY = "soulkeep.guard"
BRANCH_PREFIX = "refs/heads/"

_USUAL_DEFAULTS = ("main", "master")


def is_bare(repository: Repository) -> bool:
    return repository.ask("rev-parse", "--is-bare-repository") == "true"


class GuardedBranches:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        form = "--format=%(refname) %(objectname) %(symref)"
        listed = repository.read("for-each-ref", form, BRANCH_PREFIX)
        rows = [
            [field.removeprefix(BRANCH_PREFIX) for field in row.split(" ")]
            for row in listed.decode("utf-8", "surrogateescape").split("\n")[:-1]
        ]
        self.tips = {name: tip for name, tip, target in rows if not target}
        # A push to a symbolic ref moves the branch that it names.
        self.aliases = {name: target for name, _, target in rows if target}
        self.default = repository.branch()
        configured = (repository.ask("config", "--get-all", GUARD_KEY) or "").split("\n")
        names = (self.default, *(one.removeprefix(BRANCH_PREFIX) for one in configured))
        self.patterns = list(dict.fromkeys(filter(None, names)))

    def covers(self, branch: str) -> bool:
        return any(fnmatchcase(branch, pattern) for pattern in self.patterns)

    def existing(self) -> dict[str, str]:
        """Their tips: the default branch first, then in the order of the config."""
        return {
            name: tip
            for pattern in self.patterns
            for name, tip in self.tips.items()
            if fnmatchcase(name, pattern)
        }

    def stand_ins(self, pushed: Collection[str] = ()) -> list[str]:
        """The branches to guard as well, while HEAD names one that nobody uses."""
        names = list(dict.fromkeys([*self.tips, *pushed]))
        if self.default in self.tips:
            return []
        usual = [name for name in names if name in _USUAL_DEFAULTS]
        chosen = usual if usual or any(map(self.covers, names)) else names
        return [name for name in chosen if not self.covers(name)]

    def remember(self, patterns: Iterable[str]) -> None:
        for pattern in patterns:
            exactly = ("--local", "--fixed-value", "--replace-all")
            write(self._repository, "config", *exactly, GUARD_KEY, pattern, pattern)


def branch_pattern(repository: Repository, typed: str) -> str:
    pattern = typed.removeprefix(BRANCH_PREFIX)
    example = BRANCH_PREFIX + pattern.replace("*", "x").replace("?", "x")
    if pattern.startswith(("-", "refs/")) or repository.ask("check-ref-format", example) is None:
        raise SoulkeepError(
            f'"{typed}" is not the name of a branch', 'Give one such as main or "release/*".'
        )
    return pattern


def forget_guards(repository: Repository) -> None:
    """Remove the guarded branches and their floors from the config."""
    forget_floors(repository)
    if repository.ask("config", "--local", "--get-all", GUARD_KEY) is not None:
        write(repository, "config", "--local", "--unset-all", GUARD_KEY)
