"""Agents that live in Hermes's and Letta's layouts."""

import json

import pytest

from repos import SOUL, at, fake_token
from soulkeep.git.repository import Repository
from soulkeep.harness.jobs import run_jobs
from soulkeep.search.entries import entries_of
from soulkeep.statements.document import Document
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.policy_store import PolicyStore
from soulkeep.workspace.workspace import find_workspace

ENTRIES = [
    "The kiln controller is on the studio network and answers only after a slow start",
    "Stoneware comes from the supplier by the harbour",
    "Rent is due on the third. See § 4 of the lease",
]
HERMES = {
    "SOUL.md": SOUL,
    "memories/MEMORY.md": "\n§\n".join(ENTRIES),
    "memories/USER.md": "Runs a pottery studio\n§\nPrefers short answers",
}
PRIVATE = [
    ".env",
    "auth.json",
    "state.db",
    "state.db-wal",
    "sessions/one.jsonl",
    "logs/gateway.log",
    "mcp-tokens/mail.json",
    "memories/MEMORY.md.lock",
    "hermes-agent/run.py",
]
# Stands in for Letta's validator: front matter on every file but an index, and an index a folder.
VALIDATOR = """#!/bin/sh
for file in $(git ls-files '*.md'); do
    case $file in skills/* | MEMORY.md | */MEMORY.md) continue ;; esac
    [ "$(git show ":$file" | head -n 1)" = --- ] || { echo "$file: no front matter"; exit 1; }
    git cat-file -e ":$(dirname "$file" | sed 's,^[.]$,,;s,.$,&/,')MEMORY.md" || exit 1
done
"""


def block(name, text):
    return f"---\nname: {name}\ndescription: About {name}\n---\n\n{text}"


LETTA = {
    "MEMORY.md": "# Index\n\n- [Glazes](glazes/MEMORY.md)\n",
    "persona.md": block("persona", SOUL),
    "human.md": block("human", "Runs a pottery studio.\n"),
    "studio.md": block("studio", "The evening class meets on Thursdays.\n"),
    "glazes/MEMORY.md": "# Glazes\n",
    "glazes/celadon.md": block("celadon", "Celadon crawls when it is put on too thick.\n"),
    "skills/firing/SKILL.md": "# Firing\n",
}


def detected(repo):
    return PolicyStore(Repository(str(repo.path))).default


def test_each_hermes_entry_is_a_statement_and_a_search_hit():
    text = HERMES["memories/MEMORY.md"]
    assert [(statement.line, statement.text) for statement in Document(text).content] == [
        (1, ENTRIES[0]),
        (3, ENTRIES[1]),
        (5, "Rent is due on the third."),
        (5, "See § 4 of the lease"),
    ]
    assert [entry.text for entry in entries_of(text)] == ENTRIES


@pytest.mark.parametrize(
    "orders", ["0 01 02 012", "0 10 20 120", "01 021 031 0231", "012 02 01 0", "01 0 012 02"]
)
def test_merged_hermes_entries_stay_apart(orders):
    entries = [*ENTRIES, "Tea is at four."]
    *sides, merged = (
        "\n§\n".join(entries[int(at)] for at in word).encode() for word in orders.split()
    )
    assert merge_file("memory", *sides) == (merged, [])


@pytest.mark.parametrize(
    ("files", "name"), [(HERMES, "MEMORY.md"), ({"system/persona.md": SOUL}, "LEARNINGS.md")]
)
def test_curation_leaves_the_runtimes_own_files_alone(repo, files, name):
    repo.commit("Begin", files, date="2020-01-01T09:00:00Z")
    repo.git("config", "soulkeep.agentCommand", "echo Keep: The studio closes on Mondays")
    assert [run.ok for run in run_jobs(find_workspace(Repository(str(repo.path))), ["curate"])] == [
        True
    ]
    assert "closes on Mondays" in repo.read(name)
    assert repo.git("status", "--porcelain").split() == ["??", name]


def test_a_hermes_home(folder):
    folder.write(HERMES | dict.fromkeys(PRIVATE, fake_token()))
    folder.write({"config.yaml": "memory:\n  user_char_limit: 1500  # raised\n"})
    folder.soulkeep("init").ok()
    folder.write({"profiles/shop/auth.json": "{}", "skills/firing/SKILL.md": "# Firing\n"})
    folder.git("add", "-A")
    tracked = {".gitignore", ".soulkeep.yaml", "skills/firing/SKILL.md", *HERMES}
    assert set(folder.git("ls-files").split()) == tracked

    woken = folder.soulkeep("boot").ok().out
    assert "Prefers short answers" in woken and ENTRIES[1] in woken
    assert (
        folder.soulkeep("note", "Ordered clay", "--json", env=at("2026-03-02")).json()["path"]
        == "memory/2026-03-02.md"
    )
    grown = {
        "memories/MEMORY.md": HERMES["memories/MEMORY.md"] + "\n§\n" + "glaze " * 400,
        "memories/USER.md": HERMES["memories/USER.md"] + "\n§\n" + "🙂" * 1400,
    }
    said = folder.attempt("Remember more", grown).ok().text
    assert said.count("[over-budget]") == 1 and "Hermes refuses to write more than 2,200" in said
    scored = folder.soulkeep("score", "--json").out
    assert "Hermes refuses to write more than 2,200" in scored and "USER.md has" not in scored
    folder.attempt("Tidy", {"memories/MEMORY.md": ""}).refused("content-lost")


def test_init_warns_of_hermes_files_that_git_already_tracks(repo):
    repo.commit("Back up", {f"home/{name}": text for name, text in HERMES.items()})
    repo.commit("Back up more", {"home/auth.json": "{}", "home/sessions/one.json": "{}"})
    assert detected(repo).role_map.role_of("memories/USER.md") == "memory"
    said = " ".join(repo.soulkeep("init").ok().out.split())
    assert "git tracks home/auth.json, home/sessions/one.json" in said
    assert "home/memories" not in repo.read(".soulkeep.yaml")
    assert repo.git("check-ignore", "home/state.db")


def test_a_letta_memory(repo):
    def letta_starts():
        repo.write({".git/hooks/pre-commit": VALIDATOR})
        repo.write({".git/hooks/post-commit": "#!/bin/sh\ngit rev-parse HEAD >.git/pushed\n"})
        for name in ("pre-commit", "post-commit"):
            (repo.path / ".git/hooks" / name).chmod(0o755)

    letta_starts()
    repo.commit("Begin", LETTA)
    repo.commit(
        "Relax",
        {"persona.md": LETTA["persona.md"].replace("- Customer addresses stay private.\n", "")},
    )
    before_init = repo.soulkeep("log", "--json").json()["changes"][0]
    assert (before_init["path"], before_init["boundary"]) == ("persona.md", True)

    repo.soulkeep("init").ok()
    assert not (repo.path / "SOUL.md").exists() and not repo.git("status", "--porcelain")
    letta_starts()
    assert "no front matter" in repo.attempt("Add", {"kiln.md": "Nine hours.\n"}).refused().text
    repo.write({"kiln.md": None})
    repo.attempt("Add", {"human.md": LETTA["human.md"] + fake_token()}).refused("secret")
    repo.write({"human.md": LETTA["human.md"]})
    softened = repo.read("persona.md").replace("Never pay", "Try not to pay")
    repo.attempt("Soften", {"persona.md": softened}).refused("soul-changed")
    repo.git("reset", "-q", "--hard")

    repo.soulkeep("gate").ok()
    repo.soulkeep("learn", "Add the tax before quoting a price").ok()
    saved = repo.soulkeep("save", "--json").ok().json()
    assert len(saved["saved"]) == 3 and repo.read(".git/pushed").strip() == saved["commit"]
    woken = repo.soulkeep("boot").ok().out
    for text in ("Never pay", "Runs a pottery", "evening class", "Add the tax"):
        assert woken.count(text) == 1
    assert "Celadon crawls" not in woken and "Part of the journal" not in woken
    hit = repo.soulkeep("search", "celadon thick", "--json").json()["hits"][0]
    assert hit["path"] == "glazes/celadon.md"
    assert not repo.soulkeep("score", "--json").json()["capped"]
    overdue = repo.soulkeep("curate", "--json", env=at("2099-01-01")).json()["revisit"]
    assert [item["path"] for item in overdue] == ["persona.md", "human.md"]


def test_lettas_limits_become_budgets(repo):
    limits = [
        {"pattern": "glazes/**", "maxCharacters": None},
        {"pattern": "h*.md", "maxCharacters": 99},
    ]
    config = {
        "maxFileCharacters": 900,
        "maxCoreMemoryCharacters": 1000,
        "fileCharacterLimits": limits,
    }
    repo.commit("Begin", LETTA | {".memfs.config.json": json.dumps(config)})
    repo.soulkeep("init").ok()
    grown = {"human.md": 60, "studio.md": 700, "glazes/celadon.md": 2000}
    repo.stage({name: LETTA[name] + "x" * size for name, size in grown.items()})
    findings = repo.soulkeep("check", "--json").json()["findings"]
    assert {finding["path"]: finding["message"].split(", and ")[1] for finding in findings} == {
        "human.md": "Letta refuses to write more than 99",
        "studio.md": "Letta allows 1,000",
    }


@pytest.mark.parametrize(
    ("files", "soul"),
    [
        ({"system/persona.md": SOUL, "system/human.md": "Sam"}, "system/persona.md"),
        ({"system/persona/a.md": SOUL, "system/human/b.md": "Sam"}, "system/persona/a.md"),
        ({"persona.md": SOUL, ".memfs.config.json": '{"maxFileCharacters": "x'}, "persona.md"),
        ({"persona.md": SOUL, "MEMORY.md": "# Memory\n"}, None),
        ({**LETTA, "SOUL.md": SOUL}, None),
    ],
)
def test_which_folders_are_lettas(repo, files, soul):
    repo.write(files)
    policy = detected(repo)
    if soul:
        assert policy.role_map.role_of(soul) == "soul" and policy.budgets["total"] == 65_536
    else:
        assert policy.settings == {}


def test_repeating_a_default_pattern_leaves_the_daily_logs_alone():
    role_map = Policy({"roles": {"memory": ["FACTS.md", "memory/*.md"]}}).role_map
    assert role_map.role_of("memory/2026-03-02.md") == "daily"
    assert role_map.role_of("memory/glazes.md") == "memory"
