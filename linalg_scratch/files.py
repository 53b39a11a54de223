"""Writing a file whole or not at all, and a pipe, device or open descriptor as a stream."""

import io
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]
_MOST_LINKS = 40


class _File(io.FileIO):
    def fileno(self) -> int:
        """Withheld: NumPy and Pillow would write to it from C, and overlook a short write."""
        raise io.UnsupportedOperation("fileno")


class _Stream(_File):
    """A zip writer must not go back to mend a header, since that write would be appended."""

    def seekable(self) -> bool:
        return False


def descriptor_of(path: PathLike) -> int | None:
    """The descriptor of this process that a name such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        place = f"{os.path.realpath(folder)}/{name}"
        if found := re.fullmatch(rf"(?:/dev|/proc/{os.getpid()}(?:/task/\d+)?)/fd/(\d+)", place):
            return int(found[1])
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def is_stream(path: PathLike) -> bool:
    """Whether `path` is to be written through, and never replaced. Refuses what cannot be."""
    if os.path.isdir(path):
        raise ValueError(f"cannot write {path}: it is a folder")
    if descriptor_of(path) is not None:
        os.stat(path)  # It must be open now, before a file of our own can take its number.
        return True
    if os.path.exists(path) and not os.path.isfile(path):
        return True
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    return False


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces `path` once the block has ended without an error, or else a stream."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.part"  # Windows' devices have no `name`.
    try:
        if is_stream(path):
            number = descriptor_of(path)
            if number == 1:
                print(end="", flush=True)  # What was printed before comes first.
            raw = _Stream(path, "a") if number is None else _Stream(number, "w", closefd=False)
            with io.BufferedWriter(raw) as stream:
                yield stream
            return
        with io.BufferedWriter(_File(os.fspath(draft), "x")) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(io.FileIO.fileno(file.raw))
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, os.fspath(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        if os.path.exists(draft):
            if os.name == "nt":  # It refuses to delete a read-only file.
                draft.chmod(stat.S_IWRITE)
            draft.unlink()
