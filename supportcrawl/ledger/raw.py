"""The bytes that each site sent, compressed and named by their hash."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

import zstandard

from supportcrawl.errors import StorageError


def hash_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


class RawStore:
    """One site's bytes. Only the holder of the site's lease writes or prunes them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, raw_hash: str) -> bool:
        return (self.folder / raw_hash).exists()

    def put(self, raw_hash: str, body: bytes) -> None:
        unfinished = self.folder / f"{raw_hash}.part"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(zstandard.compress(body))
            unfinished.replace(self.folder / raw_hash)
        except OSError as error:
            raise StorageError(f"Cannot store a page in {self.folder}: {error.strerror}") from error

    def get(self, raw_hash: str) -> bytes | None:
        """None if the bytes are missing or damaged."""
        try:
            body = zstandard.decompress((self.folder / raw_hash).read_bytes())
        except (FileNotFoundError, zstandard.ZstdError):
            return None
        return body if hash_of(body) == raw_hash else None

    def discard(self, raw_hash: str) -> None:
        (self.folder / raw_hash).unlink(missing_ok=True)

    def keep_only(self, wanted: Collection[str]) -> None:
        for name in os.listdir(self.folder) if self.folder.exists() else ():  # noqa: PTH208 - no Path for each file
            if name not in wanted:
                self.discard(name)
