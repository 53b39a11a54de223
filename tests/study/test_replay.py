"""A reader with a calculator: the numbers printed for one step must produce the next.

It reads the printed text alone, and knows only the conventions that the text states.
"""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import linalg_scratch as ls
from linalg_scratch.study.narration import values_of

from .runs import METHODS, traced

NUMBER = r"-?\d[\d.e+-]*i?"
ROW = re.compile(rf"(\s+{NUMBER})+")


def numbers_in(text):
    values = np.array([complex(x.replace("i", "j")) for x in text.split()])
    return values if values.imag.any() else values.real


class Printed(dict):
    """One paragraph's numbers by name. A formula is found by what stands left of its first "="."""

    def __init__(self, paragraph):
        self.heading, self.sentence, *lines = paragraph.split("\n")
        self.kind, grid, loose = self.heading.split(" · ")[-1], None, []
        for line in lines:
            if ROW.fullmatch(line):
                (loose if grid is None else grid).append(numbers_in(line))
                continue
            grid = None
            for item in line.split(",  "):
                name, value = item.rsplit(" =", 1)
                name = name.strip().split(" = ")[0].split(",")[0]
                self[name] = grid = numbers_in(value) if value else []
                grid = None if value else grid
        loose = self.pop("the new matrix", loose)
        self.matrix = np.array(loose) if loose else None
        self.update({name: np.array(value) for name, value in self.items()})

    def places(self):
        return [int(x) - 1 for x in re.findall(r"\d+", self.sentence)]


def near(found, expected, scale):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4 * scale + 1e-12)


def by_rotation(step, a, scale):
    (p, q), c, s = step.places()[:2], step["cos"][0], step["sin"][0]
    if "ζ" in step:
        (zeta,), (t,) = step["ζ"], step["t"]
        near(2 * zeta * step["pivot"], a[p, p] - a[q, q], scale)
        near(abs(t), 1 / (abs(zeta) + np.hypot(1, zeta)), 1)
        near([c, s], np.array([1, t]) / np.hypot(1, t), 1)
        assert step.matrix[p, q] == 0
    else:
        pair = np.append(step["x"], step["y"])
        near(np.hypot(*pair) * np.array([c, s]), pair, scale)
    near(np.degrees(np.arctan2(s, c)), step["angle in degrees"], 1)
    for side in ("rows", "columns"):
        if side in re.search(r"Rotating \D*", step.sentence)[0]:
            a = a.copy() if side == "rows" else a.T.copy()
            a[[p, q]] = c * a[p] + s * a[q], c * a[q] - s * a[p]
            a = a if side == "rows" else a.T
    return a


def by_reflector(step, a, scale):
    v, tau = step["v"], step["τ"][0]
    if tau and (size := np.linalg.norm(step["x"])) > 1e-9 * scale:
        near(abs(step.get("β", size)), size, size)
        near(tau, 1 + abs(step["x"][0]) / size, 1)
    h = np.eye(len(v)) - tau * np.outer(v, v)
    a = a if "the right" in step.sentence else h @ a
    return a if "the left" in step.sentence else a @ h


def by_qr_step(step, a, scale):
    m, mu, q = len(step["Q"]), step.get("shift μ", [0])[0], np.eye(len(a))
    q[:m, :m], shifted = step["Q"], a[:m, :m] - mu * np.eye(m)
    if "R" in step:
        near(step["Q"] @ step["R"], shifted, scale)
    else:
        near(np.tril(step["Q"].T @ shifted @ shifted.conj(), -1), 0, scale**2)
    return q.T @ a @ q


def next_matrix(step, a, scale):
    if "cos" in step:
        return by_rotation(step, a, scale)
    if "τ" in step:
        return by_reflector(step, a, scale)
    if "Q" in step:
        return by_qr_step(step, a, scale)
    if step.kind in ("order", "permutation"):
        order = np.int64(step["order"] - 1)
        return np.vstack([a[order], a[len(order) :]])[:, order]
    if step.kind == "signs":
        return a * np.where(np.isin(np.arange(len(a)), step["rows"] - 1), -1, 1)[:, None]
    if step.kind == "tear":
        u = np.zeros(len(a))
        u[step.places()] = 1, np.sign(step["β"][0]) or 1
        return a - abs(step["β"]) * np.outer(u, u)
    return a  # A split, which changes nothing that shows.


def replay_matrices(start, steps, scale):
    a = start.matrix
    for step in steps:
        if step.kind.startswith("round"):
            first, last = step.places()[:2] if "rows" in step.sentence else step.places()[:1] * 2
            values = np.linalg.eigvalsh(a[first : last + 1, first : last + 1])
            for x, count in zip(step["x"], step["eigenvalues above x"], strict=True):
                assert (
                    (values > x + 1e-4 * scale).sum() <= count <= (values > x - 1e-4 * scale).sum()
                )
            near(np.clip(values, *step["intervals"].T), values, scale)
            continue
        if step.kind in ("2 × 2 block", "blocks", "merge"):  # These state no transformation.
            near(np.poly(step.matrix / scale), np.poly(start.matrix / scale), 1)
            if step.kind == "merge":
                rank_one = abs(step["β"]) * np.outer(step["z"], step["z"])
                near(np.linalg.eigvalsh(np.diag(step["d"]) + rank_one), step["λ"], scale)
        else:
            near(step.matrix, next_matrix(step, a, scale), scale)
        a = step.matrix
    return a


def replay_iterates(start, steps, scale, by_largest):
    a, v, known, w = start.matrix, start.get("the start v"), [], None
    for step in steps:
        if step.kind == "deflation":
            known.append(step["u"])
            if "the new A" in step:
                u, pivot = step["u"], abs(step["u"]).argmax()
                row = a[pivot] / u[pivot] if "row" in step.sentence else step["λ"] * u
                near(step["the new A"], a - np.outer(u, row), scale)
                a, known = step["the new A"], []
            continue
        if "shift μ" in step and "w" in step:
            near(
                (a - step["shift μ"] * np.eye(len(a))) @ step["w"],
                v,
                scale * abs(step["w"]).max() + 1,
            )
        elif "w" in step:
            product = a @ v - sum(u * (u @ a @ v) for u in known)
            near(step["w"], product + step.get("λ", 0) * v, scale)
        w = step.get("w", w)
        if step.kind != "rescue":
            v, divisor = step["v"], step.get("largest entry m" if by_largest else "‖w‖")
            if divisor is not None and abs(divisor) > 1e-9 * scale:
                near(v * divisor, w, abs(divisor[0]))
            near(abs(v).max() if by_largest else np.linalg.norm(v), 1, 1)
            u = v / np.linalg.norm(v)
            near(step["Rayleigh quotient"], u.conj() @ a @ u, scale)
            product = a @ u - sum(x * (x @ a @ u) for x in known)
            near(step["residual"], np.linalg.norm(product - step["Rayleigh quotient"] * u), scale)
    return v


def replay_bases(start, steps, scale):
    """The values that each round ends on."""
    a, basis, earlier, values, left = start.matrix, [], [], None, None
    for step in steps:
        if "Q" in step:
            q = step["Q"]
            near(q.T @ q, np.eye(q.shape[1]), 1)
            if "singular values of QᵀA" in step:
                near(values := step["singular values of QᵀA"], np.linalg.svdvals(q.T @ a), scale)
                product = a @ a.T @ basis[-1] / scale if basis else q
            else:
                near(
                    np.poly((values := step["eigenvalues of QᵀAQ"]) / scale),
                    np.poly(q.T @ a @ q / scale),
                    1,
                )
                near(product := step.get("A·Q", q), a @ basis[-1] if basis else q, scale)
            near(product - q @ q.T @ product, 0, scale)
            basis.append(q)
        elif step.kind == "Ritz values":
            values, v = step.get("Ritz values", values), np.array(basis)
            for value in step.get("Ritz values", []):
                assert (
                    np.linalg.svdvals(v @ a @ v.T - value * np.eye(len(v)))[-1]
                    < 1e-4 * scale + 1e-12
                )
        else:
            v, product, *rest = step.values()
            if "new round" in step.sentence:
                basis, earlier = [], [*earlier, *values]
            if basis and "random" not in step.sentence:
                near(v * left[1], left[0], scale)
            basis.append(v)
            near(product, a @ v, scale)
            parts = np.array(basis) @ product
            near(
                rest[0][:-1] if len(rest) == 1 else rest[0],
                parts if len(rest) == 1 else parts[-1:],
                scale,
            )
            left = product - parts @ np.array(basis), rest[-1][-1]
    return np.array([*earlier, *values])


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(2, 5), st.booleans(), st.booleans())
def test_each_step_follows_and_the_last_is_the_answer(method, seed, n, whole, by_largest):
    run = traced(method, seed, n, whole)
    by_largest &= run.method in ("power_iteration", "inverse_iteration")
    explanation = ls.explain(run, norm="inf" if by_largest else 2)
    start, *steps, result = (Printed(part) for part in explanation.text(False).split("\n\n")[1:])
    scale, answer = np.linalg.norm(start.matrix) or 1.0, values_of(run)
    printed = re.split(r" (?:is|are) ", result.sentence)[-1].rstrip(".").replace(",", "")
    np.testing.assert_allclose(numbers_in(printed), answer, rtol=1e-7)

    if explanation.narrator.dense:
        last = replay_matrices(start, steps, scale)
        if run.method == "golub_kahan_svd":
            near(last, np.eye(*last.shape) * answer, scale)
        elif run.converged:
            near(np.poly(last / scale), np.poly(answer / scale), 1)
            if run.method not in ("bisection", "schur", "qr_iteration"):
                near(np.sort(last.diagonal()), answer, scale)
    elif explanation.narrator.has_iterates:
        v = replay_iterates(start, steps, scale, by_largest)
        vectors = run.eigenvectors
        if method == "wielandt":  # The last iterate is a combination of A's eigenvectors.
            near(vectors @ np.linalg.lstsq(vectors, v)[0], v, 10)
        else:
            near(abs(v.conj() @ vectors).max(), np.linalg.norm(v), 10)
    else:
        distances = abs(answer[:, None] - replay_bases(start, steps, scale))
        assert len(answer) <= distances.shape[1]
        assert distances[linear_sum_assignment(distances)].max() < 1e-3 * scale
