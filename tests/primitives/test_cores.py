import pytest

from linalg_scratch.primitives.runtime import cores

from ..support import run_python

NO_LIMIT = cores.MOST_THREADS


def version_1(group, quota):
    folder = f"cpu/{group}"
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, NO_LIMIT),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "110000 100000"}, 1),
        ("0::/", {"cpu.max": "125000 50000"}, 3),
        ("0::/", {"cpu.max": ""}, NO_LIMIT),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "200000 100000"}, 2),
        ("0::/a", {"b/cpu.max": "100000 100000"}, NO_LIMIT),
        ("2:cpu,cpuacct:/a/b\n0::/", version_1("a", "400000") | version_1("a/b", "-1"), 4),
        ("2:cpu,cpuacct:/docker/unseen", version_1("", "200000"), 2),
        ("2:cpuset:/a\n1:cpu:/", version_1("a", "100000") | version_1("", "-1"), NO_LIMIT),
    ],
)
def test_a_containers_quota(memberships, files, expected, tmp_path):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n", "utf-8")
    assert cores.container_limit(tmp_path) == expected


def test_a_system_without_control_groups(tmp_path):
    assert cores.container_limit(tmp_path) == NO_LIMIT


def test_the_quota_limits_the_process(monkeypatch):
    monkeypatch.setattr(cores, "container_limit", lambda: 1)
    assert cores.process_limit.__wrapped__() == 1


def test_threadpoolctl_is_followed_on_a_mac_where_it_knows_no_blas():
    output = run_python("""
        import os, sys, numpy, threadpoolctl
        threadpoolctl._ALL_CONTROLLERS.clear()
        os.cpu_count = lambda: 8
        platform, sys.platform = sys.platform, "darwin"
        import linalg_scratch
        sys.platform = platform

        with threadpoolctl.threadpool_limits(1):
            from linalg_scratch.primitives.runtime import cores
            cores.process_limit = lambda: 8
            print(cores.thread_limit())
        with threadpoolctl.threadpool_limits(3, "blas"):
            print(cores.thread_limit())
        print(cores.thread_limit())
    """)
    assert output.split() == ["1", "3", "8"]
