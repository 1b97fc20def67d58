"""A replay hands a layout's answers on from commit to commit. They must be those of a new one."""

import random
import subprocess

from soulkeep.git.diff import diff_trees
from soulkeep.git.repository import Repository
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.workspace import Workspace

NAMES = ["SOUL.md", "AGENTS.md", "MEMORY.md", "memory/a.md", "rules.md", "more/style.md", "x.txt"]
PATHS = [folder + name for folder in ("", "ada/", "ada/zoë/") for name in NAMES]
TEXTS = ["Plain.\n", "Read rules.md first.\n", "@more/style.md\n"]


def random_history(dice, commits):
    for second in range(commits):
        yield f"commit refs/heads/main\ncommitter A <a@example.com> {second} +0000\ndata 0\n"
        for path in dice.sample(PATHS, dice.randint(1, 2)):
            text = dice.choice(TEXTS)
            written = f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
            yield written if dice.random() < 0.45 else f"D {path}\n"


def test_an_inherited_answer_is_the_one_that_the_tree_gives(repo):
    dice = random.Random(0)
    stream = "".join(random_history(dice, 400)).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
    workspace = Workspace(Repository(str(repo.path)))
    objects, policy = workspace.objects, workspace.policies.default
    earlier, earlier_tree, roles = Layout.of_tree(policy, objects, None), None, set()
    for tree in repo.git("log", "--reverse", "--format=%T", "main").split():
        layout = Layout.of_tree(policy, objects, tree)
        layout.learn_from(earlier, diff_trees(objects, earlier_tree, tree))
        for path in dice.sample(PATHS, 4):
            for asked, its_tree in ((earlier, earlier_tree), (layout, tree)):
                place = Layout.of_tree(policy, objects, its_tree).place(path)
                assert asked.place(path) == place
                roles.add(place and (place.name, place.role))
        earlier, earlier_tree = layout, tree
    objects.close()
    assert {None, ("rules.md", "conduct"), ("SOUL.md", "soul")} <= roles
