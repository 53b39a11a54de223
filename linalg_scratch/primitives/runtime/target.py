"""The processor that kernels are compiled for, and the sizes that follow from it.

| Processor | Registers      | Span | Wide span | Tile of a product |
|-----------|----------------|------|-----------|-------------------|
| AVX-512   | 32 × 8 numbers | 8    | 32        | 4 × 32            |
| AVX2      | 16 × 4         | 4    | 8         | 4 × 8             |
| Arm       | 32 × 2         | 4    | 8         | 4 × 8             |
| Any other | 16 × 2         | 4    | 8         | 4 × 8             |
"""

import os

from llvmlite import binding
from numba import config

_LEVELS = {"x86-64-v3": ",+fma", "x86-64-v4": ",+fma,+avx512f"}


def _features() -> list[str]:
    """Those that Numba's settings name, or else this processor's."""
    if config.CPU_FEATURES is None:
        return binding.get_host_cpu_features().flatten().split(",")
    return (config.CPU_FEATURES + _LEVELS.get(config.CPU_NAME, "")).split(",")


_FEATURES = _features()
_IS_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))
# The variable lets any processor test the sizes for AVX-512.
_IS_WIDE = "+avx512f" in _FEATURES or "LINALG_SCRATCH_WIDE" in os.environ

FUSES = _IS_ARM or "+fma" in _FEATURES
"""Whether a·b + c is known to be one instruction, with one rounding."""
WIDTH = 8 if _IS_WIDE else 4
"""Numbers in a span. The passes of a reduction keep 16 spans in registers."""
WIDE = 32 if _IS_WIDE else 8
"""Numbers in a wide span. Four of sums fill half of the registers."""
LONG = max(WIDE, 16)
"""Numbers in a long span, which has work for the time that two multiply-adds in a row take."""
LINE = 8
"""Numbers in a cache line, to which rows are aligned and padded."""
STRIP = 32
"""Columns that a product takes at a time: a multiple of every wide span."""
ROWS_IN_CACHE = 96 if _IS_WIDE else 64
"""Rows of a strip that stay in the first-level cache while they are multiplied."""
PANEL_STRIPS, PANEL_TERMS = 8, 192
"""The strips, and the rows of each, that stay in the second-level cache."""
BYTES_IN_CACHE = 32 << 20
"""Of a matrix, up to which a reduction updates it at every step. Beyond, memory is the limit."""
BACKLOG = 16
"""Updates of rank one that a larger matrix saves up."""
