"""How messages end."""

import pytest

from soulkeep.errors import SoulkeepError


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        ("it is gone", "it is gone."),
        ("it is gone.", "it is gone."),
        ('it says "no"', 'it says "no".'),
        ('it says "No."', 'it says "No."'),
        ('it says "**Why not?**"', 'it says "**Why not?**"'),
        ("it says “不要付款。”", "it says “不要付款。”"),
        ('it says "Never pa…"', 'it says "Never pa…"'),
    ],
)
def test_a_sentence_ends_once(message, sentence):
    assert SoulkeepError(message, "Try again.").with_hint() == f"{sentence} Try again."
