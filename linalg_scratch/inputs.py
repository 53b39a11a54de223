"""The door: turning what users pass into arrays, and saying exactly what is wrong with it.

Kernels check their input while they copy it, and report only that something is wrong. The
search for the entry to name happens here, where speed no longer matters.
"""

import ctypes
import operator
import os
import sys
from collections.abc import Collection
from typing import Any, NoReturn

import numpy as np
from numpy import ndarray
from numpy.linalg import LinAlgError
from numpy.typing import DTypeLike, NDArray

from . import frames

Array = NDArray[Any]

FLOAT64, FLOAT32 = np.dtype(np.float64), np.dtype(np.float32)
COMPLEX128, COMPLEX64 = np.dtype(np.complex128), np.dtype(np.complex64)
_SOLVER_TYPES = (FLOAT64, FLOAT32, COMPLEX128, COMPLEX64)
_RESULT_TYPES: dict[str, np.dtype[Any]] = {
    "e": FLOAT32,
    "f": FLOAT32,
    "F": COMPLEX64,
    "D": COMPLEX128,
}
_ALWAYS_FITS = 1 << 28


def is_sparse(a: Any) -> bool:
    """Whether `a` is a SciPy sparse matrix, without importing SciPy to find out."""
    return hasattr(a, "tocsr") and hasattr(a, "nnz")


def as_numbers(a: Any, name: str = "a", first_row: int = 0) -> Array:
    """`a` as a numeric array, copied only if it is not one already."""
    if type(a) is not np.ndarray:
        if (frame := frames.as_frame(a)) is not None:
            a = frames.to_array(frame)
        if is_sparse(a) or hasattr(a, "matvec"):
            raise TypeError(
                f"{name} is sparse or an operator, and this function needs a dense array: pass "
                f"{name}.toarray(), or use lanczos or truncated_svd for a few pairs"
            )
        if np.ma.isMaskedArray(a) and np.ma.is_masked(a):
            entry = subscript(np.argwhere(np.ma.getmaskarray(a))[0])
            raise LinAlgError(f"{name}{entry} is masked: fill or remove the masked entries first")
        try:
            a = np.asarray(a)
        except ValueError as error:
            raise ValueError(f"{name} is not a matrix: its rows differ in length") from error
    if a.dtype.kind == "O":
        return _from_objects(a, name, first_row)
    if a.dtype.kind not in "biufc":
        raise TypeError(f"{name} must hold numbers, not {a.dtype}")
    if a.dtype.char in "gG" and a.dtype not in _SOLVER_TYPES:
        raise TypeError(f"{name} is {a.dtype}; convert it to float64, the precision computed in")
    return a


def _from_objects(a: Array, name: str, first_row: int) -> Array:
    numbers = np.empty(a.shape, COMPLEX128)
    for index, entry in np.ndenumerate(a):
        if isinstance(entry, str | bytes) or (
            not hasattr(entry, "__complex__") and not hasattr(entry, "__float__")
        ):
            missing = entry is None or type(entry).__name__ == "NAType"
            where = subscript([i + first_row for i in index[:1]] + list(index[1:]))
            raise (LinAlgError if missing else TypeError)(
                f"{name}{where} is {entry!r}, not a number"
            )
        numbers[index] = complex(entry)
    return numbers if numbers.imag.any() else numbers.real.copy()


def result_type(a: Any) -> np.dtype[Any]:
    """The type of the factors of `a`: its own if that is one of the four, or else float64."""
    return _RESULT_TYPES.get(a.dtype.char, FLOAT64)


def get_work_type(a: Array) -> np.dtype[np.inexact]:
    """The type in which `a` is solved: complex128 if it is complex, or else float64."""
    return COMPLEX128 if a.dtype.kind == "c" else FLOAT64


def precision_of(a: Any) -> float:
    """The spacing of the numbers in the factors of `a`."""
    return 2.0**-23 if a.dtype.char in "efF" else 2.0**-52


def is_kernel_ready(a: object) -> bool:
    """Whether `a` is a C-contiguous float64 array, which needs no conversion."""
    return type(a) is ndarray and a.dtype is FLOAT64 and a.flags.carray


def for_kernel(a: Array) -> Array:
    """`a` in the one layout that kernels are built for. Kernels never write to it."""
    dtype = COMPLEX128 if a.dtype.kind == "c" else FLOAT64
    return a if a.dtype is dtype and a.flags.carray else a.astype(dtype, "C")


def require_shape(shape: tuple[int, ...], *, square: bool, stacks: bool = False) -> None:
    """Refuse what is not a matrix, or with `stacks`, an array of matrices."""
    if len(shape) < 2 or (len(shape) > 2 and not stacks):
        raise LinAlgError(f"expected a matrix (a 2-dimensional array), but the shape is {shape}")
    if square and shape[-1] != shape[-2]:
        raise LinAlgError(f"expected a square matrix, but the shape is {shape}")


def require_real(a: Any, solver: str, alternative: str = "") -> None:
    """Refuse complex input to a solver that is real only."""
    if a.dtype.kind == "c":
        advice = f"; {alternative} takes complex ones" if alternative else ""
        raise LinAlgError(f"{solver} takes real matrices only, and this one is complex{advice}")


def to_vector(v: Any, name: str, length: int | None = None, dtype: DTypeLike = FLOAT64) -> Array:
    """A finite copy of a vector, in float64 or complex128."""
    vector = as_numbers(v, name)
    if not np.can_cast(vector.dtype, dtype, "same_kind"):
        raise LinAlgError(f"{name} must be real, and it is complex")
    if vector.ndim == 2 and 1 in vector.shape:
        vector = vector.ravel()
    if vector.ndim != 1 or length not in (None, len(vector)):
        wanted = "a vector" if length is None else f"a vector of {length} entries"
        raise ValueError(f"{name} must be {wanted}, but its shape is {vector.shape}")
    require_finite(vector, name)
    return vector.astype(dtype)


def shift(name: str, value: Any, unit: float) -> Any:
    """A finite number, in this unit. It is a float unless it has an imaginary part."""
    number = as_numbers(value, name) if not isinstance(value, str) else np.array(np.nan)
    if number.size != 1 or not np.isfinite(number).all():
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    z = complex(number.item())
    real, imaginary = (min(max(part / unit, -1e300), 1e300) for part in (z.real, z.imag))
    return complex(real, imaginary) if imaginary else real


def direction(v: Any, name: str, length: int, dtype: DTypeLike = FLOAT64) -> Array:
    """The unit vector along v."""
    vector = to_vector(v, name, length, dtype)
    if not vector.any():
        raise ValueError(f"{name} is zero, and so has no direction")
    vector /= np.abs(vector).max()
    return np.asarray(vector / np.sqrt(np.sum(abs(vector) ** 2)))


def require_finite(a: Any, name: str = "a", first_row: int = 0) -> None:
    """Name the first entry of an array or sparse matrix that is NaN or infinite."""
    entries = a.tocoo() if is_sparse(a) else None
    values = a if entries is None else entries.data
    finite = np.isfinite(values)
    if not finite.all():
        place = np.unravel_index(finite.argmin(), finite.shape)
        i, *rest = place if entries is None else (entries.row[place], entries.col[place])
        raise LinAlgError(
            f"{name}{subscript((i + first_row, *rest))} is {values[place]}; "
            "NaN and infinity are not allowed"
        )


def refuse(a: Array) -> NoReturn:
    """Raise for a matrix that a kernel would not load."""
    require_finite(a)
    raise LinAlgError("the matrix overflows float64; scale it down")


def describe(shape: tuple[int, ...]) -> str:
    """A shape as people write it."""
    return " × ".join(f"{length:,}" for length in shape)


def subscript(index: Any) -> str:
    """An index as people write it."""
    return f"[{', '.join(str(i) for i in index)}]"


def choice(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse an option that does not exist."""
    if not isinstance(value, str | None) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")


def count(name: str, value: Any, least: int, most: int | None = None) -> int:
    """A whole number within bounds."""
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")
    return min(operator.index(value), 2**62)


def limit(name: str, value: Any, default: int) -> int:
    """A bound on iterations."""
    return default if value is None else count(name, value, 0)


def tolerance(tol: Any, default: float) -> float:
    """A relative tolerance."""
    if tol is None:
        return default
    if not isinstance(tol, int | float | np.number) or not 0 <= float(tol) < 1:
        raise ValueError(f"tol must be a number from 0 up to 1, not {tol!r}")
    return float(tol)


def require_full_factor(length: int, bytes_per_entry: int) -> None:
    """Refuse a square orthogonal factor that would not fit in memory."""
    require_memory(bytes_per_entry * length * length, (length, length), "pass full_matrices=False")


def _installed_memory() -> int:
    if sys.platform != "win32":
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # MEMORYSTATUSEX is eight words. It begins with its own size, and the total comes next.
    status = (ctypes.c_uint64 * 8)(64)
    ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
    return status[1]


def require_memory(size: float, shape: tuple[int, ...], advice: str = "") -> None:
    """Refuse at once a job on a matrix of this shape that would not fit in memory."""
    if size > _ALWAYS_FITS:
        installed = _installed_memory()
        if size > installed:
            raise MemoryError(
                f"working with a {describe(shape)} matrix needs about {size / 1e9:,.0f} GB, and "
                f"this computer has {installed / 1e9:,.0f} GB{'; ' if advice else ''}{advice}"
            )
    # glibc keeps freed memory only up to twice the largest block that it has seen. Ask for the
    # job's room in one block, as LAPACK's callers do, or each call would fault it in afresh.
    np.empty(int(min(size, 16 << 20)), np.uint8)
