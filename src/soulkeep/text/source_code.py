"""Telling source code from notes and data, since a pointer in place of a literal breaks code."""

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
