import os
from pathlib import Path

import pytest

from linalg_scratch.bench import cases, contests, report
from linalg_scratch.cli.bench import read_benchmark_data
from linalg_scratch.cli.reading.graphs import read_graph
from linalg_scratch.cli.reading.options import GraphOptions, ReadOptions

MEASURED = []


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        tier, directory = metafunc.config.getoption("tier"), os.environ.get("LINALG_SCRATCH_DATA")
        chosen = cases.cases(tier, directory and read_benchmark_data(Path(directory), tier))
        if directory:
            votes = Path(directory) / "graphs/wiki-Vote.txt"
            chosen.append(
                cases.Case(
                    "pagerank",
                    "wiki-Vote",
                    103_689,
                    lambda: contests.link_contest(
                        read_graph(votes, ReadOptions(), GraphOptions()).links
                    ),
                )
            )
        metafunc.parametrize("case", chosen, ids=[f"{case.group} {case.label}" for case in chosen])


@pytest.fixture
def measured():
    return MEASURED


def pytest_terminal_summary(terminalreporter):
    if MEASURED:
        terminalreporter.section("speed: the peer's time over ours")
        terminalreporter.write_line(report.tables(MEASURED) + "\n")
