"""The iterative solvers hold each pair to its own value, or raise."""

from contextlib import suppress
from functools import partial

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from hypothesis import given

import linalg_scratch as ls

from ..support import EPS, FORMS, badly_scaled, exact_values, second_difference, wanted

HUGE = pytest.mark.parametrize("huge", [1e10, 1e20, 1e40])


def assert_right_or_raises(solve, expected, a, how):
    """A far offset leaves errors of ε·‖A‖ in every product. Nothing else has an excuse."""
    rounding = 16 * EPS * np.abs(a).sum(axis=1).max() * (how == "offset")
    with suppress(ls.ConvergenceError):
        run = solve()
        found = run.S if hasattr(run, "S") else run.eigenvalues
        np.testing.assert_allclose(found, expected, rtol=1e-10, atol=rounding)


@given(badly_scaled("eigh"))
def test_eigenvalues(case):
    (a, how), exact = case, exact_values(case[0], "eigh")
    k = min(len(a), 4)
    for which in ("magnitude", "largest", "smallest"):
        solve = partial(ls.lanczos, a, k, which=which)
        assert solve().converged
        assert_right_or_raises(solve, wanted(exact, which, k), a, how)
    assert_right_or_raises(partial(ls.power_iteration, a, k), wanted(exact, "magnitude", k), a, how)
    shift = 1.001 * exact[abs(exact).argmin()]
    nearest = exact[abs(exact - shift).argmin()]
    assert_right_or_raises(partial(ls.inverse_iteration, a, shift), nearest, a, how)


@given(badly_scaled("svd"))
def test_singular_values(case):
    (a, how), exact = case, exact_values(case[0], "svd")[::-1]
    for k in (2, len(exact)):
        assert ls.truncated_svd(a, k).converged
        assert_right_or_raises(partial(ls.truncated_svd, a, k), exact[:k], a, how)


@HUGE
def test_one_huge_value(huge):
    a = np.diag([huge, 1, 2, 3])
    np.testing.assert_allclose(ls.power_iteration(a, 4).eigenvalues, [huge, 3, 2, 1], rtol=1e-10)
    assert ls.inverse_iteration(a, 2.6).eigenvalues[0] == pytest.approx(3, rel=1e-10)


def test_hotelling_beside_a_large_value():
    run = ls.power_iteration(np.diag([1e10, 1, 2, 3]), 2, deflation="hotelling")
    np.testing.assert_allclose(run.eigenvalues, [1e10, 3], rtol=1e-10)


@HUGE
@FORMS
def test_a_stiff_end(huge, form):
    a = second_difference(100)
    a[0, 0], expected = huge, 2 - 2 * np.cos(np.arange(1, 4) * np.pi / 100)
    values, vectors = ls.lanczos(form(a), 3, which="smallest")
    np.testing.assert_allclose(values, expected, rtol=1e-10)
    assert (np.linalg.norm(a @ vectors - vectors * values, axis=0) <= 1e-10 * values).all()


def test_a_whole_stiff_boundary():
    line = scipy.sparse.csr_array(second_difference(30))
    edge = np.pad(np.zeros((28, 28)), 1, constant_values=1e20).ravel()
    a = scipy.sparse.kronsum(line, line, "csr") + scipy.sparse.diags_array(edge)
    modes = 2 - 2 * np.cos(np.arange(1, 29) * np.pi / 29)
    expected = np.sort(np.add.outer(modes, modes).ravel())[:4]
    np.testing.assert_allclose(ls.lanczos(a, 4, which="smallest").eigenvalues, expected, rtol=1e-10)


@HUGE
def test_one_huge_column(huge, rng):
    x = rng.normal(size=(3000, 600))
    x[:, 0] *= huge
    for form in (x, x.T):
        np.testing.assert_allclose(
            ls.truncated_svd(form, 4).S, np.linalg.svdvals(x)[:4], rtol=1e-10
        )


def test_true_zeros_are_zero(rng):
    u = rng.normal(size=(200, 3))
    for a in (u @ u.T, np.ones((70, 70)), np.diag([3.0, 2, 1] + [0] * 50)):
        rank = np.linalg.matrix_rank(a)
        for values in (
            ls.lanczos(a, 6).eigenvalues,
            ls.power_iteration(a, 6).eigenvalues,
            ls.truncated_svd(a, 6).S,
        ):
            assert values[:rank].all() and not values[rank:].any()
    laplacian = second_difference(500)
    laplacian[0, 0] = laplacian[-1, -1] = 1
    found = ls.lanczos(scipy.sparse.csr_array(laplacian), 3, which="smallest").eigenvalues
    np.testing.assert_allclose(found, 4 * np.sin(np.arange(3) * np.pi / 1000) ** 2, rtol=1e-10)
    assert ls.inverse_iteration(laplacian, -1e-6).eigenvalues[0] == 0


def test_a_tiny_value_is_not_zero():
    a = scipy.sparse.diags_array(np.r_[1e-12, 1:1000]).tocsr()
    np.testing.assert_allclose(
        ls.lanczos(a, 2, which="smallest").eigenvalues, [1e-12, 1], rtol=1e-10
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_a_rival_at_the_other_end(sign):
    a = scipy.sparse.diags_array(sign * np.r_[np.linspace(-1.001, 0, 1999), 1, 5]).tocsr()
    np.testing.assert_allclose(
        ls.lanczos(a, 2).eigenvalues, sign * np.array([5, -1.001]), rtol=1e-10
    )
    assert ls.lanczos(a[:-1, :-1], 1).eigenvalues[0] == pytest.approx(sign * -1.001, rel=1e-10)


@pytest.mark.parametrize(
    "a", [[[1, 1e200], [0, 0.5]], [[0.5, 1e200], [0, 1]], [[1, 0], [1e300, 0.9]]]
)
def test_nothing_underflows(a):
    assert ls.power_iteration(a).eigenvalues[0] == pytest.approx(1, rel=1e-10)


@pytest.mark.parametrize(
    "seeds", [range(250), pytest.param(range(250, 5000), marks=pytest.mark.slow)]
)
def test_repeated_values(seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n, k, top = rng.integers(41, 100), rng.integers(2, 12), rng.choice([2, 3, 6, 10, 20, 50])
        d = rng.integers(-top * (seed % 3 == 0), top, n).astype(float)
        a = np.diag(d) if seed % 5 else ls.gallery.with_eigenvalues(d, seed=seed)
        for which, merit in (("magnitude", abs(d) + d / 1e3), ("largest", d), ("smallest", -d)):
            found = ls.lanczos(a, k, which=which).eigenvalues
            np.testing.assert_allclose(found, d[np.argsort(-merit)[:k]], 1e-10, err_msg=str(seed))
        for found in (ls.truncated_svd(a, k).S, abs(ls.power_iteration(a, k).eigenvalues)):
            np.testing.assert_allclose(found, -np.sort(-abs(d))[:k], 1e-10, err_msg=str(seed))
        levels = rng.integers(12, 50, seed % 3 + 1)
        hot = np.hstack([np.eye(c)[rng.permutation(np.arange(300) % c)] for c in levels])
        found = ls.PCA(int(k)).fit(scipy.sparse.csr_array(hot)).explained_variance_
        expected = np.linalg.eigvalsh(np.cov(hot.T))[::-1][:k]
        np.testing.assert_allclose(found, expected, 1e-9, err_msg=str(seed))


def path_laplacian(n):
    return second_difference(n) - np.diag(np.r_[1, np.zeros(n - 2), 1])


@pytest.mark.parametrize("weight", [1e4, 1e8, 1e10, 1e12])
@pytest.mark.parametrize("n", [10, 20, 70])
def test_components_of_unequal_weight(weight, n):
    a = scipy.linalg.block_diag(path_laplacian(n) * weight, path_laplacian(n))
    expected = 4 * np.sin(np.array([0, 0, 1, 2]) * np.pi / 2 / n) ** 2
    solve = partial(ls.lanczos, a, 4, which="smallest")
    assert_right_or_raises(solve, expected, a, "")
    assert weight > 1e8 or solve().converged


@pytest.mark.parametrize("digits", [11, 14, 17, 20, 40])
def test_a_heavy_component_hides_no_value_of_a_light_one(digits):
    for seed in (*range(20), 59, 85, 263, 309, 384, 567, 638, 693, 1784):
        rng, blocks, exact = np.random.default_rng(seed), [], []
        for _ in range(rng.integers(2, 5)):
            n = rng.integers(5, 60)
            links = np.triu(rng.random((n, n)) < 0.1, 1) + np.eye(n, k=1)
            weight = 2.0 ** int(rng.uniform(0, digits) * 3.32)
            blocks.append(weight * (np.diag((links + links.T).sum(1)) - links - links.T))
            exact += [0, *np.linalg.eigvalsh(blocks[-1])[1:]]
        a, k = (
            scipy.sparse.block_diag([*map(scipy.sparse.coo_array, blocks)], "csr"),
            int(rng.integers(1, 8)),
        )
        solve = partial(ls.lanczos, a, k, which="smallest")
        assert_right_or_raises(solve, np.sort(exact)[:k], a.toarray(), "")
        assert digits > 11 or solve().converged
        for shifted in ls.lanczos, ls.arnoldi:
            solve = partial(shifted, a, k, sigma=0)
            assert_right_or_raises(solve, np.sort(exact)[:k], a.toarray(), "")


def test_a_pair_that_rounding_hid_the_rank_of_is_not_returned():
    a = scipy.linalg.block_diag(path_laplacian(20) * 1e15, path_laplacian(20))
    for seed in range(4):
        assert_right_or_raises(partial(ls.lanczos, a, 1, which="smallest", seed=seed), 0, a, "")
    a = np.diag(np.r_[np.arange(1, 101) * 1e16, 1:101])
    assert_right_or_raises(partial(ls.lanczos, a, 2, which="smallest"), [1, 2], a, "")


def test_a_tolerance_of_zero_asks_for_what_rounding_allows():
    a, expected = second_difference(60), 4 * np.sin(np.array([60, 59]) * np.pi / 122) ** 2
    np.testing.assert_allclose(ls.lanczos(a, 2, tol=0).eigenvalues, expected, rtol=1e-14)
    np.testing.assert_allclose(ls.truncated_svd(a, 2, tol=0).S, expected, rtol=1e-14)
