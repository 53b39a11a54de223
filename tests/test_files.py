import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import linalg_scratch as ls

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs /dev, named pipes or a size limit")
WRITERS = {
    "s.npy": ["pca", "v.npy", "--scores"],
    "s.csv": ["pca", "v.npy", "--scores"],
    "m.npz": ["pca", "v.npy", "--save-model"],
    "p.jpg": ["pca", "v.npy", "--plot"],
    "p.pdf": ["pca", "v.npy", "--plot"],
    "f.npz": ["svd", "v.npy", "--output"],
    "c.npy": ["compress", "v.npy", "-k", "2", "-o"],
    "e.html": ["explain", "jacobi", "2 1; 1 3", "--html"],
}


@pytest.fixture
def vectors(cli, rng):
    np.save("v.npy", table := rng.normal(size=(100, 4)))
    return table


def command(*words, **options):
    words = [sys.executable, "-m", "linalg_scratch", *words]
    return subprocess.run(words, stderr=subprocess.PIPE, text=True, timeout=600, **options)


@POSIX
@pytest.mark.parametrize("name", WRITERS)
def test_a_write_that_falls_short_is_an_error_and_keeps_the_old_file(name, cli, vectors):
    import resource

    assert cli(*WRITERS[name], name).exit_code == 0
    size, limits = Path(name).stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    Path(name).write_text("old")
    for short in (20, 500):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size - short, limits[1]))
        try:
            result = cli(*WRITERS[name], name)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (result.exit_code, result.stderr) == (2, f"error: {name}: File too large\n")
        assert Path(name).read_text() == "old" and len(os.listdir()) == 2


@POSIX
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_report_that_cannot_be_written_is_an_error(vectors):
    with open("/dev/full", "w") as full:
        result = command("pca", "v.npy", "--json", stdout=full)
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and "space" in result.stderr


@POSIX
def test_standard_output_is_appended_to(vectors):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        result = command("pca", "v.npy", "--scores", "/dev/stdout", stdout=log)
    assert Path("log").read_text().startswith("earlier\nPC1,") and "Importance" in result.stderr
    scores = np.loadtxt("log", delimiter=",", skiprows=2)
    np.testing.assert_allclose(scores, ls.PCA().fit_transform(vectors))


@POSIX
@pytest.mark.parametrize("name", ["s.npy", "m.npz", "c.npy"])
def test_descriptors_pipes_and_devices_are_written_through(name, cli, vectors):
    def content(data):
        loaded = np.load(io.BytesIO(data))
        return loaded["components"] if name == "m.npz" else loaded

    cli(*WRITERS[name], name)
    expected = content(Path(name).read_bytes())
    for folder in filter(os.path.isdir, ("/dev/fd", "/proc/self/fd")):
        Path("log").write_text("old")
        with open("log", "ab") as log:
            os.unlink(name)
            os.symlink(f"{folder}/{log.fileno()}", name)
            assert cli(*WRITERS[name], name).exit_code == 0
        assert Path("log").read_bytes()[:3] == b"old"
        np.testing.assert_array_equal(content(Path("log").read_bytes()[3:]), expected)
    os.unlink(name)
    os.mkfifo(name)
    with ThreadPoolExecutor(1) as reader:
        received = reader.submit(Path(name).read_bytes)
        assert cli(*WRITERS[name], name).exit_code == 0
        np.testing.assert_array_equal(content(received.result()), expected)
    assert Path(name).is_fifo()
