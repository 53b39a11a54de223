"""A cache of compiled kernels that cannot go stale.

Numba's own cache watches one source file, so it keeps running old code after a callee in
another file has changed. It also numbers its files through a shared index, which two
processes can fill with each other's code. Here a file is named after its own key, and after a
hash of the kernel's source file and of every kernel source that this imports.
"""

import contextlib
import hashlib
import os
import pickle
import re
import sys
import uuid
from functools import cache
from pathlib import Path
from typing import Any

import numba

from .internals import dumps
from .target import WIDTH

_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
# The files whose text can reach a kernel: those that define compiled code, or constants for it.
_COMPILED = re.compile(
    r"^@(kernel|step|shared|in_parts|for_each_matrix)|^(from|import) numba", re.MULTILINE
)
_CONSTANTS = ("forms", "fusion", "stack_loop", "symmetry", "trace")


@cache
def source_text(source: Path) -> str:
    """A file's text as it was when first asked for, which is while it is imported."""
    return source.read_text("utf-8") if os.path.isfile(source) else ""


@cache
def _stamp(source: Path) -> str:
    """A hash of this file and of those that it imports; empty if it can affect no kernel."""
    text = source_text(source)
    if not (_COMPILED.search(text) or source.stem in _CONSTANTS):
        return ""
    digest = hashlib.sha256(text.encode())
    for dots, module, names in _IMPORT.findall(text):
        home = source.parents[len(dots) - 1].joinpath(*module.split("."))
        for path in (
            [home / name for name in re.findall(r"\w+", names)] if home.is_dir() else [home]
        ):
            digest.update(_stamp(path.with_suffix(".py")).encode())
    return digest.hexdigest()[:16]


class Entries:
    """The builds of one kernel, a file each."""

    def __init__(self, function: Any, folder: str) -> None:
        self.folder, self.source = Path(folder), Path(function.__code__.co_filename)
        # Now, while the files on disk are the ones that were imported.
        self.current = f"{self.source.stem}.{_stamp(self.source)}."
        self.name = self.current + function.__name__

    def _path(self, key: Any) -> Path:
        settings = WIDTH, numba.config.BOUNDSCHECK, numba.__version__, sys.version_info[:2]
        variant = repr((key[:2], settings))
        return self.folder / f"{self.name}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc"

    def has(self, key: Any) -> bool:
        return self._path(key).exists()

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.loads(self._path(key).read_bytes())
        return None

    def save(self, key: Any, build: Any) -> None:
        draft = self.folder / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(dumps(build))
            os.replace(draft, self._path(key))
            self._prune()
        except OSError:  # A full disk costs a later recompilation, not this result.
            draft.unlink(missing_ok=True)

    def _prune(self) -> None:
        """Remove the builds of this file's earlier texts, and of files that are gone."""
        for path in self.folder.glob("*.nbc"):
            source = self.source.with_stem(path.name.split(".")[0])
            outdated = source == self.source and not path.name.startswith(self.current)
            if outdated or not source.exists():
                path.unlink(missing_ok=True)

    def flush(self) -> None:
        for path in self.folder.glob(f"{self.name}.*.nbc"):
            path.unlink(missing_ok=True)
