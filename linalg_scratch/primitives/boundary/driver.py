"""The steps that the dense decompositions share: validate, choose the method, and finalize.

A solver writes into `Factors`: an array of values, followed by the arrays of vectors if those are
requested. The step that solves is in `eigen/symmetric/methods.py` and `singular/methods.py`.
"""

from numpy.typing import ArrayLike

from ... import inputs, thresholds
from ..simd.lanes import Array
from .finishing import in_single_precision, like

type Factors = tuple[Array, ...]


def validate_method(method: str, qr_method: str, with_vectors: bool, matrix: Array) -> None:
    """Raise if `method` does not exist for this call. `qr_method` names the solver's QR method."""
    methods = ["auto", "jacobi", qr_method, "divide_conquer"]
    if not with_vectors:
        methods.append("bisection")
    inputs.choice("method", method, methods)
    if method == "jacobi":
        inputs.require_real(matrix, 'method="jacobi"', 'method="auto"')


def choose_leaf_size(method: str, qr_method: str, n: int, with_vectors: bool) -> int | None:
    """None for the QR iteration, or else the size of the leaves of divide and conquer.

    Without vectors, a size selects bisection. Numba compiles only the branch that None selects.
    """
    if method == "auto":
        return None if n <= thresholds.QR_UP_TO[qr_method][with_vectors] else thresholds.LEAF
    return None if method == qr_method else thresholds.LEAF


def finalize_factors(factors: Factors, array: Array, argument: ArrayLike) -> Factors:
    """The factors in the precision of `array`, and as `np.matrix` if the `argument` was one."""
    if array.dtype.char in "efF":
        factors = in_single_precision(factors)
    if array is argument:
        return factors
    return tuple([like(factor, argument) for factor in factors])


def copy_factors(sources: Factors, targets: Factors) -> None:
    """Copy as many of the `sources` as there are `targets`."""
    for source, target in zip(sources, targets, strict=False):
        target[...] = source
