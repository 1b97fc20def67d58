"""The agreement tests' two checks on Markdown, with real identity files as their input.

    python benchmarks/fuzz/real_pages.py FOLDER_OF_CLONES [--show]

Every version of every soul and conduct file is compared with markdown-it-py's reading of it, then
typed again in each of several ways and put before the judge.
"""

import argparse
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path

from inputs import HERE
from scratch import change_between

from soulkeep.git.repository import Repository
from soulkeep.rules.judge import judge
from soulkeep.text.codec import decode

sys.path.append(str(HERE.parents[1] / "tests"))
from agreement.structure import REFERENCE, our_blocks, reference_blocks

_NAMES = (b"SOUL.md", b"IDENTITY.md", b"AGENTS.md", b"TOOLS.md", b"HEARTBEAT.md")
_MARKER = re.compile(r"[ >]*(?:(?:[-*+]|\d+[.)]) +)?")


def versions(folder):
    """Texts by their blob's id."""
    texts = {}
    for clone in sorted(filter(Path.is_dir, folder.iterdir())):
        repository = Repository(str(clone))
        for row in repository.read(
            "rev-list", "--objects", "--missing=allow-any", "HEAD"
        ).splitlines():
            blob, _, path = row.partition(b" ")
            if path.rpartition(b"/")[2] in _NAMES:
                texts[blob.decode()] = decode(repository.objects.read(blob.decode()))
    return sorted(texts.items())


def _each_line(text, change, kinds=("paragraph_open", "heading_open")):
    """Only where the reference sees such a block, and never in front matter."""
    lines = text.split("\n")
    first = text[: text.find("\n---", 3)].count("\n") + 2 if text.startswith("---") else 0
    for token in REFERENCE.parse(text):
        if token.type in kinds and token.map[0] >= first:
            lines[slice(*token.map)] = map(change, lines[slice(*token.map)])
    return "\n".join(lines)


def _replacing(pattern, replacement):
    def change(line):
        pieces = re.split(r"(`[^`]*`)", line)
        pieces[::2] = [re.sub(pattern, replacement, piece) for piece in pieces[::2]]
        return "".join(pieces)

    return lambda text: _each_line(text, change)


def _wrapping(width):
    def change(line):
        start = _MARKER.match(line)[0]
        if "|" in line or not line[len(start) :].strip():
            return line
        # As a formatter does, it starts no line with what would open a block.
        words = re.sub(r" (?=[-*+>#=<~]+ |1[.)] |```|<)", "\0", line[len(start) :])
        rows = textwrap.wrap(words, width, break_long_words=False, break_on_hyphens=False)
        return start + ("\n" + re.sub("[^>]", " ", start)).join(rows).replace("\0", " ")

    return lambda text: _each_line(text, change, ["paragraph_open"])


def _underlined(line):
    found = re.fullmatch(r"(##?) +([^\d\s#>|-].*)", line)
    return f"\n{found[2]}\n{'=-'[len(found[1]) - 1] * 3}" if found else line


RETYPINGS = {
    "wrap at 50": _wrapping(50),
    "wrap at 80": _wrapping(80),
    "renumber": _replacing(r"^( *)\d\. ", r"\g<1>1) "),
    "bullets": _replacing(r"^( *)- ", r"\1* "),
    "dashes": _replacing(r"(?<=\w) [-–—] (?=\w)", " -- "),
    "quotes": _replacing(r'"([^"]*)"', r"“\1”"),
    "apostrophes": _replacing("'", "’"),
    "emphasis": _replacing(r"\*\*([^*]+)\*\*", r"__\1__"),
    "setext headings": lambda text: _each_line(text, _underlined, ["heading_open"]),
    "trailing space": lambda text: text.replace("\n", "  \n"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


def _errors(old, new):
    change = change_between({b"SOUL.md": old}, {b"SOUL.md": new})
    return judge(change).errors


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print where they differ")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth version")
    options = parser.parse_args()
    texts = versions(options.folder)[:: options.every]
    blocks, edits, refused = Counter(), Counter(), Counter()
    # Only places are printed, never text: these files hold real credentials.
    for blob, text in texts:
        ours, theirs = our_blocks(text), reference_blocks(text)
        blocks.update(both=len(ours & theirs), ours=len(ours - theirs), theirs=len(theirs - ours))
        for kind, line in sorted(ours ^ theirs) if options.show else ():
            side = "ours" if (kind, line) in ours else "theirs"
            print(f"{blob[:12]}:{line}: {kind}, only {side}")
        retyped = {name: retype(text).encode() for name, retype in RETYPINGS.items()}
        for name, data in {**retyped, "UTF-16": text.encode("utf-16")}.items():
            if data != text.encode():
                errors = _errors(text.encode(), data) or _errors(data, text.encode())
                edits[name] += 1
                refused[name] += bool(errors)
                if errors and options.show:
                    print(f"{blob[:12]}:{errors[0].line}: {errors[0].rule} after {name}")
    print(f"{len(texts):,} versions. Blocks found by both: {blocks['both']:,};", end=" ")
    print(f"only by soulkeep: {blocks['ours']:,}; only by markdown-it-py: {blocks['theirs']:,}")
    for name, number in edits.items():
        print(f"{name}: {refused[name]:,} of {number:,} give an error")


if __name__ == "__main__":
    main()
