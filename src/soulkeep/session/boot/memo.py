"""Answers that were costly to work out, kept between boots. Deleting them only costs time."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import soulkeep
from soulkeep.errors import SoulkeepError
from soulkeep.files import file_signature, read_if_present, write_atomically
from soulkeep.keep.local import make_local, read_local
from soulkeep.session.boot.hashes import cache_key
from soulkeep.session.home import Home

_Answer = TypeVar("_Answer")

_VERSION = 1
_KEPT_ANSWERS, _KEPT_BYTES = 300, 500_000


class CacheFile:
    """JSON behind a checksum: in the git directory, or in the local folder if that is read-only."""

    def __init__(self, home: Home, kind: str) -> None:
        self._repository = repository = home.repository
        variant = repr((repository.work_tree, home.workspace, home.policy.workspaces))
        self._name = f"boot-{kind}-{zlib.crc32(os.fsencode(variant)):08x}"
        self._is_local = not os.access(repository.common_dir, os.W_OK)
        self._path = os.path.join(repository.cache_dir, self._name)

    def read(self) -> dict[str, Any]:
        """Empty if it is missing, corrupt or another installation's."""
        local = read_local(self._repository, self._name) if self._is_local else None
        for data in (local, read_if_present(self._path)):
            stamp, _, body = (data or b"").partition(b"\n")
            if stamp == _stamp(body):
                return dict(json.loads(body))
        return {}

    def write(self, content: dict[str, Any]) -> None:
        if not self._repository.git_dir:
            return
        body = json.dumps(content).encode()
        with suppress(OSError, SoulkeepError):
            path = make_local(self._repository, self._name) if self._is_local else self._path
            # It can hold git-ignored memory, so it is for this user alone.
            write_atomically(path, _stamp(body) + b"\n" + body, 0o600)


def _stamp(body: bytes) -> bytes:
    installed = file_signature(soulkeep.__file__)
    return f"{_VERSION} {soulkeep.__version__} {installed} {zlib.crc32(body):08x}".encode()


class Memo:
    def __init__(self, home: Home) -> None:
        self._file = CacheFile(home, "memo")
        self._answers = self._file.read()
        self._has_news = False

    def recall(
        self,
        question: tuple[object, ...],
        work: Callable[[], _Answer],
        keep: Callable[[_Answer], bool] = lambda answer: True,
    ) -> _Answer:
        """`question` holds all that the answer depends on. The answer must survive JSON."""
        asked = "\0".join(map(str, question)).encode("utf-8", "surrogatepass")
        key = cache_key(asked)
        if key in self._answers:
            # The most recently used come last, and outlive the others.
            self._answers[key] = self._answers.pop(key)
            return cast("_Answer", self._answers[key])
        answer = work()
        if keep(answer):
            self._answers[key], self._has_news = answer, True
        return answer

    def save(self) -> None:
        if not self._has_news:
            return
        kept, room = [], _KEPT_BYTES
        for key, answer in list(self._answers.items())[: -_KEPT_ANSWERS - 1 : -1]:
            if (size := len(str(answer))) <= room:
                kept.append((key, answer))
                room -= size
        self._file.write(dict(kept[::-1]))
        self._has_news = False
