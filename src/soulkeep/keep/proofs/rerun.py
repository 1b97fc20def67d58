"""Running a trusted policy's named proofs on a commit."""

import time
from collections.abc import Callable
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.git.scratch import scratch_checkout
from soulkeep.keep.proofs.running import run_command
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.policy_store import PolicyStore


class Rerun(NamedTuple):
    name: str
    command: str
    # None if it ran out of time.
    exit_status: int | None
    seconds: float

    @property
    def passed(self) -> bool:
        return self.exit_status == 0

    def __str__(self) -> str:
        if self.exit_status is None:
            end = "ran out of time"
        elif self.exit_status < 0:
            end = f"was killed by signal {-self.exit_status}"
        else:
            end = f"failed with status {self.exit_status}" if self.exit_status else "passed"
        return f"Proof {self.name} {end} after {self.seconds:.1f} s: {self.command}"


def rerun_proofs(
    repository: Repository, trusted: str, tip: str, timeout: int, show: Callable[[str], None]
) -> list[Rerun]:
    """In the policy's order, in one fresh checkout of `tip`. Commands come from `trusted` alone."""
    policies = PolicyStore(repository)
    entry = policies.entry_in(repository.tree_of(trusted))
    if policies.error_of(entry):
        raise SoulkeepError(
            f"{POLICY_PATH} is not valid in {trusted[:7]}, so its proofs are unknown",
            "Name a commit with a valid one with --trust.",
        )
    proofs = policies.of(entry).proofs
    if not proofs:
        return []
    reruns = []
    with scratch_checkout(repository, tip) as folder:
        for name, command in proofs.items():
            show(f"Running proof {name}: {command}")
            started = time.monotonic()
            try:
                status, _, _ = run_command(
                    [command], folder, lambda one: show(f"  | {one}"), timeout
                )
            except TimeoutError:
                status = None
            seconds = round(time.monotonic() - started, 2)
            reruns.append(Rerun(mask(name), mask(command), status, seconds))
    return reruns
