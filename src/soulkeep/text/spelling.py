"""Paths in any Unicode form: macOS may write "é" as two characters where a keyboard types one."""

import os
from collections.abc import Callable, Iterable


def composed(path: str) -> str:
    """The form in which two spellings of a path are equal (NFC)."""
    if path.isascii():
        return path
    from unicodedata import normalize

    return normalize("NFC", path)


def spellings(path: str) -> tuple[str, ...]:
    """The path composed, decomposed and as given, without repeats."""
    if path.isascii():
        return (path,)
    from unicodedata import normalize

    return tuple(dict.fromkeys((normalize("NFC", path), normalize("NFD", path), path)))


def respelled(
    path: str, exists: Callable[[str], bool], names_in: Callable[[str], Iterable[str]] | None = None
) -> str:
    """`path` as it is stored. An exact match wins, and steps that do not exist stay as they are.

    `names_in` lists a folder, given as "" or with a final slash. It finds names that mix forms.
    """
    if len(spellings(path)) == 1 or exists(path):
        return path
    steps, folders = path.split("/"), [""]
    for depth, step in enumerate(steps):
        forms, found = spellings(step), []
        for folder in folders:
            listed = names_in(folder) if names_in and len(forms) > 1 else ()
            names = [step, *forms, *sorted(name for name in listed if composed(name) == forms[0])]
            candidates = (folder + name for name in dict.fromkeys(names))
            found += [f"{candidate}/" for candidate in candidates if not step or exists(candidate)]
        if not found:
            return folders[0] + "/".join(steps[depth:])
        folders = found
    return folders[0].removesuffix("/")


def respelled_on_disk(path: str, folder: str = ".") -> str:
    """`path`, which is absolute or taken from `folder`, as the file system has it."""
    return respelled(
        path,
        lambda name: os.path.lexists(os.path.join(folder, name)),
        lambda name: names_on_disk(os.path.join(folder, name)),
    )


def names_on_disk(folder: str) -> list[str]:
    """What a folder holds, or nothing if it cannot be listed."""
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []
