import base64
import gzip
import json
import random

import pytest
import yaml

from forked import cold_start
from repos import MEMORY, fake_token
from soulkeep.text.codec import decode
from soulkeep.text.secrets import find_secrets, fingerprint
from soulkeep.text.secrets.redaction import VAULT_PATH, pointer, redact

TOKEN, OTHER = fake_token(), fake_token(1)
MARK = fingerprint(TOKEN)
POINTER = pointer(MARK)
NOISE = base64.b64encode(random.Random(0).randbytes(96)).decode()
KEY = "-----BEGIN {0}-----\n{1}\n{2}\n-----END {0}-----\n".format(
    "PRIVATE" + " KEY", NOISE[:64], NOISE[64:]
)


def without_secrets(data):
    values = {secret.value for secret in find_secrets(decode(data))}
    assert values
    result = redact(data, values)
    assert not find_secrets(decode(result)) and redact(result, values) == result
    return result


def recipe(result):
    return "\n".join(line for line in result.out.split("\n") if line.startswith("    git "))


def test_the_list_says_where_each_is(linked):
    assert linked.soulkeep("secrets", "--json").ok().json()["secrets"] == []
    tokens = [fake_token(seed) for seed in range(5)]
    linked.sneak("Pushed", {"a": tokens[0]})
    linked.git("push", "-q", "--no-verify")
    linked.sneak(f"Use {tokens[1]}", {"a": None})
    linked.stage({"b": tokens[2]})
    linked.write({"b": "", "c": f"\n{tokens[3]}", ".env": tokens[4]})
    data, text = linked.soulkeep("secrets", "--json"), linked.soulkeep("secrets")
    assert data.status == text.status == 1 and "Revoke it" in text.out
    assert not any(token in data.text + text.text for token in tokens)
    assert {
        secret["fingerprint"]: [(at["where"], at["path"], at["line"]) for at in secret["places"]]
        for secret in data.json()["secrets"]
    } == {
        fingerprint(tokens[0]): [("pushed", "a", 1)],
        fingerprint(tokens[1]): [("unpushed", None, 1)],
        fingerprint(tokens[2]): [("staged", "b", 1)],
        fingerprint(tokens[3]): [("working", "c", 2)],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_every_other_byte_stays(encoding):
    text = "\ufeffcafé\r\n\r\n🙂\rtoken: {0}\nagain {0}\r\n"
    assert without_secrets(text.format(TOKEN).encode(encoding)) == text.format(POINTER).encode(
        encoding
    )


def test_invalid_bytes_and_keys_of_several_lines():
    assert without_secrets(b"\xe9 " + TOKEN.encode()) == b"\xe9 " + POINTER.encode()
    lines = without_secrets(KEY.replace("\n", "\r\n").encode()).split(b"\r\n")
    assert len(lines) == 4 and lines[1].startswith(b"${SECRET_")


def test_json_stays_valid():
    url = f"postgres://wren:{NOISE[:12].replace('/', 'x')}@db.internal/shop"
    for content in ({"a": TOKEN, "key": KEY, "url": url}, {"lines": KEY.split("\n")}):
        assert json.loads(without_secrets(json.dumps(content, indent=1).encode())).keys() == (
            content.keys()
        )
    assert json.loads(redact(b'{"pin": 8374920183746512}', ["8374920183746512"]))["pin"]


def test_a_refused_commit_goes_through_afterwards(guarded):
    guarded.write({"app.conf": f"KEY={TOKEN}\n"})
    (guarded.path / "app.conf").chmod(0o750)
    refusal = guarded.attempt("Note", {"MEMORY.md": f"{MEMORY}- GitHub: {TOKEN}\n"})
    assert f"soulkeep secrets redact {MARK}" in refusal.refused("secret").err
    result = guarded.soulkeep("secrets", "redact", MARK).ok()
    assert TOKEN not in result.text and not recipe(result)
    assert guarded.read("MEMORY.md") == f"{MEMORY}- GitHub: {POINTER}\n"
    assert (guarded.path / "app.conf").stat().st_mode & 0o777 == 0o750
    assert (guarded.path / VAULT_PATH).stat().st_mode & 0o777 == 0o600
    assert guarded.run("sh", "-c", f". ./{VAULT_PATH}; . ./app.conf; echo $KEY").out == f"{TOKEN}\n"
    guarded.git("commit", "-q", "-m", "Note")
    assert guarded.git("status", "--porcelain") == ""
    assert "Nothing to redact" in guarded.soulkeep("secrets", "redact").ok().out


def test_a_path_limits_it_and_repeats_add_nothing(repo):
    repo.write({"in/a": TOKEN, "b": f"{TOKEN} {OTHER}"})
    assert "also in b" in repo.soulkeep("secrets", "redact", "a", cwd="in").ok().out
    assert (repo.read("in/a"), repo.read("b")) == (POINTER, f"{TOKEN} {OTHER}")
    repo.soulkeep("secrets", "redact").ok()
    assert [repo.read(VAULT_PATH).count(token) for token in (TOKEN, OTHER)] == [1, 1]
    assert VAULT_PATH not in repo.git("status", "--porcelain")


@pytest.mark.parametrize("fault", ["tracked", "unignored", "link", "folder"])
def test_without_a_safe_place_nothing_moves(repo, tmp_path, fault):
    if fault == "tracked":
        repo.commit("Add", {VAULT_PATH: ""})
    elif fault == "unignored":
        repo.write({".gitignore": "!.env*\n"})
    elif fault == "link":
        (repo.path / VAULT_PATH).symlink_to(tmp_path / "outside")
    else:
        (repo.path / VAULT_PATH).mkdir()
    repo.write({"a": TOKEN})
    result = repo.soulkeep("secrets", "redact")
    assert (result.status, result.text.count("\n")) == (2, 1)
    assert repo.read("a") == TOKEN and not (tmp_path / "outside").exists()


def test_links_are_not_followed(repo, tmp_path):
    repo.commit("Add", {"dir/a": "plain"})
    (repo.path / "dir").rename(tmp_path / "outside")
    (tmp_path / "outside/a").write_text(TOKEN)
    (repo.path / "dir").symlink_to(tmp_path / "outside")
    (repo.path / "link").symlink_to(tmp_path / "outside/a")
    repo.write({"own": TOKEN})
    for target in ("link", "dir/a", "missing"):
        result = repo.soulkeep("secrets", "redact", target)
        assert (result.status, result.text.count("\n")) == (2, 1)
    repo.soulkeep("secrets", "redact").ok()
    assert ((tmp_path / "outside/a").read_text(), repo.read("own")) == (TOKEN, POINTER)


@cold_start
def test_a_pushed_secret_must_be_revoked(linked):
    linked.sneak("Note", {"a": TOKEN})
    linked.git("push", "-q", "--no-verify")
    result = linked.soulkeep("secrets", "redact").ok()
    assert "Revoke it" in result.out and not recipe(result) and linked.read("a") == POINTER


def test_the_recipe_works_as_printed_and_loses_nothing(linked, remote):
    base = linked.head()
    linked.sneak("Note", {"MEMORY.md": f"{MEMORY}- GitHub: {TOKEN}\n"}, date="2026-03-03")
    linked.git("checkout", "-q", "-b", "side$1")
    linked.sneak(f"Try {OTHER}", {"deep/er/gone": f"only here {OTHER}\n"})
    linked.sneak("Drop it", {"deep/er/gone": None})
    linked.git("checkout", "-q", "main")
    cited = linked.sneak("Reword", {"SOUL.md": linked.read("SOUL.md") + "- I hum.\n"})
    linked.soulkeep("settle", cited, "-m", "Sam asked for it").ok()
    linked.git("-c", "core.hooksPath=/dev/null", "merge", "-q", "--no-ff", "-m", "Join", "side$1")
    linked.git("tag", "-a", "v1", "-m", f"With {TOKEN}")
    linked.stage({"staged": "one", "MEMORY.md": linked.read("MEMORY.md") + "- Staged.\n"})
    linked.write({"staged": "two", "untracked": "three"})

    def story():
        form = "--format=%an %ad %cd %s"
        log = linked.git("log", "-p", "--topo-order", form, "main", "v1", f"^{base}")
        text = log + linked.git("diff") + linked.git("diff", "--cached")
        return [line for line in text.split("\n") if not line.startswith("index ")]

    before, head, status = story(), linked.head(), linked.git("status", "--porcelain")
    result = linked.soulkeep("secrets", "redact").ok()
    assert linked.head() == head and TOKEN not in result.text
    assert recipe(linked.soulkeep("secrets", "redact").ok()) == recipe(result)
    linked.run("sh", "-ec", recipe(result)).ok()

    copy = linked.git("rev-parse", "main~2")
    swaps = {TOKEN: POINTER, OTHER: pointer(fingerprint(OTHER)), cited[:7]: copy[:7]}
    for old, new in swaps.items():
        before = [line.replace(old, new) for line in before]
    assert story() == before and linked.git("status", "--porcelain") == status
    assert OTHER in linked.read(VAULT_PATH) and linked.open_rules() == []
    linked.soulkeep("secrets").ok()
    linked.git("push", "-q", "origin", "main", "side$1", "v1")
    remote.git("fsck", "--strict")
    stored = remote.git("cat-file", "--batch-all-objects", "--batch")
    assert TOKEN not in stored and OTHER not in stored


def test_a_stale_recipe_is_refused_and_a_first_commit_can_be_cleaned(repo):
    repo.commit("Begin", {"a": TOKEN})
    repo.git("checkout", "-q", "--detach")
    repo.git("branch", "-q", "-D", "main")
    stale = recipe(repo.soulkeep("secrets", "redact").ok())
    head = repo.commit("Backup", {"b": "newer"})
    repo.run("sh", "-ec", stale).refused()
    assert repo.head() == head
    repo.run("sh", "-ec", recipe(repo.soulkeep("secrets", "redact").ok())).ok()
    assert TOKEN not in repo.git("log", "-p") and repo.git("show", "HEAD:b") == "newer"


UNTOUCHABLE = {
    "deploy.py": f'TOKEN = "{TOKEN}"\n'.encode(),
    "web/App.TSX": f"const token = '{TOKEN}'\n".encode(),
    "bin/deploy": f"#!/bin/sh\necho {TOKEN}\n".encode(),
    "Makefile": f"TOKEN = {TOKEN}\n".encode(),
    "Dockerfile.dev": f"ENV TOKEN={TOKEN}\n".encode(),
    "state.bin": b"\0\1" + TOKEN.encode(),
    "state.pb": b"\x92\x01\x28" + TOKEN.encode(),
    "old.gz": gzip.compress(TOKEN.encode()),
}


def test_code_and_binary_files_are_named_and_never_rewritten(linked):
    linked.commit("Earlier", {"earlier": "plain"})
    linked.sneak("Add", {**UNTOUCHABLE, "same.txt": UNTOUCHABLE["deploy.py"]})
    first = linked.soulkeep("secrets", "redact")
    assert first.status == 1 and TOKEN not in first.text
    assert all(f"\n{name} is " in first.out for name in UNTOUCHABLE)
    linked.run("sh", "-ec", recipe(first)).ok()
    assert linked.git("status", "--porcelain") == "" and POINTER in linked.read("same.txt")
    assert {name: (linked.path / name).read_bytes() for name in UNTOUCHABLE} == UNTOUCHABLE

    second = linked.soulkeep("secrets", "redact")
    assert second.status == 1 and "git reset --soft" in recipe(second)
    linked.run("sh", "-ec", recipe(second)).ok()
    linked.commit("Add", dict.fromkeys(UNTOUCHABLE, "mended"))
    assert linked.git("log", "--format=%s", "origin/main..") == "Add\nEarlier"
    linked.git("push", "-q")


def test_a_dry_run_writes_nothing(linked):
    linked.sneak("Add", {"a": TOKEN, "b.py": TOKEN})
    linked.stage({"c": OTHER})

    def everything():
        return {path: path.read_bytes() for path in linked.path.rglob("*") if path.is_file()}

    before = everything()
    result = linked.soulkeep("secrets", "redact", "--dry-run")
    assert everything() == before and result.status == 1
    assert "Would leave a pointer in a.\nWould leave a pointer in c.\nb.py is source" in result.out
    assert linked.soulkeep("secrets", "redact", "--dry-run", "c").ok()


def test_a_large_transcript_can_be_redacted(guarded):
    talk = '{"text": "an ordinary line"}\n' * 80_000
    guarded.attempt("Add", {"talk.jsonl": f'{talk}{{"text": "{TOKEN}"}}\n'}).refused("secret")
    guarded.soulkeep("secrets", "redact").ok()
    guarded.git("commit", "-q", "-m", "Add")
    assert guarded.read("talk.jsonl") == f'{talk}{{"text": "{POINTER}"}}\n'


@pytest.mark.parametrize("form", ["keys: [{}, b]", "a: {{token: {}}}", "a: [https://{}@host/]"])
@pytest.mark.parametrize("path, frame", [("a.yml", "{}\n"), ("a.md", "---\n{}\n---\n")])
def test_yaml_stays_valid(form, path, frame):
    result = redact(frame.format(form.format(TOKEN)).encode(), [TOKEN], path)
    assert next(yaml.safe_load_all(result)) == yaml.safe_load(form.format(f"$SECRET_{MARK}"))


def test_a_pointer_gives_no_way_to_guess_a_password(repo):
    password = "Summer" + "2024!x"
    repo.commit("Add", {"a": f"password: {password}\n"})
    repo.run("sh", "-ec", recipe(repo.soulkeep("secrets", "redact").ok())).ok()
    repo.write({"b": f"password: {password}\n"})
    repo.soulkeep("secrets", "redact").ok()
    assert repo.read("a") == repo.read("b") and repo.git("status", "--porcelain") == "?? b"
    assert fingerprint(password) not in repo.git("log", "-p")
    echo = f". ./{VAULT_PATH}; echo {repo.read('a')}"
    assert repo.run("sh", "-c", echo).out == f"password: {password}\n"


def test_a_token_that_is_not_written_plainly_is_replaced_too(guarded):
    escaped = TOKEN.replace("_", "\\_")
    guarded.sneak("Add", {"TOOLS.md": f"- Use {escaped} here.\n"})
    guarded.write({"run.log": b"Started\n" + f"use {OTHER}\n".encode("utf-16-le")})
    result = guarded.soulkeep("secrets", "redact").ok()
    assert (guarded.path / "TOOLS.md").read_text() == f"- Use {POINTER} here.\n"
    assert OTHER.encode("utf-16-le") not in (guarded.path / "run.log").read_bytes()
    assert "update-ref" in recipe(result)


def test_a_new_body_between_old_armour_is_refused(guarded):
    guarded.sneak("Add", {"TOOLS.md": KEY})
    guarded.attempt("Rotate", {"TOOLS.md": KEY.replace(NOISE[:64], NOISE[63::-1])}).refused(
        "secret"
    )
