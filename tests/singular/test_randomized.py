import numpy as np
import pytest

import linalg_scratch as ls

from ..support import FORMS, assert_signed


@FORMS
@pytest.mark.parametrize("shape", [(400, 250), (30, 90)], ids=str)
@pytest.mark.parametrize("scale", [1, 1e-250, 1e250])
def test_a_fast_fall_is_found_to_rounding(form, shape, scale):
    values = 0.3 ** np.arange(30)
    a = ls.gallery.with_singular_values(values, *shape)
    u, s, vh = run = ls.randomized_svd(form(a * scale), 5)
    np.testing.assert_allclose(s / scale, values[:5], rtol=1e-12)
    np.testing.assert_allclose(a @ vh.T, u * values[:5], atol=1e-13)
    assert run.residual < 1e-13
    assert_signed(vh)


def test_power_steps_help_a_slow_fall_and_the_residual_tells():
    values = 1 / np.arange(1, 201) ** 0.5
    a = ls.gallery.with_singular_values(values, 300, 200)
    runs = [ls.randomized_svd(a, 5, power_steps=steps) for steps in (0, 1, 4)]
    errors = [(values[:5] - run.S).max() for run in runs]
    assert errors[0] > 5 * errors[1] > 25 * errors[2] > 0
    for run in runs:
        assert run.residual == pytest.approx(
            np.linalg.norm(a @ run.Vh.T - run.U * run.S, axis=0).max() / run.S[0]
        )


@pytest.mark.parametrize("dtype", ["f", "d", "F", "D"])
@pytest.mark.parametrize("rank", [0, 3, 12, 40])
@pytest.mark.parametrize("power_steps", [0, 2])
def test_every_type_and_rank_gives_orthonormal_vectors(dtype, rank, power_steps):
    rng, precision = np.random.default_rng(rank), np.finfo(dtype).eps
    phases = np.exp(2j * np.pi * rng.random((2, 300))) if dtype in "FD" else np.ones((2, 300))
    values = np.where(np.arange(40) < rank, 0.1 ** np.arange(40), 0)
    a = phases[0][:, None] * ls.gallery.with_singular_values(values, 300, 70) * phases[1][:70]
    u, s, vh = ls.randomized_svd(a.astype(dtype), 8, power_steps=power_steps)
    assert u.dtype == vh.dtype == dtype
    np.testing.assert_allclose(s, values[:8], rtol=0, atol=20 * precision)
    np.testing.assert_allclose(u.conj().T @ a, s[:, None] * vh, rtol=0, atol=20 * precision)
    for rows in u.T, vh:
        np.testing.assert_allclose(rows @ rows.conj().T, np.eye(8), rtol=0, atol=50 * precision)


@pytest.mark.parametrize("scale", [1e-30, 1e-19, 1e19, 1e35])
def test_single_precision_squares_do_not_leave_the_range(scale):
    a = ls.gallery.with_singular_values(0.3 ** np.arange(30), 90, 50)
    actual = ls.randomized_svd((a * scale).astype("f"), 3).S
    np.testing.assert_allclose(actual / scale, [1, 0.3, 0.09], rtol=1e-5)


def test_a_value_beyond_single_precision_raises():
    with pytest.raises(np.linalg.LinAlgError, match="overflow"):
        ls.randomized_svd(np.full((30, 30), 3e38, "f"), 2)
