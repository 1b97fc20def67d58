"""Two secret scanners behind one signature: texts by file name in, spans by file name out."""

import hashlib
import json
import re
import subprocess
import tempfile
from pathlib import Path

from soulkeep.errors import SoulkeepError
from soulkeep.text.scanning import Span
from soulkeep.text.secrets import find_secrets

Found = dict[str, list[Span]]

# Without the first option it sends each token to its vendor. An IP address is no credential.
_OPTIONS = ("--no-verify", "--all-files", "--disable-plugin", "IPPublicDetector")
_MOST_PIECES = 60


def scan_with_soulkeep(texts: dict[str, str]) -> Found:
    return {name: [secret[:3] for secret in find_secrets(text)] for name, text in texts.items()}


def scan_with_detect_secrets(program: str, texts: dict[str, str]) -> Found:
    # It reads only files. The folder is private, and goes when the scan ends.
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in texts.items():
            Path(scratch, name).write_text(text + "\n", encoding="utf-8")
        done = subprocess.run(
            [program, "scan", *_OPTIONS], cwd=scratch, capture_output=True, check=False
        )
    if done.returncode:
        raise SoulkeepError(f"{program} ended with status {done.returncode}")
    results = json.loads(done.stdout)["results"]
    found: Found = {name: [] for name in texts}
    for name, hits in results.items():
        text = texts[name] + "\n"
        starts = [0, *(match.end() for match in re.finditer("\n", text))]
        for hit in hits:
            start, end = starts[hit["line_number"] - 1 : hit["line_number"] + 1]
            first, last = _place_of(hit["hashed_secret"], text[start : end - 1])
            found[name].append((hit["type"], start + first, start + last))
    return found


def _place_of(digest: str, line: str) -> tuple[int, int]:
    """It reports only a value's SHA-1. Where no part of the line has that, all of it counts."""
    edges = [0, *(piece.end() for piece in re.finditer("[A-Za-z0-9]+|.", line))]
    for at, start in enumerate(edges):
        for end in edges[at + 1 : at + _MOST_PIECES]:
            if hashlib.sha1(line[start:end].encode()).hexdigest() == digest:
                return start, end
    return 0, len(line)
