"""Text as plain words, for telling how much of it another text repeats."""

from soulkeep.text.patterns import lazy

# Kana and Chinese characters count one by one. Stored digests of the self-model depend on this.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = lazy(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]++")
_ONE_UNSPACED = lazy(f"[{_UNSPACED}]")


def split_words(text: str) -> list[str]:
    """The words and numbers of a text, without punctuation and markup."""
    return _WORD.findall(text)


def word_weight(word: str) -> float:
    """How much of a word it is: two characters of Chinese or Japanese make about one."""
    return 0.5 if _ONE_UNSPACED.match(word) else 1
