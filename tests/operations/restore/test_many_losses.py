"""The work for many losses grows with their number, not with its square."""

import random
import string

from soulkeep.git.repository import Repository
from soulkeep.health import mend_text as combine
from soulkeep.operations.restore.model import RestoreRequest
from soulkeep.operations.restore.run import restore
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.workspace.workspace import Workspace


def facts(seed):
    chance = random.Random(seed)
    words = ("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(12))
    return [f"- {' '.join(three)}.\n" for three in zip(words, words, words, strict=True)]


def test_the_shifts_of_a_mass_deletion_are_not_read_again_for_each_file(guarded):
    files = {f"memory/topic-{number}.md": "".join(facts(number)) for number in range(40)}
    before = guarded.sneak("Note", files)
    repository = Repository(str(guarded.path))
    tree = repository.tree_of(guarded.sneak("Tidy", dict.fromkeys(files)))
    change, passes = Change.between(Workspace(repository), [before], tree, "Tidy"), []

    class Counted(list):
        def __iter__(self):
            passes.append(self)
            return super().__iter__()

    vars(change)["diffs"] = Counted(change.diffs)
    assert len(judge(change).errors) == 40
    assert len(passes) < 10


def test_a_file_that_was_overwritten_again_and_again_gets_every_line_back(guarded, monkeypatch):
    versions = [facts(number) for number in range(49)]
    guarded.sneak("Begin", {"memory/topic.md": "".join(versions[0])})
    for version in versions[1:]:
        guarded.sneak("Update", {"memory/topic.md": "".join(version)})
    merged_lines, merge_file = [], combine.merge_file

    def counted(role, *sides):
        merged_lines.append(sum(side.count(b"\n") for side in sides))
        return merge_file(role, *sides)

    monkeypatch.setattr(combine, "merge_file", counted)
    restore(Repository(str(guarded.path)), RestoreRequest([], None, False, None, None), False, iter)

    lines = [line for version in versions for line in version]
    assert guarded.read("memory/topic.md") == "".join(lines)
    assert not guarded.open_rules()
    # One loss at a time merges 30 times the text.
    assert sum(merged_lines) < 20 * len(lines)
