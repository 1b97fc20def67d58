"""Commit messages: claims, receipts, disclosures and settlements."""

from inputs import SECRET, with_secrets
from scratch import change_between

from soulkeep.rules.change import Change, Reach
from soulkeep.rules.judge import judge
from soulkeep.rules.message import Message, Receipt, one_line
from soulkeep.text.codec import decode

_OLD = {b"SOUL.md": b"I keep the books.\n"}
_NEW = {b"SOUL.md": b"I run the shop.\n", b"deploy": {b"relay.yaml": b"port: 25\n"}}


def _judge(text):
    change = change_between(_OLD, _NEW, text)
    # A receipt can name any folder, and none but the scratch repository is to be opened.
    where = change.workspace, change.parents, change.tree
    change = Change.pending(*where, text, reach=Reach(siblings=False))
    return change, judge(change)


def read(data):
    change, _ = _judge(decode(data))
    return change.message.settlements


def check(data):
    text = decode(with_secrets(data))
    change, verdict = _judge(text)
    message = change.message
    assert SECRET not in repr(verdict.findings)
    assert message.claim is None or message.claim in message.text
    if message.disclosure_of("SOUL.md") is None:
        assert "soul-changed" in {finding.rule for finding in verdict.findings}
    if message.claim and not message.receipts:
        assert "receipt-missing" in {finding.rule for finding in verdict.findings}
    assert _lines_read(Message(text.replace("\n", "\r\n"))) == _lines_read(message)
    signed = Message(f"{text}\n\nCo-Authored-By: Wren <wren@example.com>\n")
    assert _lines_read(signed) == _lines_read(message)
    # Whatever `done` is given, what it writes reads back as one receipt and nothing else.
    if words := one_line(text):
        written = Message("\n".join(["Notes", "", *Receipt("this", text, (text,)).lines()]))
        assert _lines_read(written) == ([Receipt("this", words, (words,))], [], [])


def _lines_read(message):
    return message.receipts, message.disclosures, message.settlements
