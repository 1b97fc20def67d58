"""Hashes without `hashlib`, whose loading of OpenSSL is a twentieth of a boot's time."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hashlib import blake2b, sha1
else:
    try:
        from _blake2 import blake2b
        from _sha1 import sha1
    except ImportError:
        from hashlib import blake2b, sha1


def cache_key(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def is_blob(blob_id: str, data: bytes) -> bool:
    stored = b"blob %d\0" % len(data) + data
    if len(blob_id) == 40:
        return sha1(stored, usedforsecurity=False).hexdigest() == blob_id
    from hashlib import sha256

    return sha256(stored).hexdigest() == blob_id
