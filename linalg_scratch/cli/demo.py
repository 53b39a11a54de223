"""`linalg-scratch demo`."""

from typing import Any

lazy import numpy as np

from ..text import text_table
from .common import Json, as_json
lazy from .. import PCA, golub_kahan_svd, jacobi_eigh, power_iteration
lazy from ..study.reference import numpy_eigenpairs

COVARIANCE = [[3, 1], [1, 3]]
POPULATION = [[3, 2], [2, 2]]
POINTS = 500


def demo(json: Json = False) -> None:
    """Work through two small examples with all three solvers, beside NumPy."""
    power = power_iteration(COVARIANCE, 2)
    jacobi = jacobi_eigh(COVARIANCE)
    svd = golub_kahan_svd(COVARIANCE)
    by_hand = {
        "power": _row(power.eigenvalues, power.eigenvectors[:, 0]),
        "jacobi": _row(jacobi.eigenvalues[::-1], jacobi.eigenvectors[:, -1]),
        "golub_kahan": _row(svd.S, svd.Vh[0]),
        "numpy": _row(*numpy_eigenpairs(COVARIANCE)),
    }
    noise = np.random.default_rng(0).standard_normal((POINTS, 2))
    exact, axes = jacobi_eigh(POPULATION)
    points = noise * np.sqrt(exact) @ axes.T
    sampled = {}
    for solver in ("power", "jacobi", "golub_kahan"):
        model = PCA(solver=solver).fit(points)
        sampled[solver] = _row(model.explained_variance_, model.components_[0])
    sampled["numpy"] = _row(*numpy_eigenpairs(np.cov(points.T)))
    if json:
        print(as_json({"covariance": by_hand, "points": sampled}))
        return
    print(f"""\
1. The covariance C = {COVARIANCE}

By hand, det(C − λI) = (3 − λ)² − 1 = 0, so the eigenvalues are 4 and 2. Their eigenvectors are
(1, 1)/√2 and (1, −1)/√2, and those directions hold 67% and 33% of the variance.

{_table(by_hand)}

Power iteration took {power.iterations} products, Jacobi {jacobi.iterations} rotation,
and Golub-Kahan {svd.iterations} sweep.

2. PCA of {POINTS} points drawn with covariance {POPULATION}

That matrix has eigenvalues {exact[1]:.4f} and {exact[0]:.4f}. A sample comes close to them.

{_table(sampled)}

Next, see every step:   linalg-scratch explain jacobi "4 1 2; 1 3 0; 2 0 5"
or use your own table:  linalg-scratch pca FILE.csv --standardize""")


def _row(values: Any, direction: Any) -> dict[str, Any]:
    ratios = values / values.sum()
    return {"eigenvalues": values, "explained_variance_ratio": ratios, "first_direction": direction}


def _table(rows: dict[str, dict[str, Any]]) -> str:
    lines = [["solver", "λ₁", "λ₂", "variance", "first direction", "|λ − NumPy's|"]]
    for name, row in rows.items():
        (first, second), (x, y) = row["eigenvalues"], row["first_direction"]
        shares = " / ".join(f"{share:.0%}" for share in row["explained_variance_ratio"])
        error = abs(row["eigenvalues"] - rows["numpy"]["eigenvalues"]).max()
        miss = "" if name == "numpy" else f"{error:.0e}" if error else "0"
        lines.append([name, f"{first:.8f}", f"{second:.8f}", shares, f"({x:.6f}, {y:.6f})", miss])
    return text_table(lines)
