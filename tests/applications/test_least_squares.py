import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import LinAlgError

import linalg_scratch as ls

LENGTHS = st.sampled_from([1, 2, 5, 9, 33, 70])


@given(
    LENGTHS,
    LENGTHS,
    LENGTHS,
    LENGTHS,
    st.sampled_from([0, 1j]),
    st.sampled_from([1, 1e-200, 1e200]),
)
def test_against_numpy(m, n, rank, columns, imaginary, scale):
    rng = np.random.default_rng([m, n, rank])
    a = ls.gallery.with_singular_values(np.linspace(2, 1, min(m, n, rank)), m, n, seed=rng)
    a, b = a * np.exp(imaginary * rng.normal(size=n)), rng.normal(size=(m, columns))
    x, squares, found, values = ls.lstsq(a * scale, b, 1e-12)
    expected = np.linalg.lstsq(a, b, 1e-12)
    for ours, theirs in zip((x * scale, squares, found, values / scale), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12, rtol=1e-12)
        assert np.shape(ours) == np.shape(theirs)
    np.testing.assert_allclose(ls.pinv(a * scale, 1e-12) @ b * scale, expected[0], atol=1e-12)
    assert ls.matrix_rank(a * scale, rtol=1e-12) == found


@pytest.mark.parametrize("scale", [1, 1e-250])
def test_a_long_table(scale, rng):
    a, b = rng.normal(size=(20_000, 7)), rng.normal(size=20_000)
    x, squares, *_ = np.linalg.lstsq(a, b)
    found = ls.lstsq(a * scale, b)
    np.testing.assert_allclose([*found[0] * scale, *found[1]], [*x, *squares], rtol=1e-10)


def test_it_keeps_the_digits_that_the_normal_equations_lose():
    a = np.vander(np.linspace(0, 1, 60), 11)
    np.testing.assert_allclose(ls.lstsq(a, a.sum(axis=1))[0], 1, rtol=1e-7)


def test_cond():
    stack = np.array([np.diag([4.0, 1]), np.diag([1, 0]), np.zeros((2, 2)), np.diag([1, 1e-30])])
    np.testing.assert_allclose(ls.cond(stack), [4, np.inf, np.inf, 1e30])
    assert ls.cond(stack[0], -2) == 0.25 and ls.cond(np.float32(stack[0]), 2).dtype == np.float32
    with pytest.raises(ValueError, match="p must be None, 2 or -2"):
        ls.cond(stack, "fro")


def test_bad_input_is_named():
    with pytest.raises(LinAlgError, match=r"b\[1, 0\] is nan"):
        ls.lstsq(np.eye(2), [[1], [np.nan]])
    with pytest.raises(LinAlgError, match="b needs 2 rows"):
        ls.lstsq(np.eye(2), [1, 2, 3])
    for overflows in (lambda: ls.lstsq([[1e-200]], [1e200]), lambda: ls.pinv([[1e-320]])):
        with pytest.raises(LinAlgError, match="overflows"):
            overflows()


def test_pinv_does_not_invert_rounding_errors(rng):
    centering = np.eye(200) - 1 / 200
    for hermitian in (False, True):
        np.testing.assert_allclose(ls.pinv(centering, hermitian=hermitian), centering, atol=1e-13)
    dummies = np.column_stack([np.ones(500), np.eye(7)[rng.integers(7, size=500)]])
    np.testing.assert_allclose(ls.pinv(dummies), scipy.linalg.pinv(dummies), atol=1e-14)
    rank_three = np.float32(rng.normal(size=(9, 50, 3)) @ rng.normal(size=(3, 8)))
    for actual in (ls.pinv(rank_three)[4], ls.pinv(rank_three[4])):
        np.testing.assert_allclose(actual, scipy.linalg.pinv(rank_three[4]), atol=1e-6)
    assert ls.pinv(np.diag([1, 3e-16]), rcond=1e-17)[1, 1] == pytest.approx(1 / 3e-16)
