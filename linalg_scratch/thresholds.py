"""Where `method="auto"` changes from one algorithm to the next.

They are measured crossing points, which do not affect accuracy. The tests lower them to reach every
path on small matrices.
"""

QR_UP_TO = {"qr": (10, 20), "golub_kahan": (7, 20)}
"""Rows up to which each QR iteration finds values alone, and values with their vectors."""
LEAF = 16
"""Rows of the blocks at which divide and conquer stops dividing. At least 16."""

SVD_BY_EIGH_FROM = 8
"""Rows from which `svd` tests for a symmetric matrix, whose SVD `eigh` finds in half the time."""

TWO_STAGES_FROM = 2900
"""Rows from which eigenvalues alone are found by way of a band."""

MANY_SHIFTS_FROM = 140
"""Rows from which an unsymmetric block gets many shifts and early deflation. At least 12."""

BATCH_UP_TO = 16
"""Rows up to which a stack goes to Jacobi's method, one matrix in each lane. Half, if complex."""
BATCH_FROM = 6
"""Matrices in a stack from which that is worth the idle lanes."""

TALL_RATIO = 2.5
"""A matrix this many times longer than wide is reduced by QR first…"""
TALL_FROM = 30_000
"""…if it has this many entries."""
TALL_BLOCK = 48_000
"""Entries in one block of rows of that QR: what fits a core's second-level cache."""
