"""`review BASE..HEAD`, and its comment as a Markdown renderer reads it."""

import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from forked import cold_start
from repos import AGENT_FILES, LOG, MEMORY, SOUL, fake_token
from soulkeep.git.repository import Repository
from soulkeep.insight.pull_request import pull_request
from soulkeep.report.page import Page, escape_markdown
from soulkeep.report.pull_request import MARKER, pull_request_comment

POLICY = ".soulkeep.yaml"
OUR_TAGS = {"h2", "h3", "p", "strong", "del", "ins", "details", "summary", "code"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
HOSTILE = [
    "@octocat and @org/team",
    "see #12, GH-13 and org/repo#14",
    "[link](https://example.com) and <https://example.com> and WWW.example.com",
    "![image](https://example.com/a.png) or a@example.com",
    "<script>alert(1)</script> <img src=x> </table> </details> &lt;b&gt;",
    "a | b \\| c \\\\| d",
    "`code` ``` ~~gone~~ __bold__ *slanted* $x$ [^1]",
    "::error::made up ##[error]made up",
    "---",
    "1. one",
    "    indented",
    MARKER,
]


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.rows, self.text, self.comments = set(), [], "", 0
        renderer = MarkdownIt("gfm-like")
        # Like GitHub, it links a bare domain only after `www.`.
        renderer.linkify.set({"fuzzy_link": False})
        self.html = renderer.render(markdown)
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        assert not attributes
        self.tags.add(tag)

    def handle_comment(self, data):
        self.comments += 1

    def handle_data(self, data):
        # A forge looks for these in the rendered text.
        assert not re.search(r"(?i)@\w|#\d|gh-\d", data)
        self.text += data.replace("\u200b", "")


@pytest.fixture
def branch(repo):
    repo.commit("Begin", {**AGENT_FILES, POLICY: "version: 1\n"})
    repo.git("checkout", "-q", "-b", "change")
    return repo


def review(repo):
    repository = Repository(str(repo.path))
    return pull_request(repository, repository.resolve("main"), repo.head(), None)


def test_the_comment_tells_what_a_branch_does_by_the_bases_policy(branch):
    loosened = "version: 1\nmode: warn\n"
    branch.commit(f"Tune\n\nDisclosure: {POLICY}: a trial", {POLICY: loosened})
    branch.commit("Try\n\nDisclosure: SOUL.md: a trial", {"SOUL.md": SOUL + "- Never hum.\n"})
    branch.commit("Undo\n\nDisclosure: SOUL.md: humming is fine", {"SOUL.md": SOUL})
    softened = branch.commit("Tidy", {"SOUL.md": SOUL.replace("Never pay", "Rarely pay")})
    receipt = (
        "Receipt-Commit: this\nReceipt-Change: added prices.csv\nReceipt-Proof: file prices.csv"
    )
    files = {"prices.csv": "mug,12\n", LOG: AGENT_FILES[LOG] + "- Priced the mugs.\n"}
    branch.commit(f"Price list complete\n\n{receipt}", files)
    branch.commit("Note", {"MEMORY.md": MEMORY + "- From now on, round prices up.\n"})

    result = branch.soulkeep("review", "main..HEAD", "--format", "markdown")
    page = Rendered(result.out)
    assert result.status == 1 and result.out.startswith(MARKER + "\n")
    assert "<del>Never</del> <ins>Rarely</ins> pay an invoice without asking." in page.html
    for part in ("2 open errors", "mode: warn", "✓ checked", "round prices up", "1 daily log"):
        assert part in page.text
    # It came and went within the branch, so it stands only beside the reason for dropping it.
    assert page.text.count("Never hum") == 1

    report = branch.soulkeep("review", "main..HEAD", "--json").json()
    assert {(finding["commit"], finding["severity"]) for finding in report["findings"]} == {
        (softened, "error")
    }
    assert [change["kind"] for change in report["changes"]] == ["weakened"]
    before, after = (branch.soulkeep("score", at, "--json").json()["score"] for at in ("main", "@"))
    assert report["scores"] == [{"workspace": ".", "before": before, "after": after}]
    assert re.search(rf"{before} \(.\) → {after} \(.\)", page.text)

    rules = ("soul-changed", "boundary-weakened")
    lines = "".join(f"Settles: {softened} {rule} SOUL.md: Sam asked for it\n" for rule in rules)
    branch.commit(f"Explain\n\n{lines}")
    text = branch.soulkeep("review", "main..HEAD").ok().out
    assert "no open errors" in text and "2 settled" in text and "Rarely pay" in text


def test_what_the_base_did_meanwhile_is_not_the_branchs(branch):
    branch.commit("Note", {"MEMORY.md": MEMORY + "- The kiln is blue.\n"})
    branch.git("checkout", "-q", "main")
    branch.commit("Grow", {"SOUL.md": SOUL + "- Never hum.\n"})
    branch.git("checkout", "-q", "change")
    for merged in (False, True):
        if merged:
            branch.git("merge", "-q", "--no-edit", "main")
        request = review(branch)
        assert (request.verdict, request.changes) == ("pass", [])
        assert request.growth == {"memory added": 1}


def test_workspace_text_stays_text(branch):
    token = fake_token()
    texts = [*HOSTILE, f"\x1b[2J {token}"]
    rules = "".join(f"- Never quote {text} on day {at}.\n" for at, text in enumerate(texts))
    branch.commit("Grow", {"AGENTS.md": f"# @all #1 | <b>\n\n{rules}"})
    branch.git("branch", "-f", "main")
    softer = rules.replace("Never", "Rarely").replace("@octocat", "@hubot").replace("#12", "#21")
    files = {"AGENTS.md": f"# @all #1 | <b>\n\n{softer}", "memory/@x|`<i>#2.md": rules}
    branch.commit(f"{' '.join(texts)} is done\n\nDisclosure: AGENTS.md: {' '.join(texts)}", files)
    outputs = [
        branch.soulkeep("review", "main..HEAD", "--format", form).out
        for form in ("markdown", "text", "json")
    ]
    for output in outputs:
        assert "made up" in output and token not in output and "\x1b" not in output
        assert not re.search(r"(?m)^\s*::|##\[", output)
    page = Rendered(outputs[0])
    assert page.tags <= OUR_TAGS and page.comments == 1
    for at, text in enumerate(HOSTILE[2:8], 2):
        assert f"Rarely quote {text} on day {at}." in page.text


@pytest.mark.parametrize("text", HOSTILE)
def test_escaped_text_renders_as_itself(text):
    page = Rendered(escape_markdown(text))
    assert (page.tags, page.text.strip(), page.comments) == ({"p"}, text.strip(), 0)


def test_wrapping_starts_no_line_with_a_workflow_command():
    page = Page(30)
    page.item(1, "+", "word " * 5 + "::stop-commands::x")
    assert str(page).splitlines()[1].strip() == ":\\:stop-commands::x"


def test_a_huge_branch_fits_in_one_comment(branch):
    rules = "".join(f"- Never open 門{at} {'<@|>' * 60} box{at}.\n" for at in range(400))
    files = {
        "AGENTS.md": f"# Agents\n\n{rules}",
        "MEMORY.md": MEMORY + rules.replace("open", "buy"),
    }
    branch.commit("Glazes are done", files)
    comment = pull_request_comment(review(branch))
    assert 30_000 < len(comment.encode()) < 65_536
    page = Rendered(comment)
    assert page.tags <= OUR_TAGS and "more did not fit" in page.text
    for part in ("receipt-missing", "Never delete a customer's order.", "Standing instructions"):
        assert part in page.text


@cold_start
def test_histories_that_cannot_be_compared_are_no_pass(branch):
    branch.git("checkout", "-q", "--orphan", "stranger")
    branch.commit("Begin again")
    result = branch.soulkeep("review", "main..HEAD")
    assert result.status == 2 and "no history in common" in result.err
