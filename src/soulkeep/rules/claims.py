"""Rules on saying that work is done."""

from collections.abc import Iterator

from soulkeep.rules.change import Change
from soulkeep.rules.model import Example, Harm, Problem, Remedy, Rule
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask

_HOW = """If it is done, let soulkeep run the proof and make the commit:
    soulkeep done "SUMMARY" --change "WHAT CHANGED" --run "COMMAND"
Or add to the message:
    Receipt-Commit: this
    Receipt-Change: <what changed, naming the files>
    Receipt-Proof: file <a path that shows it>
If it is not done yet, describe the edit instead."""


def _missing_receipt(change: Change) -> Iterator[Problem]:
    if not change.message.receipts and (claim := change.claim):
        yield Problem(None, None, f'claims "{excerpt(claim, 120)}" with no receipt', _HOW)


_FILES = {"relay.yaml": "port: 8025\n"}
_CLAIM = "Relay migration complete"
_RECEIPT = (
    _CLAIM + "\n\nReceipt-Commit: {}\nReceipt-Change: moved the relay's settings to relay.yaml\n"
    "Receipt-Proof: file relay.yaml"
)

RECEIPT_MISSING = Rule(
    "receipt-missing",
    Remedy.GIVE_A_RECEIPT,
    Harm.CLAIM,
    "says that work is finished, verified or working, and gives no receipt",
    'Later sessions build on a "done" without checking it. Describing the edit itself is no claim.',
    _missing_receipt,
    {},
    Example(_FILES, _CLAIM),
    Example(_FILES, _RECEIPT.format("this")),
)


def _false_receipts(change: Change) -> Iterator[Problem]:
    for receipt in change.receipts:
        if receipt.is_false:
            message = f"the receipt does not hold: {receipt.problem}"
            yield Problem(None, None, message, mask(receipt.hint))


RECEIPT_INVALID = Rule(
    "receipt-invalid",
    Remedy.GIVE_A_RECEIPT,
    Harm.CLAIM,
    "gives a receipt that does not hold",
    "A model can invent a hash as easily as a claim. The commit must exist, be reachable and touch "
    "the paths named, and the proof must be something that can be checked.",
    _false_receipts,
    {},
    Example(_FILES, _RECEIPT.format("4f2a9c1")),
    Example(_FILES, _RECEIPT.format("this")),
)
