"""The benchmark's cases: the one list behind `linalg-scratch bench` and `benchmarks/`.

Each has sizes for three tiers. "quick" is for the tests, "default" takes under a minute, and
"full" holds the published figures. Inputs are made only when a case is run.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ..inputs import Array
from . import contests, real_inputs
from . import course_contests as course
from . import real_cases as real
from .contests import Contest

TIERS = ("quick", "default", "full")


class Case(NamedTuple):
    """`group` names the solver, `label` the input, and `n` is the size that a plot goes by."""

    group: str
    label: str
    n: int
    prepare: Callable[[], Contest]


def _case(group: str, label: str, n: int, contest: Callable[..., Contest], *arguments: Any) -> Case:
    return Case(group, label, n, partial(contest, *arguments))


def _sized(tier: str, *choices: Any) -> Any:
    return choices[TIERS.index(tier)]


def dense_sizes(tier: str) -> tuple[int, ...]:
    """The sizes at which `eigh` and its relatives are timed."""
    everything = (5, 9, 13, 23, 41, 75, 110, 190, 333, 600, 900)
    return tuple(_sized(tier, (9, 75), (5, 23, 75, 190, 600), everything))


def _dense_cases(tier: str) -> Iterator[Case]:
    names, few = ("eigh", "eigvalsh", "svd", "svdvals"), _sized(tier, (), (), (6, 51, 401))
    for name in names:
        for n in dense_sizes(tier):
            yield _case(name, f"{n}", n, contests.dense, name, n)
        for n in _sized(tier, (), (), (1500, 2000, 3000, 4000)):
            yield _case(f"{name}, large", f"{n}", n, contests.dense, name, n)
        for n in _sized(tier, (), (100,), (5, 13, 33, 100, 365, 1000)):
            yield _case(f"{name}, clustered", f"{n}", n, contests.dense, name, n, "clustered")
        for variant in ("complex", "diagonal", "block-diagonal", "float32", "Fortran order"):
            for n in few + (17, 150, 900) * (variant == "complex" and tier == "full"):
                yield _case(f"{name}, {variant}", f"{n}", n, contests.dense, name, n, variant)
    stacks = [(3, 100_000, "random"), (8, 10_000, "random"), (32, 1000, "random")]
    stacks.append((4, 30_000, "complex"))
    for name in ("eigh", "svd"):
        for n, count, kind in _sized(tier, stacks[:1], stacks[:3], stacks):
            count //= _sized(tier, 50, 5, 1)
            label = f"{count:,} of {n} × {n}{', complex' * (kind == 'complex')}"
            yield _case(f"{name}, stacks", label, n, contests.dense, name, n, kind, count)
    shapes = [(10_000, 32), (30_000, 100), (100_000, 200), (50, 20_000)]
    for m, n in _sized(tier, (), shapes[:1], shapes):
        yield _case("svd, thin", f"{m:,} × {n:,}", m, contests.rectangle, "svd", m, n)
    for name in ("svd", "svdvals", "qr"):
        for m, n in _sized(tier, (), (), [(21, 7), (150, 50), (50, 150), (600, 200), (2100, 700)]):
            yield _case(f"{name}, 3 to 1", f"{m:,} × {n:,}", m, contests.rectangle, name, m, n)
    for n in _sized(tier, (41,), (41, 333), (6, 17, 51, 150, 401, 900, 2000)):
        yield _case("qr", f"{n}", n, contests.rectangle, "qr", n, n)


def _named_cases(tier: str) -> Iterator[Case]:
    for name, sizes in (
        ("jacobi_eigh", (30, 60, 100, 150, 200, 260)),
        ("golub_kahan_svd", (30, 60, 100, 200, 365, 500)),
        ("qr_eigh", (30, 130, 500)),
    ):
        for n in _sized(tier, (30, 130), (30, 130), sizes):
            yield _case(name, f"{n}", n, contests.by_name, name, n)
    for n in _sized(tier, (30,), (100,), (10, 30, 100, 260, 500)):
        yield _case("svd, one-sided Jacobi", f"{n}", n, contests.one_sided_jacobi, n)
    for n in _sized(tier, (16, 256), (16, 256), (16, 64, 256, 1024, 2048)):
        for ratio in _sized(tier, [0.9], [0.9], [0.9, 0.1]):
            yield _case("power_iteration", f"{n}, λ₂/λ₁ = {ratio}", n, contests.power, n, ratio)


def _large_cases(tier: str) -> Iterator[Case]:
    problems = [("sparse", n) for n in (1000, 10_000, 100_000)] + [("dense", 1000), ("dense", 3000)]
    counts = {"lanczos": (10, 1, 50), "truncated_svd": (10, 1, 50), "spectral_norm": (1,)}
    for name in counts:
        for form, n in _sized(tier, problems[:1], problems[1:2], problems):
            for k in counts[name] if tier == "full" else counts[name][:1]:
                yield _case(name, f"{form} {n:,}, k = {k}", n, contests.few, name, form, n, k)
    for count in _sized(tier, [20_000], [300_000], [100_000, 1_000_000, 10_000_000]):
        yield _case("pagerank", f"{count:,} links", count, contests.pagerank, count)


def _course_cases(tier: str) -> Iterator[Case]:
    sizes = _sized(tier, (9, 75), (9, 75, 190), (4, 9, 17, 33, 60, 110, 190, 333, 500))
    for name in ("eig", "eigvals"):
        yield from (_case(name, f"{n}", n, contests.dense, name, n) for n in sizes)
        for n in _sized(tier, (), (), (750, 1000)):
            yield _case(f"{name}, large", f"{n}", n, contests.dense, name, n)
        for n in _sized(tier, (), (), (6, 51, 190, 401)):
            yield _case(f"{name}, complex", f"{n}", n, contests.dense, name, n, "complex")
    for n, count in _sized(tier, (), (), [(3, 30_000), (12, 3000)]):
        yield _case(
            "eig, stacks", f"{count:,} of {n} × {n}", n, contests.dense, "eig", n, "random", count
        )
    for name in ("schur", "hessenberg"):
        yield from (_case(name, f"{n}", n, course.similarity, name, n) for n in sizes[1::2])
    for n in _sized(tier, (41,), (41, 333), (5, 13, 41, 110, 333, 900)):
        yield _case("eigh, with b", f"{n}", n, course.generalized, n)
    shapes = [
        (40, 13),
        (300, 100),
        (9, 9),
        (110, 110),
        (100, 300),
        (500, 500),
        (2100, 700),
        (20_000, 20),
    ]
    for name in ("pinv", "lstsq"):
        for m, n in _sized(tier, shapes[:1], shapes[:2], shapes):
            yield _case(name, f"{m:,} × {n:,}", m, course.least_squares, name, m, n)
    for m, n in _sized(tier, (), (), shapes[:2] + shapes[5:6]):
        label = f"{m:,} × {n:,}, rank {n // 2}"
        yield _case("lstsq, rank deficient", label, m, course.least_squares, "lstsq", m, n, n // 2)
    problems = [
        ("convection", 2500),
        ("convection", 10_000),
        ("Markov", 2000),
        ("Markov", 8000),
        ("random", 1000),
        ("random", 5000),
    ]
    for form, n in _sized(tier, problems[:1], problems[:1], problems):
        for k in _sized(tier, [1], [6], [1, 6]):
            yield _case("arnoldi", f"{form} {n:,}, k = {k}", n, course.arnoldi, form, n, k)
    for side in _sized(tier, [20], [100], [20, 45, 100, 300]):
        requests = [(1, 0.0), (6, 0.0), (6, 2.0), (20, 1.234)]
        for name, form, full_requests in (
            ("lanczos, with sigma", "membrane", requests),
            ("lanczos, with sigma and b", "mass", requests[1:2]),
            ("arnoldi, with sigma", "convection", requests[:3]),
        ):
            for k, sigma in _sized(tier, requests[1:2], requests[1:2], full_requests):
                label = f"{side**2:,}, k = {k}, σ = {sigma:g}"
                yield _case(name, label, side**2, course.shift_invert, form, side, k, sigma)
    for name, each in (("qr_iteration", (6, 20, 60)), ("subspace_iteration", (20, 200, 1500))):
        for n in _sized(tier, each[:1], each[1:2], each):
            yield _case(name, f"{n}", n, course.stepping_stone, name, n)
    sizes = [
        (300, 200, 10),
        (3000, 1000, 10),
        (20_000, 500, 10),
        (30_000, 380, 60),
        (500, 6000, 30),
    ]
    for m, n, k in _sized(tier, sizes[:1], sizes[:1], sizes):
        for dtype in "float64", "float32":
            label = f"{m:,} × {n:,}, {dtype}, k = {k}"
            yield _case("randomized_svd", label, m, course.randomized, m, n, k, dtype)


def _pca_cases(tier: str) -> Iterator[Case]:
    shapes = [(180, 13), (1797, 64), (400, 4096), (5000, 1000), (1_000_000, 16)]
    for name, contest in (("PCA.fit", contests.fit), ("PCA.transform", contests.transform)):
        for k in _sized(tier, [None], [None], [None, 3]):
            group = f"{name}, k = {k}" if k else name
            for m, n in _sized(tier, shapes[1:2], shapes[:3], shapes):
                yield _case(group, f"{m:,} × {n:,}", m * n, contest, m, n, k)
    if tier == "full":
        sparse_fit = partial(contests.fit, sparse=True)
        for m, n, k in ((10_000, 5000, 5), (10_000, 5000, 50), (100_000, 20_000, 10)):
            yield _case("PCA.fit, sparse", f"{m:,} × {n:,}, k = {k}", m, sparse_fit, m, n, k)
        m, n, k = 200_000, 1024, 256
        for group, batched in (("PCA.fit, embeddings", False), ("PCA.partial_fit", True)):
            label = f"{m:,} × {n:,} float32, k = {k}"
            yield _case(group, label, m, contests.embeddings, m, n, k, batched)


def _real_cases(tier: str, public_matrices: Mapping[str, Array]) -> Iterator[Case]:
    """The four dense functions, stacks and PCA on input like that of applications."""
    sizes = _sized(tier, (13,), (13, 110), (10, 27, 70, 190, 520))
    symmetric: dict[str, Callable[[], Array]] = {}
    tables: dict[str, Callable[[], Array]] = {}
    for family, make_matrix in real_inputs.SYMMETRIC_FAMILIES.items():
        large_size = _sized(tier, (), (), (real_inputs.LARGE_SIZES[family],))
        symmetric |= {f"{family} {n:,}": partial(make_matrix, n) for n in sizes + large_size}
    for m, n in _sized(tier, (), [(900, 40)], [(150, 10), (900, 40), (700, 500), (30_000, 70)]):
        tables[f"mixed units {m:,} × {n:,}"] = partial(real_inputs.make_table, m, n)
    if find_spec("sklearn"):
        for name in real_inputs.BUNDLED_TABLES[: _sized(tier, 1, 2, None)]:
            tables[name] = partial(real_inputs.load_bundled_table, name)
            symmetric[f"{name} covariance"] = partial(real_inputs.load_bundled_covariance, name)
    general = dict(tables)
    for name, matrix in public_matrices.items():
        is_symmetric = np.array_equal(matrix, matrix.T)
        (symmetric if is_symmetric else general)[name] = matrix.copy
        if name.endswith(".csv"):
            tables[name] = matrix.copy

    for name in ("eigh", "eigvalsh", "svd", "svdvals"):
        for label, make_input in (symmetric | general if "svd" in name else symmetric).items():
            yield _case(f"{name}, real input", label, 0, real.make_dense_case, name, make_input)
        for n in _sized(tier, (), (110,), (27, 190, 1100)):
            for family, make_matrix in real_inputs.GAPPED_FAMILIES.items():
                make_input = partial(make_matrix, n)
                label = f"{family} {n:,}"
                yield _case(f"{name}, gapped", label, n, real.make_dense_case, name, make_input)
    count = _sized(tier, 2000, 20_000, 100_000)
    for axis, label in ((1, "zero row"), (2, "zero column")):
        label = f"{count:,} of 3 × 3, {label}"
        yield _case("svd, singular stacks", label, 3, real.make_singular_stack_case, count, axis)
    for n, count in _sized(tier, [(3, 1000)], [(3, 20_000)], [(3, 20_000), (6, 9000), (14, 1500)]):
        label = f"{count:,} of {n} × {n}"
        yield _case("eigh, stacks with b", label, n, real.make_pencil_stack_case, count, n)
    for m, n in _sized(tier, (), (), [(90, 1500), (6000, 330)]):
        tables[f"mixed units {m:,} × {n:,}"] = partial(real_inputs.make_table, m, n)
    for label, make_table in tables.items() if find_spec("sklearn") else ():
        yield _case("PCA.fit, real input", label, 0, real.make_pca_case, make_table)


def cases(tier: str, public_matrices: Mapping[str, Array] | None = None) -> list[Case]:
    """The cases of a tier, and those of any `public_matrices`. PCA's need scikit-learn."""
    pca = _pca_cases(tier) if find_spec("sklearn") else ()
    return [
        *_real_cases(tier, public_matrices or {}),
        *_named_cases(tier),
        *_dense_cases(tier),
        *_large_cases(tier),
        *_course_cases(tier),
        *pca,
    ]


def own_cases(solver: Callable[[Array], Any], kind: str, name: str, tier: str) -> list[Case]:
    """Cases for a user's solver, beside NumPy's and ours."""
    sizes = _sized(tier, (4, 16), (4, 8, 16, 32, 64, 128, 256), dense_sizes(tier))
    return [_case(name, f"{n}", n, contests.own, solver, kind, n) for n in sizes]
