"""Matrix Market files, checked first: SciPy takes `2,5` for 2, and may crash if one is cut off."""

import io
import re

import numpy as np
lazy import polars as pl
lazy from scipy.io import mminfo, mmread
lazy from scipy.sparse import coo_array, csr_array

from ... import inputs
from ...inputs import Array

_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?"
_MAX_DIMENSION = 30_000_000
_ENTRIES = {"pattern": [], "complex": [_NUMBER] * 2}


def require_dimensions_within_limit(shape: tuple[int, ...]) -> None:
    """A sparse file can be tiny, and yet need memory for each of its rows and columns."""
    if max(shape) > _MAX_DIMENSION:
        raise ValueError(
            f"the matrix is {inputs.describe(shape)}, and the limit for a sparse file is "
            f"{_MAX_DIMENSION:,} rows or columns"
        )
    inputs.require_memory(64 * sum(shape), shape)


def is_matrix_market(content: bytes) -> bool:
    """Whether it opens with the format's banner."""
    return bool(re.match(rb"\s*%+matrixmarket", content, re.IGNORECASE))


def read_matrix_market(text: str, name: str) -> Array | csr_array:
    """An array, or a sparse matrix if the file lists coordinates."""
    lines = pl.Series([text]).str.split("\n").explode().str.strip_chars().str.to_lowercase()
    banner = text.lstrip()[:200].split("\n")[0].lower().split()[1:]
    body = lines.filter(lines.str.contains("^[^%]")).str.replace_all("d", "e")  # Fortran's 1D+03.
    body = body.str.replace_all(r"(^|\s)\+", "$1")
    start = re.sub("(unsigned-)?integer", "real", f"%%MatrixMarket {' '.join(banner)}\n")
    content = (start + body.str.join("\n").item() + "\n").encode()
    try:
        m, n, count, layout, field, symmetry = mminfo(io.BytesIO(content))
        is_sparse = layout == "coordinate"
        require_dimensions_within_limit((m, n))
        inputs.require_memory(0 if is_sparse else 24 * m * n, (m, n))
        entry = r"\s+".join(["[0-9]+"] * 2 * is_sparse + _ENTRIES.get(field, [_NUMBER]))
        for line in body[1:].filter(~body[1:].str.contains(f"^{entry}$"))[:1]:
            raise ValueError(f"{line[:80]!r} is not an entry of a {field} matrix")
        if not is_sparse and symmetry != "general":
            count = n * (n + 1) // 2 - n * symmetry.startswith("skew")
        if len(body) - 1 != count or (symmetry != "general" and m != n):
            expected = f"{count:,} entries of a {symmetry} {m:,} × {n:,} matrix"
            raise ValueError(f"its header promises {expected}, and it has {len(body) - 1:,}")
        matrix = mmread(io.BytesIO(content), spmatrix=False)
        if is_sparse and symmetry != "general":
            _require_no_mirrored_entries(matrix, count, symmetry)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} is not a usable Matrix Market file: {error}") from error
    return matrix.tocsr() if is_sparse else matrix


def _require_no_mirrored_entries(matrix: coo_array, entry_count: int, symmetry: str) -> None:
    """Both (i, j) and (j, i) would count twice. The file's own entries come first in `matrix`."""
    rows, columns = (indices[:entry_count].astype(np.int64) for indices in matrix.coords)
    n = matrix.shape[0]
    above, below = (rows * n + columns)[rows < columns], (columns * n + rows)[rows > columns]
    for position in np.intersect1d(above, below)[:1] if len(above) and len(below) else ():
        i, j = divmod(int(position), n)
        raise ValueError(
            f"a {symmetry} matrix lists each pair in only one triangle, and this has both "
            f"({i + 1}, {j + 1}) and ({j + 1}, {i + 1})"
        )
