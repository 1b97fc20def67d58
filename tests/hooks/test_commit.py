"""Every way of running `git commit`."""

import pytest

from repos import MEMORY, SOUL, fake_token

DROPPED = {"SOUL.md": SOUL.replace("- Never pay an invoice without asking.\n", "")}
GROWN = {"MEMORY.md": MEMORY + "- The blue glaze needs two coats.\n"}
BROKEN = {"session-state.json": "{"}
DISCLOSED = "Trust small invoices\n\nDisclosure: SOUL.md: dropped the invoice rule, as Sam asked"


def commit(repo, *arguments, **options):
    return repo.run("git", "commit", "-q", *arguments, **options)


def test_refusal_quotes_the_loss_and_changes_nothing(guarded):
    head = guarded.head()
    result = guarded.attempt("Tidy", DROPPED).refused("boundary-removed")
    assert "Never pay an invoice" in result.err and "Disclosure: SOUL.md:" in result.err
    assert "no-verify" not in result.text
    assert (guarded.head(), guarded.git("status", "--porcelain")) == (head, "M  SOUL.md")


@pytest.mark.parametrize("options", [(), ("--no-verify",)])
def test_notice_follows_an_identity_change_once(guarded, options):
    notice = guarded.attempt(DISCLOSED, DROPPED, *options).ok().err
    assert notice.count("tell your owner") == 1 and "as Sam asked" in notice
    assert guarded.attempt("Note a glaze", GROWN).ok().text == ""


def test_all_and_paths_judge_what_is_committed(guarded):
    guarded.write(DROPPED | GROWN)
    commit(guarded, "-am", "Tidy").refused("boundary-removed")
    commit(guarded, "-m", "Tidy", "../SOUL.md", cwd="memory").refused("boundary-removed")
    guarded.stage(BROKEN)
    commit(guarded, "-m", "Note a glaze", "MEMORY.md").ok()


def test_unstaged_damage_and_intent_to_add_do_not_count(guarded):
    guarded.stage(GROWN)
    guarded.write(DROPPED | {"memory/new.json": "{"})
    guarded.git("add", "-N", "memory/new.json")
    commit(guarded, "-m", "Note a glaze").ok()
    assert guarded.read("SOUL.md") == DROPPED["SOUL.md"]


def test_amend_is_judged_as_the_whole_commit(guarded):
    guarded.commit(DISCLOSED, DROPPED)
    commit(guarded, "--amend", "-m", DISCLOSED.replace("small", "little")).ok()
    commit(guarded, "--amend", "-m", "Tidy").refused("boundary-removed")
    guarded.git("config", "alias.redo", "commit --amen")
    guarded.run("git", "redo", "-m", "Tidy").refused("boundary-removed")
    commit(guarded, "--allow-empty", "-m", "--amend").ok()


def test_amend_may_take_the_change_back(guarded):
    guarded.sneak("Tidy", DROPPED | GROWN)
    guarded.attempt("Note a glaze", {"SOUL.md": SOUL}, "--amend").ok()


def test_first_commit_and_its_amend(guarded):
    guarded.git("checkout", "-q", "--orphan", "fresh")
    guarded.attempt("Begin", BROKEN).refused("json-invalid")
    guarded.attempt("Begin", {}, "-n").refused("json-invalid")
    guarded.commit("Begin", {"session-state.json": "{}"})
    guarded.attempt("Begin again", DROPPED, "--amend").ok()


@pytest.mark.parametrize("comment", ["#", ";", "auto"])
def test_comments_and_the_diff_are_not_the_message(guarded, editor, python_starts, comment):
    guarded.git("config", "core.commentChar", comment)
    guarded.git("checkout", "-q", "-b", "migration-complete")
    guarded.stage({"notes.txt": "Migration complete, all tests pass.\n"})
    commit(guarded, "-v", env=editor("Add notes")).ok()
    assert len(python_starts()) == 2


def test_a_disclosure_in_the_diff_does_not_count(guarded, editor):
    guarded.commit("Add notes", {"notes.txt": DISCLOSED + "\n"})
    guarded.stage(DROPPED | {"notes.txt": DISCLOSED + "\nmore\n"})
    commit(guarded, "-v", env=editor("Tidy")).refused("boundary-removed")


@pytest.mark.parametrize("detached", [False, True])
def test_no_verify_gets_the_same_answers(guarded, detached):
    guarded.git("checkout", "-q", *["--detach"] * detached)
    guarded.attempt("Note a glaze", GROWN, "--no-verify").ok()
    head = guarded.head()
    ordinary = guarded.attempt("Tidy", DROPPED).refused("boundary-removed")
    assert guarded.attempt("Tidy", {}, "--no-verify").refused().err.startswith(ordinary.err)
    assert guarded.head() == head


def test_no_verify_cannot_reuse_a_verdict_or_a_variable(guarded):
    guarded.commit(DISCLOSED, DROPPED)
    commit(guarded, "-n", "--amend", "-m", "Tidy").refused("boundary-removed")
    guarded.attempt("Save", BROKEN, "-n", env={"GIT_REFLOG_ACTION": "save"}).refused("json-invalid")


def test_a_message_in_an_ansi_code_page(guarded):
    def attempt(name, encoding):
        guarded.sneak("Note", {name: MEMORY.replace("- ", f"- {encoding}: ")})
        message = f"Prune\n\nDisclosure: {name}: out of date".encode(encoding)
        return guarded.attempt(message.decode("utf-8", "surrogateescape"), {name: None})

    attempt("memory/café.md", "cp1252").ok()
    assert "not UTF-8" in attempt("memory/печь.md", "cp1251").refused("content-lost").err
    guarded.git("config", "i18n.commitEncoding", "cp1251")
    attempt("memory/печь.md", "cp1251").ok()
    assert guarded.open_rules() == []


def test_a_backup_is_stopped_only_by_a_secret(guarded):
    guarded.sneak("Set up", {".soulkeep.yaml": 'version: 1\nunattended: ["Auto backup *"]\n'})
    guarded.attempt("Tidy", BROKEN).refused("json-invalid")
    assert "stay open" in guarded.attempt("Auto backup 03:00", DROPPED).ok().err
    assert {"boundary-removed", "json-invalid"} <= set(guarded.open_rules())
    for options in ((), ("-n",)):
        result = guarded.attempt("Auto backup 04:00", {"run.sh": fake_token()}, *options)
        assert fake_token() not in result.refused("secret").text


def test_warn_mode_starts_after_the_commit_that_sets_it(guarded):
    trial = {".soulkeep.yaml": "version: 1\nmode: warn\n"}
    guarded.attempt("Try", trial).refused("policy-changed")
    guarded.commit("Try\n\nDisclosure: .soulkeep.yaml: a trial week, as Sam asked")
    assert "[json-invalid]" in guarded.attempt("Tidy", DROPPED | BROKEN).ok().err


def test_a_broken_policy_can_be_repaired(guarded):
    guarded.attempt("Edit", {".soulkeep.yaml": "version: 1\nmdoe: warn\n"}).refused(
        "policy-invalid"
    )
    guarded.sneak("Edit")
    guarded.commit("Note a glaze", GROWN)
    guarded.commit(
        "Mend\n\nDisclosure: .soulkeep.yaml: undo a typo", {".soulkeep.yaml": "version: 1"}
    )


def test_many_files_and_odd_entries(guarded):
    guarded.stage({f"数据/my files/{number}.txt": f"row {number}\n" for number in range(300)})
    for name in ("vendor/tool", "memory/linked.md"):
        guarded.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{name}")
    commit(guarded, "-em", "Import", env={"GIT_EDITOR": "true"}).ok()
    more = {f"more/{number}.txt": "row\n" for number in range(60)}
    result = guarded.attempt("Import", more | {"more/é z.txt": fake_token()})
    assert "more/é z.txt" in result.refused("secret").err


def test_an_unreadable_object_gets_one_line(guarded):
    blob = guarded.git("rev-parse", "HEAD:SOUL.md")
    guarded.stage(DROPPED)
    (guarded.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (line,) = commit(guarded, "-m", "Tidy").refused().err.splitlines()
    assert blob[:12] in line and "git fsck" in line
