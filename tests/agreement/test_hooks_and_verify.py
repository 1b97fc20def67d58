"""What the hooks say of a commit is what `verify` says of it later."""

import re

import pytest

from agreement import seeds
from agreement.histories import NO_HOOKS, Author
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Remedy

ROUNDS = 3
_PRINTED = re.compile(r"^(?:commit message|(\S+?))(?::\d+)?: (error|warning) \[([a-z-]+)\]", re.M)


class Witness(Author):
    """Tries each commit through the hooks, and makes it without them if they refuse."""

    def __init__(self, repo, seed):
        super().__init__(repo, seed)
        self.heard = {}

    def commit(self, message, *options):
        options += self.dice.choice([(), (), ("--no-verify",)])
        self._note(self.repo.attempt(message, None, *options), message, options)

    def work(self):
        self.commit(self.edit())
        if self.dice.random() < 0.2:
            del self.heard[self.repo.head()]
            self.commit(self.edit(), "--amend")

    def merge(self, branch):
        manner = self.dice.choice(["plain", "plain", "tampered", "ours"])
        options = {"plain": [], "tampered": ["--no-commit"], "ours": ["-s", "ours"]}[manner]
        result = self.repo.run("git", "merge", "--no-ff", "-m", "Merge", *options, branch)
        if "CONFLICT" in result.text:
            self.repo.run("git", "checkout", self.dice.choice(["--ours", "--theirs", "-m"]), ".")
            self.commit("Merge")
        elif manner == "tampered":
            self.commit(self.edit())
        else:
            self._note(result, "Merge", ())

    def _note(self, result, message, options):
        assert "internal error" not in result.text, result.text
        if result.status:
            forced = ("commit", "-q", "--allow-empty", "-F", "-", *options)
            self.repo.git(*NO_HOOKS, *forced, stdin=message)
        self.heard[self.repo.head()] = result


@pytest.mark.parametrize("seed", seeds(2))
def test_the_hooks_and_verify_agree_on_every_commit(guarded, seed):
    witness = Witness(guarded, seed)
    for number in range(ROUNDS):
        guarded.git("switch", "-q", "-c", side := f"side-{number}")
        witness.work()
        guarded.git("switch", "-q", "main")
        witness.work()
        witness.merge(side)

    findings = guarded.findings()
    assert set(witness.heard) <= set(guarded.git("rev-list", "main").split())
    for commit, result in witness.heard.items():
        own = [finding for finding in findings if finding["commit"] == commit]
        replayed = {
            (finding["path"] or "", finding["severity"], finding["rule"]) for finding in own
        }
        errors = {finding for finding in replayed if finding[1] == "error"}
        printed = set(_PRINTED.findall(result.text))
        assert bool(result.status) == bool(errors), (result.text, own)
        # A refusal lists errors alone, and pre-commit only those that a message cannot answer.
        early = {error for error in errors if RULES[error[2]].remedy is Remedy.FIX_THE_FILE}
        assert printed in ([errors, early or errors] if errors else [replayed]), (result.text, own)
