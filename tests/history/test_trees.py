"""Finding a name in a tree without parsing all of it."""

from soulkeep.git.diff import diff_trees
from soulkeep.git.repository import Repository


def test_a_name_is_found_only_as_a_whole(repo):
    names = ["SOUL.md", "my SOUL.md", "x 100644 SOUL.md", "z 100644 USER.md", "é/a b"]
    names += [f"note {number}" for number in range(10)]
    repo.sneak("Begin", {name: name for name in names})
    ids = {name: repo.git("rev-parse", f"HEAD:{name}") for name in names}
    for wanted in (names, names[::-1]):
        repository = Repository(str(repo.path))
        objects, tree = repository.objects, repository.tree_of(repo.head())
        assert objects.lookup(tree, "USER.md") is objects.lookup(tree, "b") is None
        assert {name: objects.lookup(tree, name).id for name in wanted} == ids
        assert {path: new.id for path, _, new in diff_trees(objects, None, tree)} == ids
        objects.close()
