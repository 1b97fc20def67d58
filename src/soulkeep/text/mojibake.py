"""Find text that was decoded with the wrong code page, or lost characters on the way."""

from collections.abc import Iterator
from itertools import groupby

from soulkeep.text.codec import UNMARKED_UTF16, is_unmarked_utf16
from soulkeep.text.lines import line_end
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import (
    TextMatch,
    blank_code_spans,
    foreign_characters,
    non_ascii,
    without_overlaps,
)

_NULS = lazy("\0.*")
_REPLACEMENTS = lazy("\ufffd.*")

# How each code page shows the bytes 0x80-0xBF, which continue a UTF-8 sequence.
_TAIL_1252 = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_TAIL_1251 = "[\x98\xa0-\xbbЂЃ‚ѓ„…†‡€‰Љ‹ЊЌЋЏђ‘’“”•–—™љ›њќћџЎўЈҐЁЄЇІіґё№єјЅѕї]"
# The tails that can follow a real accented letter, as in "café…»" or "IRMÃ”".
_PUNCTUATION = "[\xa0\xad«»‹›‘’“”…–—•·®™©°²³¹]"

_WESTERN_LEADS = frozenset(map(chr, range(0xC2, 0xF5)))
_WESTERN_PAIR = lazy(f"[\xc2-\xf4]{_TAIL_1252}")
_WESTERN = lazy(
    f"(?:[ÂÃ](?<![A-ZÀ-Þ].){_TAIL_1252}"
    f"|[ÂÃ](?!{_PUNCTUATION}){_TAIL_1252}|Â[®©°]"
    f"|[ÄÅ](?<=[a-z].){_TAIL_1252}"
    f"|[âãïð](?!{_PUNCTUATION}{{2}}){_TAIL_1252}{{2}}|ï»¿|â€"
    f"|(?:[\xc4-\xdf]{_TAIL_1252}){{3}}|(?:[\xe0-\xef]{_TAIL_1252}{{2}}){{2}})"
)
_VAST = 200_000
_CYRILLIC_LEADS = frozenset("РСвгдежзийр")
_CYRILLIC_PAIR = lazy(f"[РСв-йр](?![ёії]){_TAIL_1251}{{2}}|[РС]{_TAIL_1251}[РС]")
_CYRILLIC = lazy(
    f"(?:(?:[РС]{_TAIL_1251}){{3}}|вЂ|в[†њљ]{_TAIL_1251}(?<![а-яё].{{3}})|рџ{_TAIL_1251}{{2}}"
    f"|(?:[г-й](?!{_PUNCTUATION}{{2}}|[ёіїє]){_TAIL_1251}{{2}}){{2}}).*"
)

# What GBK makes of the first two bytes of a CJK character, a symbol, an emoji or Cyrillic.
_GBK_OPENERS = frozenset(
    "锌芯薪泻懈锛锝锟锘馃"
    "涓涔浜浠浼浣渚淇濂濡瀛瀹瀵灏灞宸甯骞搴寤寮褰寰蹇妗妫妯娆姝姣姘姹娌娉娲娴娑娣娓婧"
    "绂绉绋绌绔绗绛绠绫绯绱绾缁缂缃缇缈琛瑁瑕瑙璁璇璋璐璧璺韬杞杈杩椤棰椋楂楠"
).union(map(chr, [*range(0x9225, 0x9485), *range(0x9580, 0x95CC)]))
_NON_ASCII_RUN = lazy(r"([^\0-\x7f]{3,13}+)[^\0-\x7f]*+")
_GBK_REPLACEMENTS = lazy("锟斤拷.*")
_GBK = "UTF-8 misread as GBK"
_FEWEST_RECOVERED = 2

# Kana come out as one of three rare kanji, each followed by one more character.
_SHIFT_JIS_KANA_LEADS = frozenset("縺繧繝")
_SHIFT_JIS_KANA = lazy("[縺繧繝](?:.{1,4}?[縺繧繝縲]){2}.*")
_SHIFT_JIS_RUN = lazy("[^\0-\x7f](?<![^\0-\x7f].)(?=.?[\uff61-\uff9f])[^\0-\x7f]{3,12}")
_HALF_WIDTH_KANA = frozenset(map(chr, range(0xFF61, 0xFFA0)))
_SHIFT_JIS = "UTF-8 misread as Shift-JIS"

# Flattened words stand where words would, unlike the marks that end a question.
_FLATTENED_WORD = lazy(r"\?(?<![^\s*(\[>|:,.#/-]\?)\?{2,}+")
_FEWEST_FLATTENED_WORDS = 3
_FEWEST_FLATTENED_MARKS = 12
# CJK has no spaces, so each line flattens to a run or two, and only several lines show it.
_FLATTENED_RUN = lazy(r"\?(?<![^\s*(\[>|:,.#/-]\?)\?++")
_LINE = lazy(".+")
_FEWEST_FLATTENED_LINES = 3
_LONGEST_PLACEHOLDER = 4


def damaged_lines(text: str) -> list[TextMatch]:
    """One hit for each line that was decoded with the wrong encoding."""
    hits = [TextMatch(*m.span(), "NUL bytes") for m in _NULS.finditer(text)] if "\0" in text else []
    found = _damage(text)
    if "`" in text and any(found):
        found = _damage(blank_code_spans(text))
    if hits and is_unmarked_utf16(text):
        cause = f"NUL bytes, from {UNMARKED_UTF16}"
        return [
            TextMatch(match.start, match.end, cause) for match in without_overlaps([*hits, *found])
        ]
    return without_overlaps([*hits, *found])


def _damage(text: str) -> Iterator[TextMatch]:
    if "???" in text:
        yield from _flattened(text)
        if "?" * (_LONGEST_PLACEHOLDER + 1) in text:
            yield from _flattened_lines(text)
    # Text that is misread again at each save grows to megabytes, and one finding says it all.
    if len(non_ascii(text)) > _VAST and (hits := list(_misread_as_western(text))):
        yield from hits
        return
    present = foreign_characters(text)
    if "\ufffd" in present:
        for match in _REPLACEMENTS.finditer(text):
            yield TextMatch(
                *match.span(), "U+FFFD, or bytes that are not UTF-8, as in a file saved as ANSI"
            )
    if present & _WESTERN_LEADS:
        yield from _misread_as_western(text)
    if present & _CYRILLIC_LEADS and _CYRILLIC_PAIR.search(text):
        for match in _CYRILLIC.finditer(text):
            yield TextMatch(*match.span(), "UTF-8 misread as Windows-1251")
    if "锟" in present:
        yield from (TextMatch(*match.span(), _GBK) for match in _GBK_REPLACEMENTS.finditer(text))
    if present & _GBK_OPENERS:
        yield from _misread_as_gbk(text)
    if present & _SHIFT_JIS_KANA_LEADS:
        for match in _SHIFT_JIS_KANA.finditer(text):
            yield TextMatch(*match.span(), _SHIFT_JIS)
    if present & _HALF_WIDTH_KANA:
        yield from _kanji_misread_as_shift_jis(text)


def _misread_as_western(text: str) -> Iterator[TextMatch]:
    """Every case starts with a pair, which is many times quicker to search for."""
    position = 0
    while pair := _WESTERN_PAIR.search(text, position):
        position = pair.end()
        if _WESTERN.match(text, pair.start()):
            position = line_end(text, position)
            yield TextMatch(pair.start(), position, "UTF-8 misread as Windows-1252")


def _misread_as_gbk(text: str) -> Iterator[TextMatch]:
    position = 0
    while match := _NON_ASCII_RUN.search(text, position):
        position = match.end()
        opening = match[1].lstrip("\ufeff")
        if opening[:1] not in _GBK_OPENERS:
            continue
        # Windows reads the byte 0x80 as the euro sign, which Python's codec lacks.
        misread = b"\x80".join(part.encode("gb18030", "replace") for part in opening.split("€"))
        if _is_really_utf8(misread):
            position = line_end(text, position)
            yield TextMatch(match.start(), position, _GBK)


def _kanji_misread_as_shift_jis(text: str) -> Iterator[TextMatch]:
    position = 0
    while match := _SHIFT_JIS_RUN.search(text, position):
        position = match.end()
        if _is_really_utf8(match[0].encode("cp932", "replace")):
            position = line_end(text, position)
            yield TextMatch(match.start(), position, _SHIFT_JIS)


def _is_really_utf8(misread: bytes) -> bool:
    """True if the bytes spell everyday text; the last character may be cut short."""
    recovered = misread.decode("utf-8", "replace").removesuffix("\ufffd")
    if len(recovered) < _FEWEST_RECOVERED or "\ufffd" in recovered:
        return False
    # A real word can be valid UTF-8 by chance, but then it spells rare ideographs.
    ideographs = "".join(char for char in recovered if "\u3400" <= char <= "\u9fff")
    return len(recovered) > 3 or b"?" not in ideographs.encode("gb2312", "replace")


def _flattened(text: str) -> Iterator[TextMatch]:
    position = 0
    while match := _FLATTENED_WORD.search(text, position):
        position = line_end(text, match.end())
        lengths = [len(word) for word in _FLATTENED_WORD.findall(text, match.start(), position)]
        # Runs of one length are unknown values, as in a table of "???".
        if (
            len(lengths) >= _FEWEST_FLATTENED_WORDS
            and sum(lengths) >= _FEWEST_FLATTENED_MARKS
            and len(set(lengths)) > 1
        ):
            yield TextMatch(match.start(), position, "text flattened to question marks")


def _flattened_lines(text: str) -> Iterator[TextMatch]:
    lines = (line for line in _LINE.finditer(text) if not line[0].isspace())
    for is_flat, group in groupby(lines, key=lambda line: bool(_FLATTENED_RUN.search(line[0]))):
        if not is_flat or len(block := list(group)) < _FEWEST_FLATTENED_LINES:
            continue
        start, end = block[0].start(), block[-1].end()
        lengths = [len(run) for run in _FLATTENED_RUN.findall(text, start, end)]
        letters = sum(map(str.isalpha, text[start:end]))
        # A form with unknown values is mostly labels, and repeats one or two placeholders.
        if (
            sum(lengths) >= max(_FEWEST_FLATTENED_MARKS, letters)
            and len(set(lengths)) > 2
            and max(lengths) > _LONGEST_PLACEHOLDER
            and not any(_flattened(text[start:end]))
        ):
            yield TextMatch(start, end, "text flattened to question marks")
