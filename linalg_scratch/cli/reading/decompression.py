"""Decompressing a whole file, within the limit on size."""

import re
import zlib
from collections.abc import Callable
from typing import Protocol
lazy from compression import bz2, lzma, zstd

MAX_SIZE = 2 << 30
_INPUT_SLICE_SIZE = 1 << 16
_GZIP_WINDOW_BITS = 31


class Decompressor(Protocol):
    """What the standard library's decompressors have in common."""

    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, /, max_length: int) -> bytes: ...


_DECOMPRESSORS: dict[bytes, Callable[[], Decompressor]] = {
    rb"\x1f\x8b\x08": lambda: zlib.decompressobj(_GZIP_WINDOW_BITS),
    rb"BZh[1-9](1AY&SY|\x17rE8P)": lambda: bz2.BZ2Decompressor(),
    rb"\xfd7zXZ\0": lambda: lzma.LZMADecompressor(),
    rb"\(\xb5/\xfd": lambda: zstd.ZstdDecompressor(),
}


def decompress_content(content: bytes) -> bytes:
    """The content of a gzip, bzip2, xz or Zstandard file. Other content is returned as it is."""
    for signature, create_decompressor in _DECOMPRESSORS.items():
        if re.match(signature, content):
            return _decompress_streams(content, create_decompressor)
    return content


def _decompress_streams(content: bytes, create_decompressor: Callable[[], Decompressor]) -> bytes:
    """Decompress every stream. `lzma.open` and `bz2.open` would stop silently at a damaged one."""
    parts, size, decompressor = [], 0, None
    for start in range(0, len(content), _INPUT_SLICE_SIZE):
        data = content[start : start + _INPUT_SLICE_SIZE]
        while data := data if decompressor else data.lstrip(b"\0"):  # Zeros may pad a stream.
            decompressor = decompressor or create_decompressor()
            parts.append(decompressor.decompress(data, MAX_SIZE + 1 - size))
            size += len(parts[-1])
            require_within_limit(size)
            if not decompressor.eof:
                break
            data, decompressor = decompressor.unused_data, None
    if decompressor:
        raise ValueError("it is cut off within a compressed stream")
    return b"".join(parts)


def require_within_limit(size: int) -> None:
    """Raise if this many bytes exceed the limit."""
    if size > MAX_SIZE:
        raise ValueError(f"it holds over {MAX_SIZE >> 30} GB, the limit for all but a plain .npy")
