"""The curvature of a small network's loss, and the largest step that gradient descent can take."""

import argparse

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse.linalg import LinearOperator

import linalg_scratch as ls

HIDDEN = 40
X = np.linspace(-2, 2, 100)[:, None]
Y = np.sin(2 * X[:, 0])


def loss_and_gradient(theta: np.ndarray) -> tuple[float, np.ndarray]:
    """Half the mean squared error of y = Σ out·tanh(slope·x + offset)."""
    slope, offset, out = theta.reshape(3, HIDDEN)
    hidden = np.tanh(X * slope + offset)
    error = hidden @ out - Y
    back = error[:, None] * out * (1 - hidden**2)
    gradient = np.concatenate([X[:, 0] @ back, back.sum(axis=0), error @ hidden]) / len(X)
    return np.mean(error**2) / 2, gradient


def descend(theta: np.ndarray, rate: float, steps: int) -> tuple[np.ndarray, list[float]]:
    losses = []
    for _ in range(steps):
        loss, gradient = loss_and_gradient(theta)
        theta = theta - rate * gradient
        losses.append(loss)
    return theta, losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", default="curvature.png")
    rng = np.random.default_rng(0)
    theta, _ = descend(rng.normal(size=3 * HIDDEN) * np.repeat([1, 1, 0.1], HIDDEN), 0.05, 6000)

    def hessian_times(v: np.ndarray) -> np.ndarray:
        # A tiny imaginary step differentiates the gradient without any subtraction.
        return loss_and_gradient(theta + 1e-30j * v)[1].imag / 1e-30

    result = ls.lanczos(
        LinearOperator((len(theta),) * 2, hessian_times, dtype=float), 8, which="largest"
    )
    limit = 2 / result.eigenvalues[0]
    print("top eigenvalues:", *(f"{value:.3g}" for value in result.eigenvalues))
    print(f"{result.iterations} Hessian-vector products; the limit 2/lambda is {limit:.4f}")

    figure = Figure((10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.semilogy(range(1, 9), result.eigenvalues, "o")
    left.set(xlabel="index", ylabel="eigenvalue of the Hessian")
    start = theta + 1e-3 * rng.normal(size=len(theta))
    for factor in (0.5, 0.98, 1.02, 1.1):
        _, losses = descend(start, factor * limit, 150)
        print(
            f"step {factor:.2f} × 2/lambda: "
            f"the loss peaks at {max(losses) / losses[0]:,.0f} times its start"
        )
        right.semilogy(losses, label=f"{factor} × 2/λ")
    right.set(xlabel="step", ylabel="loss")
    right.legend(title="step size", fontsize="small")
    ls.plot.save(figure, parser.parse_args().picture)


if __name__ == "__main__":
    main()
