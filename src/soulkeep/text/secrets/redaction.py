"""Putting pointers in the place of secrets, in the files where that does no harm."""

import io
import json
import re
from bisect import bisect_left
from collections.abc import Collection, Mapping

from soulkeep.limits import SEARCHED_FILE_BYTES
from soulkeep.text.codec import encoding_of, exact_codec, is_filtered
from soulkeep.text.secrets import UNMISTAKABLE_LENGTH, find_secrets, fingerprint
from soulkeep.text.secrets.archives import closed_format, unpacker_for
from soulkeep.text.secrets.scanner import scan, search_window

_ENDINGS = frozenset(
    """
    py pyi pyw pyx ipynb js jsx mjs cjs ts tsx mts cts vue svelte astro coffee html htm php phtml
    rb erb rake gemspec pl pm lua r rmd jl go rs c h cc cpp cxx hh hpp hxx cu m mm swift java kt kts
    scala sbt groovy gradle clj cljs cs csx fs fsx vb vbs dart ex exs erl hrl hs ml mli elm zig nim
    cr d v sol el lisp scm rkt tcl awk sed sql sh bash zsh ksh csh fish nu command ps1 psm1 psd1 bat
    cmd applescript ahk gs gd asm s f90 pas tf hcl nix bzl bazel cmake mk mak dockerfile jsonnet
    patch diff
    """.split()
)
# Also with something after a dot, as in Dockerfile.dev.
_NAMES = frozenset(
    """
    makefile gnumakefile dockerfile containerfile justfile rakefile gemfile podfile fastfile
    brewfile vagrantfile jenkinsfile procfile tiltfile snakefile sconstruct pkgbuild cmakelists
    bashrc bash_profile bash_aliases zshrc zshenv zprofile envrc
    """.split()
)


def is_source_code(path: str, head: bytes = b"") -> bool:
    """Tell by the file's name, and by a `#!` at the start of its content."""
    name = path.rpartition("/")[2].lower()
    stem, dot, ending = name.rpartition(".")
    if head.removeprefix(b"\xef\xbb\xbf").startswith(b"#!") or (
        stem and dot and ending in _ENDINGS
    ):
        return True
    return name == ".profile" or (ending != "md" and name.lstrip(".").partition(".")[0] in _NAMES)


VAULT_PATH = ".env.soulkeep"

# Why a file is never rewritten. Each completes "the file ...".
SOURCE_CODE, BINARY, IN_LFS, LINK = "is source code", "is binary", "is kept in LFS", "is a link"

_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a]")
_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)\n---", re.DOTALL)

# A start, an end, and the text that is there or is to go there.
_Span = tuple[int, int, str]


class CannotRedactError(Exception):
    """A file cannot be rewritten safely. The message completes "the file ..."."""


def variable_name(mark: str) -> str:
    """The name under which the vault keeps a secret."""
    return f"SECRET_{mark}"


def pointer(mark: str) -> str:
    """What stands in a secret's place. JSON need not escape it, and a shell can expand it."""
    return f"${{{variable_name(mark)}:?see {VAULT_PATH}}}"


def redact_file(path: str, data: bytes, marks: Mapping[str, str]) -> bytes:
    """Replace the values in `marks`, or raise CannotRedactError if one has to stay."""
    if reason := why_not_rewritten(path, data):
        raise CannotRedactError(reason)
    clean = redact(data, marks, path, marks)
    hits = scan(io.BytesIO(clean), SEARCHED_FILE_BYTES, search_window).hits
    if any(hit.value in marks for hit in hits):
        raise CannotRedactError("has it in a form that cannot be replaced")
    return clean


def why_not_rewritten(path: str, data: bytes) -> str | None:
    """Say why a pointer would break this file, unless it is plain notes or data."""
    if unpacker_for(data) or closed_format(data):
        return BINARY
    if is_filtered(data):
        return IN_LFS
    # A terminal's log has control characters too, but is valid text.
    is_suspect = encoding_of(data) == "utf-8" and _CONTROL.search(data)
    if is_suspect and (b"\0" in data or "\ufffd" in data.decode("utf-8", "replace")):
        return BINARY
    return SOURCE_CODE if is_source_code(path, data[:8]) else None


def redact(
    data: bytes, values: Collection[str], path: str = "", marks: Mapping[str, str] | None = None
) -> bytes:
    """Replace `values` with pointers, which are named by `marks` or else by fingerprint."""
    codec = exact_codec(data)
    try:
        text = data.decode(*codec)
    except UnicodeDecodeError:
        if _spans(data.decode(codec[0], "replace"), values):
            raise CannotRedactError(f"is not valid {codec[0]}") from None
        return data
    if not (spans := _spans(text, values)):
        return data
    marks = {value: (marks or {}).get(value) or fingerprint(value) for _, _, value in spans}
    pointers = {value: pointer(mark) for value, mark in marks.items()}
    result = _with_pointers(text, spans, pointers, quote_numbers=False)
    if _breaks_json(text, result):
        result = _with_pointers(text, spans, pointers, quote_numbers=True)
        if _breaks_json(text, result):
            raise CannotRedactError("would no longer be valid JSON")
    if not _is_yaml(path, result) and _is_yaml(path, text):
        # Braces end an unquoted value inside YAML's `{ }` and `[ ]`.
        pointers = {value: f"${variable_name(mark)}" for value, mark in marks.items()}
        result = _with_pointers(text, spans, pointers, quote_numbers=False)
        if not _is_yaml(path, result):
            raise CannotRedactError("would no longer be valid YAML")
    return result.encode(*codec)


def _spans(raw: str, values: Collection[str]) -> list[_Span]:
    # Values were found in text with LF line ends, which matters for a key of several lines.
    text = raw.replace("\r\n", "\n").replace("\r", "\n")
    if not values:
        return []
    wanted = set(values)
    found = [(secret.start, secret.end, secret.value) for secret in find_secrets(text)]
    # Part of another secret is not this one, so only the text between secrets is searched.
    between = _replaced_by(text, [(start, end, "\n") for start, end, _ in found])
    unlabelled = [
        pattern for pattern in wanted if len(pattern) >= UNMISTAKABLE_LENGTH and pattern in between
    ]
    if unlabelled:
        longest_first = sorted(unlabelled, key=lambda value: (-len(value), value))
        pattern = re.compile("|".join(map(re.escape, longest_first)))
        edges = [0, *(edge for start, end, _ in found for edge in (start, end)), len(text)]
        for gap in zip(edges[::2], edges[1::2], strict=True):
            found += [(*match.span(), match[0]) for match in pattern.finditer(text, *gap)]
    dropped = [match.start() - at for at, match in enumerate(re.finditer("\r\n", raw))]
    return sorted(
        (start + bisect_left(dropped, start), end + bisect_left(dropped, end), value)
        for start, end, value in found
        if value in wanted or value.replace("\0", "") in wanted
    )


def _with_pointers(
    text: str, spans: list[_Span], pointers: Mapping[str, str], quote_numbers: bool
) -> str:
    stand_ins = []
    for start, end, value in spans:
        stand_in = pointers[value]
        if quote_numbers and text[start - 1] != '"' and (number := re.match(r"\d+", value)):
            # The detector reads on into the brackets after a bare number.
            stand_in = f'"{stand_in}"{value[number.end() :]}'
        stand_ins.append((start, end, stand_in))
    return _replaced_by(text, stand_ins)


def _replaced_by(text: str, stand_ins: list[_Span]) -> str:
    parts = []
    position = 0
    for start, end, stand_in in stand_ins:
        parts += [text[position:start], stand_in]
        position = end
    return "".join(parts) + text[position:]


def _breaks_json(before: str, after: str) -> bool:
    if _is_json(before):
        return not _is_json(after)
    old, new = before.split("\n"), after.split("\n")
    lines = zip(old, new, strict=True) if len(old) == len(new) else ()
    return any(was != now and _is_json(was) and not _is_json(now) for was, now in lines)


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text.lstrip("\ufeff")), dict | list)
    except (ValueError, RecursionError):
        return False


def _is_yaml(path: str, text: str) -> bool:
    """Whether a YAML file, or the front matter of another, is valid."""
    if not path.lower().endswith((".yaml", ".yml")):
        if not (front_matter := _FRONT_MATTER.match(text)):
            return False
        text = front_matter[1]
    import yaml

    try:
        for _ in yaml.parse(text, Loader=yaml.SafeLoader):
            pass
    except yaml.YAMLError:
        return False
    return True
