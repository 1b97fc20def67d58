"""`--history` follows a workspace that moved, and names what it cannot read."""

import pytest

from repos import SOUL

KEPT, LOST = "- Rent is due on the third.\n", "- The heron nests behind the shed.\n"


@pytest.mark.parametrize(("old", "new"), [(".", "agents/wren"), ("wren", "."), ("wren", "finch")])
def test_what_was_lost_before_a_move_is_found(repo, old, new):
    repo.commit("Begin", {f"{old}/SOUL.md": SOUL, f"{old}/MEMORY.md": KEPT + LOST})
    repo.commit("Tidy", {f"{old}/MEMORY.md": KEPT})
    (repo.path / new).mkdir(parents=True, exist_ok=True)
    repo.git("mv", f"{old}/SOUL.md", f"{old}/MEMORY.md", new)
    repo.commit("Move")

    hits = repo.soulkeep("search", "--history", "heron rent", "--json", cwd=new).json()["hits"]
    (lost,) = (hit for hit in hits if hit["forgotten"])
    assert (lost["text"].strip("- "), lost["subject"]) == (LOST.strip("- \n"), "Tidy")
    assert LOST in repo.run("sh", "-c", lost["show"]).ok().out


def test_an_encrypted_history_is_named(lived_in):
    lived_in.git("config", "filter.crypt.clean", "cat")
    lived_in.commit("Encrypt", {".gitattributes": "MEMORY.md filter=crypt\n"})
    (caveat,) = lived_in.soulkeep("search", "--history", "kiln", "--json").json()["caveats"]
    assert "MEMORY.md encrypted" in caveat
