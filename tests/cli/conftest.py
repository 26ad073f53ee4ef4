from typing import NamedTuple

import pytest

from eqcheck.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def eqcheck(capfd, tmp_path, monkeypatch):
    """Runs the command in a fresh folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words: str) -> Outcome:
        try:
            status = main(words)
        except SystemExit as leaving:
            status = leaving.code
        return Outcome(status, *capfd.readouterr())

    return run
