"""Checks on real audio and ratings, which the project does not ship: `make check-data DATA=FOLDER`."""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--data", type=Path, required=True, help="the folder with tts/, arctic/, ratings/ and formats/"
    )
    parser.addoption("--trials", type=int, default=12, help="scored trials of each test taken in Chromium")
    parser.addoption("--copies", type=int, default=2, help="recordings whose changed copies the models score")
    parser.addoption("--screenshots", type=Path, help="a folder for pictures of each screen")


@pytest.fixture(scope="session")
def data(request):
    return request.config.getoption("--data").resolve()
