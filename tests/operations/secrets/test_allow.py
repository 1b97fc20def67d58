import pytest

from forked import cold_start
from repos import fake_token
from soulkeep.operations.secrets.allow import with_allowed
from soulkeep.text.codec import decode
from soulkeep.text.secrets import fingerprint
from soulkeep.workspace.policy_file import parse_policy

TOKEN = fake_token()
MARK, OLD = fingerprint(TOKEN), "0123456789abcdef"
POLICY = ".soulkeep.yaml"
STYLES = [
    "version: 1",
    "# café\nversion: 1 # one\n\n# the end\n",
    "---\n  version: 1\n...\n",
    "version: 1\nproofs:\n  tests: |\n    pytest\n",
    '{"version": 1}',
    '{\n  "version": 1,\n  "secrets": {"allow": []}\n}\n',
    "{version: 1, secrets: }",
    "{version: 1, secrets}",
    "secrets: # none\nversion: 1\n",
    "version: 1\nsecrets:",
    "version: 1\nsecrets: ~ # none\n",
    "version: 1\nsecrets: {} # none\n",
    "version: 1\nsecrets: {allow: }\n",
    "version: 1\nrules: &none {}\nsecrets: *none\n",
    "version: 1\nunattended: &none []\nsecrets:\n  allow: *none # same\n",
    "secrets:\n    allow: # none\n    # yet\nversion: 1\n",
    "version: 1\nsecrets:\n  allow: null\n",
    f"version: 1\nsecrets:\n  allow: {OLD} # one\n",
    f"secrets:\n  allow: >\n    {OLD}\n\nversion: 1\n",
    f"version: 1\n'secrets':\n  allow: [\n    {OLD}, # one\n  ]\n",
    f"secrets:\n  allow:\n  - {OLD} # one\n  # more\nversion: 1\n",
    f"version: 1\nsecrets:\n  allow:\n      # - first\n    -\n      '{OLD}'",
]


@pytest.mark.parametrize("style", STYLES)
def test_every_style_keeps_its_comments_and_encoding(style):
    for encoding, line_end in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")):
        after = with_allowed(style.replace("\n", line_end).encode(encoding), [MARK, MARK])
        text = after.decode(encoding)
        assert text.encode(encoding) == after
        assert "\n" not in style or "\n" not in text.replace(line_end, "")
        assert parse_policy(decode(after))["secrets"]["allow"] == [OLD] * (OLD in style) + [MARK]
        assert all(line.partition("#")[2] in text for line in style.split("\n"))
        assert with_allowed(after, [MARK]) == after


def test_bytes_that_are_not_utf8_stay():
    before = b"# caf\xe9\nversion: 1\n"
    assert with_allowed(before, [MARK]).startswith(before)


def test_it_opens_the_push_and_commits_nothing_else(linked):
    linked.sneak("Note", {"notes.txt": TOKEN})
    linked.stage({"other.txt": "staged"})
    linked.soulkeep("secrets", "allow", MARK.upper(), "-m", "rotation is done\nand verified").ok()
    assert linked.git("show", "--format=", "--name-only") == POLICY
    assert linked.git("status", "--porcelain") == "A  other.txt"
    assert linked.open_rules() == []
    linked.git("push", "-q")
    head = linked.head()
    assert "Already" in linked.soulkeep("secrets", "allow", MARK, "-m", "again").ok().out
    assert linked.head() == head
    assert "all allowed" in linked.soulkeep("secrets").ok().out


@cold_start
def test_staged_and_unstaged_edits_stay_so(guarded):
    original = guarded.read(POLICY)
    guarded.stage({POLICY: "# staged\n" + original})
    guarded.write({POLICY: "# staged\n" + original + "mode: warn\n"})
    guarded.soulkeep("secrets", "allow", MARK, "-m", "a sample").ok()

    def added(*arguments):
        lines = guarded.git("diff", "-U0", *arguments).split("\n")[4:]
        return [line for line in lines if not line.startswith("@@")]

    assert added("HEAD~", "HEAD") == ["+secrets:", "+  allow:", f'+    - "{MARK}"']
    assert (added("--cached"), added()) == (["+# staged"], ["+mode: warn"])
    assert guarded.open_rules() == []


def test_a_refusal_changes_nothing(guarded):
    head = guarded.head()
    result = guarded.soulkeep("secrets", "allow", MARK, "-m", f"it is {TOKEN}").refused("secret")
    assert TOKEN not in result.text
    guarded.write({".git/hooks.before-soulkeep/pre-commit": "#!/bin/sh\nexit 1\n"})
    (guarded.path / ".git/hooks.before-soulkeep/pre-commit").chmod(0o755)
    assert guarded.soulkeep("secrets", "allow", MARK, "-m", "a sample").status == 1
    assert (guarded.head(), guarded.git("status", "--porcelain")) == (head, "")


def test_bad_input_gets_one_line(guarded):
    head = guarded.head()
    guarded.write({POLICY: "version: [\n"})
    for arguments in ([TOKEN, "-m", "why"], [MARK], ["-m", "why"], [MARK, "-m", "why"]):
        result = guarded.soulkeep("secrets", "allow", *arguments)
        assert (result.status, result.text.count("\n")) == (2, 1) and TOKEN not in result.text
    assert (guarded.head(), guarded.git("status", "--porcelain")) == (head, f"M {POLICY}")
