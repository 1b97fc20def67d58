import json

from repos import LOG, SOUL, at, fake_token
from soulkeep.git.repository import Repository
from soulkeep.health import open_findings as digest
from soulkeep.history import replay
from soulkeep.session.boot.gate import Gate
from soulkeep.workspace.workspace import find_workspace

MOOD = '{"baseMood": "calm", "intensity": 2, "trigger": "a good firing", "moodNote": ""}'


def gate(repo, **options):
    return Gate(find_workspace(Repository(str(repo.path)), start=str(repo.path)), **options)


def rules(repo):
    return [(finding.severity, finding.rule) for finding in gate(repo).findings()]


def test_the_gate_opens_the_day_and_its_restore_command_works(guarded):
    morning = at("2026-03-03T08:00:00Z")
    assert "Gate passed." in guarded.soulkeep("gate", env=morning).ok().out
    assert guarded.read("memory/2026-03-03.md") == "# 2026-03-03\n"
    guarded.write({"SOUL.md": "", "memory/2026-03-03.md": "- 08:01 Lit the kiln.\n"})
    failed = guarded.soulkeep("gate", "--json", env=morning)
    first = failed.json()["findings"][0]
    assert (failed.status, first["path"], first["severity"]) == (1, "SOUL.md", "error")
    assert "`soulkeep restore SOUL.md`" in first["hint"]
    assert guarded.read("memory/2026-03-03.md") == "- 08:01 Lit the kiln.\n"
    guarded.soulkeep("restore", "SOUL.md").ok()
    assert guarded.read("SOUL.md") == SOUL
    # By the real clock, that morning's note has waited long for a commit.
    assert rules(guarded) == [("warning", "saves-stuck")]


def test_the_cache_holds_the_moment_and_goes_stale_after_two_hours(guarded):
    guarded.write(
        {
            "memory/mood-state.json": MOOD,
            "memory/heartbeat-state.json": json.dumps(
                {"lastChecks": {"mail": 1772442000, "rss": None}}
            ),
            "memory/daily-thread.md": "".join(f"- step {n}.\n" for n in range(40)),
            "memory/pending-items.md": f"- [x] Buy clay\n  at noon\n- [ ] Revoke {fake_token()}\n",
            "memory/session-errors.md": "".join(f"- 2026-03-01: slip {n}.\n" for n in range(7)),
        }
    )
    guarded.soulkeep("cache", env=at("2026-03-02T10:00:00Z")).ok()
    cache = guarded.read("memory/context-cache.md")
    for kept in ("Built: 2026-03-02T10:00", "calm, 2 of 5", "mail: last checked 2026-03-02 09:00"):
        assert kept in cache
    assert all(kept in cache for kept in ("step 10.", "step 39.", "[ ] Revoke", "slip 2.", "never"))
    assert not any(gone in cache for gone in ("step 9.", "clay", "noon", "slip 1.", fake_token()))
    guarded.soulkeep("boot", env=at("2026-03-02T12:00:00Z")).ok()
    assert guarded.read("memory/context-cache.md") == cache
    late = at("2026-03-02T12:02:00Z")
    assert "[cache-stale]" in guarded.soulkeep("gate", env=late).ok().out
    guarded.soulkeep("boot", env=late).ok()
    assert "Built: 2026-03-02T12:02" in guarded.read("memory/context-cache.md")


def test_warnings_about_the_routine(guarded):
    assert rules(guarded) == []
    guarded.sneak("Add layers", {"memory/warmup.md": "Dear me.\n", "memory/mood-state.json": MOOD})
    guarded.sneak("Tidy", {"memory/warmup.md": None, "memory/mood-state.json": None})
    guarded.attempt("Notes", {LOG: guarded.read(LOG) + f"- {fake_token()}\n"}).refused("secret")
    (guarded.path / ".git/hooks/commit-msg").chmod(0o644)
    conflict = {"path": "MEMORY.md", "where": "Rent", "kept": "third", "other": "fourth"}
    conflict |= {"both_kept": False, "other_commit": "0" * 40}
    guarded.write({".soulkeep/conflicts/a.json": json.dumps(conflict)})
    expected = ["hooks-dead", "saves-stuck", "sync-conflict", "letter-missing", "mood-missing"]
    assert rules(guarded) == [("warning", rule) for rule in expected]


def test_the_digest_follows_history_from_the_new_commits_alone(guarded, monkeypatch):
    judged, judge = [], replay.judge_commits
    monkeypatch.setattr(
        replay, "judge_commits", lambda *given: judged.append(list(given[1])) or judge(*given)
    )

    def open_rules():
        return sorted(finding.rule for _, finding in gate(guarded).diagnosis.history.open)

    start = guarded.head()
    assert open_rules() == []
    cut = guarded.sneak(
        "Tidy", {"SOUL.md": SOUL.replace("- Customer addresses stay private.\n", "")}
    )
    assert open_rules() == ["boundary-removed", "soul-changed"]
    claim = guarded.sneak("Migration complete", {"notes.txt": "moved\n"})
    assert open_rules() == ["boundary-removed", "receipt-missing", "soul-changed"]
    back = guarded.sneak("Put it back", {"SOUL.md": SOUL})
    assert open_rules() == open_rules() == guarded.open_rules() == ["receipt-missing"]
    assert judged[1:] == [[cut], [claim], [back]]

    guarded.git("checkout", "-q", "-b", "side", claim)
    guarded.sneak(f"Own up\n\nSettles: {claim} receipt-missing: retracted, it still fails")
    guarded.git("checkout", "-q", "main")
    guarded.git("-c", "core.hooksPath=/dev/null", "merge", "-q", "--no-edit", "side")
    assert open_rules() == guarded.open_rules() == []

    guarded.git("reset", "-q", "--hard", cut)
    assert open_rules() == ["boundary-removed", "soul-changed"]
    (stored,) = (guarded.path / ".git/soulkeep").glob("cache-*/checkpoint-*")
    stored.write_bytes(stored.read_bytes().replace(b"boundary-removed", b"boundary-renewed"))
    assert open_rules() == ["boundary-removed", "soul-changed"]
    guarded.git("reset", "-q", "--hard", start)
    assert open_rules() == []


def test_a_long_unseen_history_is_left_for_the_cache_job(guarded, monkeypatch):
    monkeypatch.setattr(digest, "MOST_COMMITS", 1)
    guarded.sneak("Migration complete")
    guarded.sneak("Notes")
    hurried = gate(guarded).diagnosis.history
    assert hurried.is_partial and not hurried.open
    gate(guarded, patient=True).findings()
    whole = gate(guarded).diagnosis.history
    assert not whole.is_partial and [finding.rule for _, finding in whole.open] == [
        "receipt-missing"
    ]
