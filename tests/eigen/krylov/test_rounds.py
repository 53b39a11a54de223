import numpy as np
import pytest
import scipy.io
import scipy.sparse

import linalg_scratch as ls

from ...support import assert_pairs, assert_triplets, wanted


@pytest.mark.parametrize("seed", range(6))
def test_every_copy_is_found(seed):
    values = np.concatenate([np.linspace(-1, 1, 3000), [1.01] * 4, [-1.02] * 2, [1.03] * 3])
    a, expected = scipy.sparse.diags_array(values).tocsr(), wanted(values, "magnitude", 9)
    np.testing.assert_allclose(ls.lanczos(a, 9, seed=seed).eigenvalues, expected, rtol=1e-10)
    np.testing.assert_allclose(ls.truncated_svd(a, 9, seed=seed).S, np.abs(expected), rtol=1e-10)


def test_gallery():
    for _, _, a in ls.gallery.general_cases([(70, 61)]):
        u, s, vh = ls.truncated_svd(a, 5)
        unit = np.abs(a).max() or 1
        assert_triplets(a / unit, (u, s / unit, vh), 5)
    for _, _, a in ls.gallery.symmetric_cases([61]):
        values, vectors = ls.lanczos(a, 5, which="largest")
        unit = np.abs(a).max() or 1
        assert_pairs(a / unit, (values / unit, vectors), np.linalg.eigvalsh(a / unit)[:-6:-1])


def test_bad_sparse_entries_are_named():
    a = scipy.sparse.lil_array((500, 500))
    a.setdiag(1)
    a[3, 400] = 2
    with pytest.raises(np.linalg.LinAlgError, match=r"not symmetric: a\[3, 400\]"):
        ls.lanczos(a, 1)
    a[3, 400] = np.inf
    with pytest.raises(np.linalg.LinAlgError, match=r"a\[3, 400\] is inf"):
        ls.spectral_norm(a)


def test_public_matrices(data):
    for path in data.glob("matrix_market/*.mtx"):
        a = scipy.io.mmread(path, spmatrix=False).tocsr().astype(float)
        dense = a.toarray()
        assert_triplets(dense, ls.truncated_svd(a, 6), 6)
        if np.array_equal(dense, dense.T):
            values = np.linalg.eigvalsh(dense)
            for which in ("largest", "smallest"):
                assert_pairs(dense, ls.lanczos(a, 6, which=which), wanted(values, which, 6))
