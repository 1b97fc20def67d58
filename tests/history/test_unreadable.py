"""One unreadable object hides one file, and `verify` never passes what it left out."""

from repos import LOG, MEMORY


def lose(repo, path):
    blob = repo.git("rev-parse", f"HEAD:{path}")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()


def test_an_unrelated_file_hides_neither_a_loss_nor_a_claim(guarded):
    guarded.sneak("Import complete", {LOG: None, "data/a.db": "rows\n", "data/b.txt": "more\n"})
    lose(guarded, "data/a.db")
    lose(guarded, "data/b.txt")
    assert sorted(guarded.open_rules()) == ["content-lost", "receipt-missing"]
    assert "data/a.db has a missing or damaged git object" in guarded.soulkeep("verify").out


def test_an_unrelated_file_alone_is_named_and_passes(guarded):
    guarded.sneak("Add data", {"data/a.db": "rows\n"})
    lose(guarded, "data/a.db")
    assert "data/a.db" in guarded.soulkeep("verify").ok().out


def test_a_workspace_file_hides_no_other_and_is_no_pass(guarded):
    commit = guarded.sneak("Note", {"MEMORY.md": MEMORY + "- The key is blue.\n", LOG: None})
    lose(guarded, "MEMORY.md")
    assert guarded.open_rules() == ["content-lost"]
    result = guarded.soulkeep("verify", "--rule", "secret")
    assert result.status == 2 and "no pass" in result.err
    assert f"{commit[:7]} was not judged in full: MEMORY.md" in result.out


def test_the_commit_where_a_shallow_clone_ends_is_no_pass(guarded):
    guarded.sneak("Prune", {LOG: None})
    guarded.git("clone", "-q", "--depth=1", guarded.path.as_uri(), "shallow")
    result = guarded.soulkeep("verify", cwd="shallow")
    assert result.status == 2 and "--unshallow" in result.out
