"""The QR iteration as it is first taught: factor A − μI = Q·R, and go on with R·Q + μI.

Golub and Van Loan, §7.3 and §7.5; Trefethen and Bau, Algorithms 28.1 and 28.2.

The new matrix is QᴴAQ, so the eigenvalues stay, and entry (i, j) below the diagonal fades like
|(λ_i − μ) / (λ_j − μ)|ᵗ. Once the last row is clear, its diagonal entry is an eigenvalue, and the
iteration goes on without it. A real matrix keeps each complex pair as a 2 × 2 block.

Each step costs O(n³) here. `schur` reaches the same form with steps of O(n²).
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.blas.matmul import matmul
from ...primitives.boundary.copying import column_copy
from ...primitives.boundary.loading import SQUARE, load
from ...primitives.boundary.recording import record
from ...primitives.factor.householder_qr import qr_factors
from ...primitives.graded.detection import is_graded
from ...primitives.simd.lanes import EPS, Array
from ...results import EigenRun
from ...trace import BASIS, MATRIX, QR_STEP, SHIFTS, SPLIT, TRIANGLE
from .blocks import block_values, is_pair
from .schur_form import SchurForm

_WHY_IT_STALLS: dict[Any, str] = {
    None: "without a shift, eigenvalues of nearly equal magnitude separate slowly or never",
    "rayleigh": "the Rayleigh shift stalls between two eigenvalues, or on a complex pair",
    "wilkinson": "some matrices stall Wilkinson's shift; schur has exceptional shifts for them",
}


def iterate(A: Array, Z: Array, rule: Any, max_iter: int, floor: float, tape: Any) -> Any:
    """Turn A towards its Schur form, and Z along. Return (steps, rows still unsolved)."""
    m, steps = deflate(A, len(A), floor, tape), 0  # The first m rows are unsolved.
    while m and steps < max_iter:
        shifts, identity = choose_shifts(A[:m, :m], rule), np.eye(m)
        if len(shifts) == 1:
            Q, R = factor(A[:m, :m] - shifts[0] * identity)
            A[:m, :m] = matmul(R, Q) + shifts[0] * identity
        else:  # A conjugate pair's two steps in one, which is real.
            shifted = A[:m, :m] - shifts[0].real * identity
            Q, R = factor(matmul(shifted, shifted) + shifts[0].imag ** 2 * identity)
            A[:m, :m] = matmul(Q.T, matmul(A[:m, :m], Q))
        A[:m, m:], Z[:, :m] = matmul(Q.conj().T, A[:m, m:]), matmul(Z[:, :m], Q)
        steps += 1
        factors = {BASIS: Q} | ({TRIANGLE: R} if len(shifts) == 1 else {})
        record(tape, QR_STEP, (0, m - 1), (steps,), {MATRIX: A, SHIFTS: shifts, **factors})
        m = deflate(A, m, floor, tape)
    return steps, m


def factor(a: Array) -> tuple[Array, Array]:
    """The Q and R that Gram-Schmidt would give, with no negative entry on R's diagonal."""
    work, unit = column_copy(a, False)
    q, r = qr_factors(work, len(a), len(a), len(a))
    signs = np.where(r.diagonal().real < 0, -1.0, 1.0)
    return q * signs, r * (unit * signs[:, None])


def choose_shifts(A: Array, rule: Any) -> list[Any]:
    """One shift, or for Wilkinson's rule on a real matrix perhaps a conjugate pair."""
    if rule == "wilkinson":
        _, nearer, offset = block_values(A, len(A) - 2)
        if is_pair(A, offset):
            return [nearer, np.conj(nearer)]
        return [nearer if np.iscomplexobj(A) else nearer.real]
    return [A[-1, -1] if rule == "rayleigh" else rule or 0.0]


def deflate(A: Array, m: int, floor: float, tape: Any) -> int:
    """Split off the last rows while they are done, and return how many are left."""
    while m:
        for top in range(m - 1, max(m - 3, -1), -1):  # a single value, or else a complex pair
            beside, diagonal = abs(A[top:m, :top]), abs(A.diagonal()[:m])
            lost = (len(A) + 8) * EPS * (diagonal[:top] + abs(A[top:m, top:m]).max()) + floor
            clear = (beside <= lost).all() and (floor or _is_harmless(A, top, m))
            if clear and (top == m - 1 or is_pair(A, block_values(A, top)[2])):
                break
        else:
            return m
        A[top:m, :top], m = 0.0, top
        if beside.any():
            record(tape, SPLIT, (top, top - 1), (beside.max(),), {MATRIX: A})
    return m


def _is_harmless(A: Array, top: int, m: int) -> bool:
    """Whether dropping a badly scaled matrix's row leaves even a small eigenvalue as it is."""
    own = abs(A[top:m, top:m]).max()
    return bool((abs(A[top:m, :top]) <= (len(A) + 8) * EPS * own + 1e-300).all())


def qr_iteration(
    a: ArrayLike,
    *,
    shift: complex | str | None = None,
    max_iter: int | None = None,
    trace: bool | int = False,
) -> EigenRun:
    """All eigenpairs of any square matrix, by explicit QR steps on the whole of it.

    The values come as they stand on the diagonal in the end, which without a shift is usually by
    descending magnitude. The vectors are as from `eig`, and orthonormal for a symmetric matrix.

    Args:
        a: A real or complex matrix.
        shift: None, a fixed number, "rayleigh" (the last diagonal entry) or "wilkinson" (the
            nearer eigenvalue of the last 2 × 2 block; both at once if they are a complex pair).
        max_iter: The most QR steps. The default is 10,000.
        trace: True records each Q, R and new matrix of a real input; a number records that many.

    Raises:
        LinAlgError: The matrix is not finite and square.
        ConvergenceError: The steps ran out. Its result has the diagonal and the product of the Q's.
    """
    job, work = load(a, "qr_iteration", SQUARE, trace)
    n, max_iter = job.shape[0], inputs.limit("max_iter", max_iter, 10_000)
    A, Z, rule = work[:n, :n].T.copy(), np.eye(n, dtype=work.dtype), shift
    if isinstance(shift, str | None):
        inputs.choice("shift", shift, _WHY_IT_STALLS)
    else:
        rule = inputs.shift("shift", shift, job.unit)
        if np.imag(rule) and not np.iscomplexobj(A):
            raise ValueError("a complex shift needs a complex matrix: pass a.astype(complex)")
    symmetric = np.array_equal(A, A.conj().T)
    floor = 0.0 if is_graded(A) else EPS * n**0.5 * abs(A).max(initial=0.0) + 1e-300

    steps, unsolved = iterate(A, Z, rule, max_iter, floor, job.tape)

    values, vectors = A.diagonal().real if symmetric else A.diagonal(), Z
    if not (unsolved or symmetric):
        form = SchurForm(A, Z)
        values, vectors = form.values, form.eigenvectors()
    why = _WHY_IT_STALLS.get(shift, "two eigenvalues may be about equally far from the shift")
    trouble = f"QR did not converge in {steps} steps: {why}" * bool(unsolved)
    facts = {"iterations": steps, "options": {"shift": shift}, "trouble": trouble}
    return job.general_pairs(values, vectors, **facts)
