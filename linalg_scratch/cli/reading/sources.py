"""Any file as an array, a sparse matrix, a typed frame or text. Its content tells the format."""

import io
import re
import sys
from pathlib import Path
lazy from zipfile import ZipFile

import numpy as np
lazy import polars as pl
lazy from scipy.sparse import csr_array

from ... import inputs
from ...inputs import Array
from . import decompression
from .decompression import decompress_content, require_within_limit
from .matrix_market import is_matrix_market, read_matrix_market, require_dimensions_within_limit
from .options import ReadOptions
from .text import TextFile, decode_text
lazy from .arrays import read_mat, read_npz
lazy from .parquet import read_parquet
lazy from .workbook import read_workbook

type Content = Array | csr_array | pl.DataFrame | TextFile

_NPY_SIGNATURE, _ZIP_SIGNATURE, _XLS_SIGNATURE = b"\x93NUMPY", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MAT_SIGNATURE = re.compile(rb"MATLAB \d\.\d MAT-file")
_PARQUET_SIGNATURE = b"PAR1"
_FORMAT_SAMPLE_SIZE = 1 << 18
_UNSUPPORTED_FORMATS = {
    rb"(?m)^[ \t]*[0-9.]+e[-+][0-9]+ \*[ \t]*$": "MATLAB's printout, with a common factor",
    rb"(?m)^# type: sparse": "Octave's text for a sparse matrix",
    rb"\n\n# name: ": "Octave's text for several variables",
    rb"\A#.*\n# GMT \w{3} \w{3} ": "NetworkX's adjacency list",
    rb"\A# \S+\n(\S+)( \S+)?\n(.*\n){0,999}?# \1\n": "an adjacency list in LGL's format",
    rb"\A\s*<(\?xml|graphml|gexf)": "XML",
    rb"(?i)\A\s*(\*vertices|(strict )?(di)?graph\b[^\n,;]*\s*[{\[])": "Pajek, DOT or GML",
    rb"(?i)\A.*\n[ \d]+\n[RCPIQ][SUHZR][AE]( +\d+){3}": "in the Harwell-Boeing format",
}


def load_content(path: Path, options: ReadOptions) -> Content:
    """The content of a file or pipe, or for `-` of standard input."""
    name = str(path)
    with sys.stdin.buffer if name == "-" else path.open("rb") as file:
        try:
            if name != "-" and path.is_file():
                if file.read(len(_NPY_SIGNATURE)) == _NPY_SIGNATURE:
                    return inputs.as_numbers(_map_npy(path), name)
                require_within_limit(size := path.stat().st_size)
                file.seek(0)
            else:
                size = decompression.MAX_SIZE + 1
            content = _parse_content(decompress_content(file.read(size)), name, options)
        except MemoryError:
            raise
        except Exception as error:  # Each library has its own exception types.
            cause = str(error).partition("\n")[0]
            raise ValueError(f"cannot read {name}: {cause}") from error
    return _validate_content(content, name)


def _map_npy(path: Path) -> Array:
    try:
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, OSError) as error:
        if "mmap length" in str(error) or getattr(error, "winerror", 0) == 8:
            raise ValueError("it is cut off") from error
        raise


def _parse_content(content: bytes, name: str, options: ReadOptions) -> Content:
    require_within_limit(len(content))
    if content.startswith(_NPY_SIGNATURE):
        return np.load(io.BytesIO(content))
    if _MAT_SIGNATURE.match(content):
        return read_mat(content, options.sheet)
    if content.startswith(_PARQUET_SIGNATURE) and b"\0" in content:
        return read_parquet(content, options)
    if content.startswith(_ZIP_SIGNATURE):
        return _parse_zip(content, name, options)
    if content.startswith(_XLS_SIGNATURE):
        return read_workbook(content, name, options)
    return decode_text(content, name, options.encoding)


def _parse_zip(content: bytes, name: str, options: ReadOptions) -> Content:
    archive = ZipFile(io.BytesIO(content))
    members = [
        member
        for member in archive.infolist()
        if not (member.is_dir() or re.search(r"^__MACOSX/|\.DS_Store$", member.filename))
    ]
    require_within_limit(sum(member.file_size for member in members))
    if all(member.filename.endswith(".npy") for member in members):
        return read_npz(content, options.sheet)
    if len(members) == 1 and not members[0].filename.endswith(".zip"):
        return _parse_content(archive.read(members[0]), name, options)
    if {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist()):
        raise ValueError(f"it is a zip archive of {len(members)} files; extract the one to read")
    return read_workbook(content, name, options)


def _validate_content(content: Content, name: str) -> Content:
    if isinstance(content, np.ndarray):
        return inputs.as_numbers(content, name)
    if isinstance(content, TextFile):
        if is_matrix_market(content.content):
            return read_matrix_market(content.content.decode(), name)
        for pattern, description in _UNSUPPORTED_FORMATS.items():
            if re.search(pattern, content.content[:_FORMAT_SAMPLE_SIZE]):
                raise ValueError(f"{name} is {description}; save it as CSV or Matrix Market")
    elif inputs.is_sparse(content):
        matrix: csr_array = content
        require_dimensions_within_limit(matrix.shape)
        if hasattr(matrix, "check_format"):
            matrix.check_format(True)  # The kernels do not check the indices.
        return csr_array(matrix)
    return content
