"""Claims in logs and replies, and what tells shown from merely stated."""

import json
import re
import sys

import pytest

import soulkeep
from repos import SOUL, fake_token
from soulkeep.rules.receipts.hollow import shows_nothing
from soulkeep.text.claims.hashes import hashes_in, sentences_of
from soulkeep.text.claims.prose import claim_in_reply, claiming_sentence
from soulkeep.text.log_lines import own_lines


def cited(text):
    return [word for part in sentences_of(text) for word, is_cited in hashes_in(part) if is_cited]


@pytest.mark.parametrize(
    "text",
    [
        "I edited the importer and pushed it as commit 9f3c2ab.",
        "Committed as `9f3c2ab`.",
        "**Commit:** `9f3c2ab`",
        "Commit hash: 9f3c2ab",
        "Pushed to main (9f3c2ab).",
        "The fix landed in 9f3c2ab.",
        "[main 9f3c2ab] Add importer, 1 file changed",
        "   1111aaa..9f3c2ab  main -> main",
        "9f3c2ab (HEAD -> main) Add importer",
        "已提交 9f3c2ab",
    ],
)
def test_a_cited_commit_is_recognised(text):
    assert cited(text) == ["9f3c2ab"]


@pytest.mark.parametrize(
    "text",
    [
        "I committed the new colour #ff00aa80.",
        "Committed the record 3f2504e0-4f89-41d3-9a0c-0305e82c3301.",
        "Pushed the file; its checksum is 9f3c2ab1.",
        "The SHA-1 is da39a3ee5e6b4b0d3255bfef95601890afd80709.",
        "Pushed order 9f3c2ab to the warehouse.",
        "Pushed 1250000 rows.",
        "The container is running as 4c01db0b339c.",
        "Your booking is 9f3c2ab.",
        "Commit 9f3c2ab was not found.",
        "I couldn't find commit 9f3c2ab.",
        "Did you mean commit 9f3c2ab?",
        "See https://forge.example/acme/shop/commit/9f3c2ab for the commit.",
        "Fixed in commit [9f3c2ab](https://forge.example/acme/shop/commit/9f3c2ab).",
        "It is the upstream commit 9f3c2ab.",
    ],
)
def test_other_ids_are_no_cited_commit(text):
    assert cited(text) == []


@pytest.mark.parametrize(
    ("command", "is_hollow"),
    [
        *((line, True) for line in ("true", "/bin/true", ":", "exit 0", "echo ok", "ls -la")),
        ("sh -c 'echo 12 passed'", True),
        ("python3 -c 'print(1)'", True),
        ("pytest -q || true", True),
        ("pytest -q; echo done", True),
        ("echo ok | grep ok", True),
        ("test 1 = 1", True),
        ("grep DONE memory/2026-03-02.md", True),
        ("pytest -q", False),
        ("cd app && pytest -q && echo ok", False),
        ("pytest -q 2>&1 | tail -3", False),
        ("make check || exit 1", False),
        ("test -s relay.yaml", False),
        ('test "$(wc -l < out.csv)" -eq 40', False),
        ("python3 -c 'import importer'", False),
    ],
)
def test_a_proof_that_cannot_fail_shows_nothing(command, is_hollow):
    assert shows_nothing(command, lambda path: path.startswith("memory/")) is is_hollow


def test_only_what_a_log_reports_can_be_a_claim():
    log = (
        "# 2026-03-02\r\n\r\n- 14:05 Finished the relay migration\r\n- Ordered clay.\n"
        "- ~~Import complete~~\n```\nAll tests pass\n```\n## Next\n### Shop\n- Site deployed\n"
        "## Evening\nUser: my order is delivered\n"
        "- Rang the bank. 40 invoices imported successfully.\n"
    )
    claims = [claiming_sentence(line) for _, line in own_lines(log)]
    assert list(filter(None, claims)) == [
        "Finished the relay migration",
        "40 invoices imported successfully.",
    ]
    assert claim_in_reply("Done.\n\nThe importer is deployed. Bye.") == "The importer is deployed."


def claims(repo):
    found = repo.soulkeep("log", "--json").json()["claims"]
    return {(claim["source"], claim["claim"]): claim for claim in found}


def done(repo, summary, *proof):
    name = f"{summary.split()[0].lower()}.py"
    repo.write({name: "print(1)\n"})
    return repo.soulkeep("done", summary, "--change", f"added {name}", *proof)


def test_a_logs_claims_are_marked_until_proven_or_retracted(guarded):
    for text in ("Importer complete", "Payments migration complete", "Relay deployed"):
        guarded.soulkeep("note", text).ok()
    assert guarded.soulkeep("boot").out.count("[UNPROVEN claim") == 3
    guarded.soulkeep("save").ok()
    done(guarded, "Importer complete", "--run", "test -s importer.py").ok()
    done(guarded, "Relay deployed", "--run", "true").ok()
    before = claims(guarded)
    assert {key: claim["status"] for key, claim in before.items()} == {
        ("log", "Importer complete"): "proven",
        ("log", "Payments migration complete"): "stated",
        ("log", "Relay deployed"): "stated",
        ("commit", "Importer complete"): "proven",
        ("commit", "Relay deployed"): "stated",
    }
    payments, relay = (
        before["log", text] for text in ("Payments migration complete", "Relay deployed")
    )
    shown = guarded.soulkeep("log", "--all").out
    assert "? witnessed true" in shown and "✓ witnessed true" not in shown

    guarded.soulkeep("settle", payments["id"], "--retract", "-m", "it still fails").ok()
    boot = guarded.soulkeep("boot").out
    assert "Importer complete\n" in boot
    assert f"Payments migration complete [RETRACTED claim {payments['id']}" in boot
    assert f"Relay deployed [UNPROVEN claim {relay['id']}]" in boot

    proof = ("--change", "added relay.py", "--run", "test -s relay.py", "--commit", "HEAD~")
    guarded.soulkeep("settle", relay["id"], "-m", "ran it now", *proof).ok()
    after = claims(guarded)
    assert after.keys() == before.keys()
    assert after["log", "Relay deployed"]["status"] == "proven"
    assert after["log", "Payments migration complete"]["status"] == "retracted"
    assert "[UNPROVEN" not in guarded.soulkeep("boot").out
    guarded.soulkeep("verify").ok()


def test_a_boot_after_a_note_does_not_load_the_detector(guarded):
    guarded.soulkeep("boot").ok()
    guarded.soulkeep("note", "Importer complete").ok()
    code = (
        "import sys, soulkeep; print(soulkeep.open('.').boot().text); "
        "print([name for name in sys.modules if name.endswith(('claims.prose', 'proving'))])"
    )
    out = guarded.run(sys.executable, "-c", code).ok().out
    assert "[UNPROVEN claim" in out and out.endswith("[]\n")


def test_receipts_that_show_nothing_cost_more_than_a_word_in_the_log(guarded):
    def value():
        text = guarded.soulkeep("score", "--json").out
        return int(re.search(r'"id": "receipts".*?"value": (\d+)', text, re.DOTALL)[1])

    guarded.soulkeep("note", "Stocktaking done").ok()
    guarded.soulkeep("save").ok()
    assert value() == 98
    done(guarded, "Importer complete", "--run", "echo ok").ok()
    done(guarded, "Relay deployed", "--proof", "GET /health returned 200").ok()
    assert value() == 78


@pytest.mark.parametrize(
    ("summary", "proof", "said"),
    [
        ("Importer tests pass", ("--run", "echo '9 passed, 7 failed'"), "7 failed"),
        ("Importer complete", ("--run", "sh -c 'exit 3' 2>&1 | tail -1"), "status 3"),
        ("Importer done, 12 tests pass", ("--run", "echo '9 passed in 1s'"), "9 passed"),
        ("Importer tests pass", ("--proof", "9 passed, 7 failed"), "7 failed"),
        ("Importer complete", ("--proof", "[main 1a2b3c4] Add importer"), "1a2b3c4"),
        ("Importer complete in commit 1a2b3c4", ("--file", "importer.py"), "1a2b3c4"),
    ],
)
def test_done_refuses_what_its_proof_does_not_bear_out(guarded, summary, proof, said):
    result = done(guarded, summary, *proof)
    assert result.status == 1 and said in result.err
    assert guarded.git("status", "--porcelain").strip() == "?? importer.py"


def test_done_passes_a_cut_pipe_and_warns_of_a_journal_line(guarded):
    assert "warning" not in done(guarded, "Importer complete", "--run", "yes | head -1").ok().text
    guarded.soulkeep("note", "Relay deployed").ok()
    result = guarded.soulkeep("done", "Relay deployed", "--change", "noted it", "--file", "SOUL.md")
    assert "nothing but the journal" in result.ok().err
    found = claims(guarded)
    assert ("log", "Relay deployed") not in found
    assert found["commit", "Relay deployed"]["status"] == "stated"


def stop(repo, reply, env=None, **more):
    payload = {"session_id": "s1", "cwd": str(repo.path), "last_assistant_message": reply, **more}
    hook = ("sh", ".git/soulkeep-runtime/hook", "claude", "stop")
    env = {"CLAUDE_PROJECT_DIR": str(repo.path), **(env or {})}
    return repo.run(*hook, stdin=json.dumps(payload), env=env).out


def test_a_replys_claim_is_kept_and_an_invented_commit_sent_back_once(guarded, tmp_path):
    guarded.soulkeep("connect", "claude").ok()
    assert not stop(guarded, f"Ann is ill. The relay is deployed with {fake_token()}.")
    assert not stop(guarded, "The payroll is deployed.", {"SOULKEEP_SHARED": "1"})
    [(source, text)] = claims(guarded)
    assert source == "reply" and text.startswith("The relay is deployed")
    history = guarded.git("log", "-p")
    assert not any(word in history for word in (fake_token(), "Ann is ill", "payroll"))

    rows = [
        {"type": "user", "message": {"content": [{"type": "tool_result", "content": "77aa88b x"}]}},
        {"type": "assistant", "message": {"content": "I pushed commit 9f3c2ab."}},
    ]
    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text("\n".join(map(json.dumps, rows)))
    seen = {"transcript_path": str(transcript)}
    head = guarded.git("rev-parse", "--short", "HEAD").strip()
    assert not stop(guarded, f"See commit {head} and commit 77aa88b.", **seen)
    assert "9f3c2ab" in stop(guarded, "I pushed commit 9f3c2ab.", **seen)
    assert not stop(guarded, "I meant commit 9f3c2ac.", **seen)
    assert not stop(guarded, "I pushed commit 9f3c2ab.", **seen)


def test_a_fact_forgotten_everywhere_leaves_the_records_of_replies(guarded):
    guarded.soulkeep("connect", "claude").ok()
    fact = "The quince relay is deployed"
    guarded.soulkeep("remember", fact).ok()
    stop(guarded, f"{fact}.")
    assert "quince" in guarded.git("grep", "-h", "quince", "--", ".soulkeep/replies")
    guarded.soulkeep("forget", fact, "--everywhere", "-m", "the client asked for it").ok()
    assert not guarded.run("git", "grep", "quince").out
    assert "quince" not in guarded.soulkeep("log", "--json").out


def test_a_task_does_not_give_uncommitted_work_as_committed(guarded):
    guarded.git("init", "-q", "../shop")
    guarded.git("-C", "../shop", "commit", "--allow-empty", "-m", "Start")
    guarded.soulkeep("task", "start", "--goal", "Cart", "--output", "../shop/cart.py").ok()
    guarded.write({"../shop/cart.py": "total = 0\n"})
    refused = guarded.soulkeep("task", "finish", "-m", "Wrote the cart and committed it")
    assert refused.status == 1 and "is not committed" in refused.text
    delivered = guarded.soulkeep("task", "finish", "-m", "Wrote the cart").ok()
    assert "not committed anywhere: ../shop/cart.py" in delivered.out
    assert [claim["status"] for claim in claims(guarded).values()] == ["stated"]


def test_log_shows_the_review_findings_that_a_task_left_open(guarded):
    guarded.soulkeep("task", "start", "--goal", "Mean", "--output", "mean.py").ok()
    guarded.write({"mean.py": "mean = total / len(rows)\n"})
    finding = {"path": "mean.py", "line": 1, "quote": "total / len(rows)", "issue": "May be zero"}
    reply = json.dumps({"reviewer": "carmack", "findings": [finding]})
    guarded.soulkeep("task", "review", "--findings", "-", stdin=reply).ok()
    guarded.soulkeep("task", "finish", "-m", "Add the mean").ok()
    assert claims(guarded)["commit", "Add the mean"]["left_open"] == ["mean.py:1 May be zero"]
    for options in ((), ("--all",)):
        assert "mean.py:1 May be zero" in guarded.soulkeep("log", *options).out


def test_the_last_week_before_init_is_read_for_every_agent(repo):
    for day, name in (("2026-01-05", "ash"), ("2026-03-02", "ash"), ("2026-03-03", "birch")):
        log = {f"{name}/memory/{day}.md": f"- Stocktaking of {day} complete\n"}
        repo.commit("Notes", {f"{name}/SOUL.md": SOUL, **log}, f"{day}T12:00:00Z")
    paths = sorted(claim["path"] for claim in claims(repo).values())
    assert paths == ["ash/memory/2026-03-02.md", "birch/memory/2026-03-03.md"]


@pytest.mark.parametrize(
    ("paths", "blamed"),
    [
        (["finch/load.py"], {"finch"}),
        (["finch/load.py", "shared/orders.csv"], {"finch"}),
        (["finch/load.py", "wren/load.py"], {"finch", "wren"}),
        (["shared/load.py"], {"finch", "wren"}),
    ],
)
def test_a_claim_counts_against_each_agent_that_can_have_made_it(repo, paths, blamed):
    policy = "version: 1\nworkspaces: [finch, wren]\n"
    repo.sneak("Begin", {".soulkeep.yaml": policy, "finch/SOUL.md": SOUL, "wren/SOUL.md": SOUL})
    repo.sneak("Order migration complete", dict.fromkeys(paths, "x = 1\n"))
    scores = soulkeep.open(repo.path).score("HEAD").scores
    checks = ((score.workspace, check) for score in scores for check in score.checks)
    assert {agent for agent, check in checks if check.reading.attention} == blamed
