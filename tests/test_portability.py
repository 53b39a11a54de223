"""What Windows does differently: code pages, devices, and files that cannot be replaced."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from linalg_scratch.files import atomic_write
from linalg_scratch.inputs import require_memory

from .test_files import WRITERS

WINDOWS = pytest.mark.skipif(os.name != "nt", reason="other systems allow the replacement")


@pytest.fixture
def vectors(cli, rng):
    np.save("v.npy", rng.normal(size=(100, 4)))


def through_a_cp1252_pipe(*words):
    command = [sys.executable, "-m", "linalg_scratch", *words]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, env=environment, capture_output=True, timeout=600)


def test_a_code_page_spoils_no_data(cli):
    Path("λ.csv").write_text("name,λ,größe\n東京,1,2\nb,2,1\nc,4,7\n", "utf-8")
    result = through_a_cp1252_pipe("pca", "λ.csv", "--json", "--scores", "σ.csv")
    assert json.loads(result.stdout)["columns"] == ["λ", "größe"]
    scores = Path("σ.csv").read_bytes().decode("utf-8").split("\r\n")
    assert [line.split(",")[0] for line in scores] == ["name", "東京", "b", "c", ""]


def test_a_code_page_stops_no_report_or_message():
    report = through_a_cp1252_pipe("explain", "power", "3 1; 1 3")
    assert report.returncode == 0 and b"\\u03bb" in report.stdout
    mistake = through_a_cp1252_pipe("eig", "1 λ")
    assert mistake.returncode == 2 and b"'\\u03bb'" in mistake.stderr


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_replaced_and_nothing_is_left_open(name, cli, vectors):
    Path(name).write_bytes(b"old")
    assert cli(*WRITERS[name], name).exit_code == 0
    assert Path(name).stat().st_size > 100
    os.unlink(name)
    os.unlink("v.npy")
    assert not os.listdir()


@pytest.mark.parametrize("name", ["s.npy", "m.npz", "c.npy"])
def test_the_null_device_takes_any_output(name, cli, vectors):
    result = cli(*WRITERS[name], os.devnull, "--save-model", os.devnull)
    assert result.exit_code == 0, result.stderr
    assert os.listdir() == ["v.npy"]


def test_no_draft_of_a_read_only_file_is_left(tmp_path):
    path = tmp_path / "kept"
    path.write_bytes(b"old")
    path.chmod(stat.S_IREAD)
    with pytest.raises(KeyError), atomic_write(path):
        raise KeyError
    assert os.listdir(tmp_path) == ["kept"] and path.read_bytes() == b"old"


@WINDOWS
def test_a_file_that_another_program_has_open_is_named_and_kept(cli, vectors):
    Path("s.csv").write_bytes(b"old")
    with open("s.csv", "rb"):
        result = cli("pca", "v.npy", "--scores", "s.csv")
    assert result.exit_code == 2 and result.stderr.startswith("error: s.csv: ")
    assert sorted(os.listdir()) == ["s.csv", "v.npy"] and Path("s.csv").read_bytes() == b"old"


def test_the_computers_memory_is_known():
    with pytest.raises(MemoryError, match=r"this computer has [1-9][\d,]{0,5} GB"):
        require_memory(1e18, (10**9, 10**9))
