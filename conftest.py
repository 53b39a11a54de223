import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--tier",
        default="quick",
        choices=("quick", "default", "full"),
        help="which benchmark cases to run",
    )
