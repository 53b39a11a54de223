"""A kernel's products and quotients in plain Python, to the last bit."""

import math
from typing import Any

import numpy as np


def _fma_of_floats(a: float, b: float, c: float) -> float:
    try:
        return math.fma(a, b, c)
    except OverflowError, ValueError:  # A kernel carries on with infinity or NaN.
        return a * b + c


_fma = np.frompyfunc(_fma_of_floats, 3, 1)


def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """a·b + c with one rounding; for complex numbers, with one for each product of parts."""
    if all(isinstance(x, int | np.integer) for x in (a, b, c)):
        return a * b + c
    if not any(map(_is_complex, (a, b, c))):
        return np.float64(_fma(a, b, c))
    sums = [np.real(c), np.imag(c)]
    for i, x in enumerate(_parts(a)):
        for j, y in enumerate(_parts(b)):
            sums[i ^ j] = multiply_add(-x if i and j else x, y, sums[i ^ j])
    return sums[0] + 1j * sums[1]


def multiply(a: Any, b: Any) -> Any:
    """a·b as a kernel has it. NumPy fuses complex products on some processors."""
    if not (_is_complex(a) and _is_complex(b)):
        return a * b
    return (a.real * b.real - a.imag * b.imag) + 1j * (a.real * b.imag + a.imag * b.real)


def divide(a: Any, b: Any) -> Any:
    """a / b as a kernel has it. NumPy multiplies a complex number by a reciprocal."""
    if _is_complex(b):
        return complex(a) / complex(b)
    return a.real / b + 1j * (a.imag / b) if _is_complex(a) else a / b


def _is_complex(x: Any) -> bool:
    return isinstance(x, complex) or (isinstance(x, np.ndarray) and x.dtype.kind == "c")


def _parts(x: Any) -> tuple[Any, ...]:
    return (x.real, x.imag) if _is_complex(x) else (x,)
