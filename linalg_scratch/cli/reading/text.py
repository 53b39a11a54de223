"""Decoding a text file."""

import codecs
from typing import NamedTuple

lazy import chardet

_DOS_END_OF_FILE = b"\x1a"
_DETECTED_SIZE = 4_000_000  # Detection takes about 10 ms for each megabyte.


class TextFile(NamedTuple):
    """A file's text, as UTF-8 with `\\n` for line ends.

    Attributes:
        encoding: The encoding that the file had, or None for UTF-8.
        separator: The separator, if the format fixes it.
    """

    name: str
    content: bytes
    encoding: str | None = None
    separator: str | None = None


def decode_text(content: bytes, name: str, encoding: str | None) -> TextFile:
    """The text in this encoding, or else in the one that chardet detects."""
    era = chardet.EncodingEra.MODERN_WEB
    encoding = (
        encoding or chardet.detect(content, encoding_era=era, max_bytes=_DETECTED_SIZE)["encoding"]
    )
    if encoding is None:
        raise ValueError(
            "it is not text, nor in any supported format; if it is text, pass --encoding"
        )
    try:
        encoding = codecs.lookup(encoding).name
        is_utf8 = encoding in ("ascii", "utf-8", "utf-8-sig")
        if not (is_utf8 and content.isascii()):
            text = content.decode("utf-8" if is_utf8 else encoding)
            content = text.replace("\ufeff", "").encode()  # Concatenated files have several BOMs.
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"it is not text in {encoding} ({error}); pass --encoding") from error
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return TextFile(name, content.rstrip(_DOS_END_OF_FILE), None if is_utf8 else encoding)
