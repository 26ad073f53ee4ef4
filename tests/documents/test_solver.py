import os
from pathlib import Path

import pytest
from support.tasks import act

from eqcheck.documents import solver as solver_module
from eqcheck.documents.cache import Cache, fingerprint
from eqcheck.documents.solver import Solver, is_final
from eqcheck.verdict import Status, Verdict


@pytest.fixture
def cache(tmp_path):
    (tmp_path / "cache").mkdir()
    return Cache(tmp_path / "cache")


def solved(folder, actions, cache=None, timeout=30, workers=1, progress=None):
    tasks = [(action, str(folder)) for action in actions]
    with Solver(timeout, cache, workers, act, preload=()) as solver:
        solver.solve_all(tasks, progress)
    return [solver.answers[task][0] for task in tasks]


def processes(folder: Path, action: str) -> list[int]:
    return list(map(int, (folder / action).read_text().split())) if (folder / action).exists() else []


def test_a_second_run_solves_only_what_is_new_or_ran_out_of_time(tmp_path, cache):
    solved(tmp_path, ["a", "a", "late"], cache)
    assert [verdict.method for verdict in solved(tmp_path, ["b", "a", "late"], cache)] == ["b", "a", ""]
    assert [len(processes(tmp_path, action)) for action in ("a", "b", "late")] == [1, 1, 2]


def test_a_worker_that_dies_or_raises_costs_one_step(tmp_path, cache):
    verdicts = solved(tmp_path, ["a", "die", "raise", "b"], cache)
    assert [verdict.status for verdict in verdicts] == ["proved", "undecided", "undecided", "proved"]
    assert "ZeroDivisionError" in verdicts[2].reason
    assert len(list(cache.folder.iterdir())) == 2


def test_a_step_that_ignores_its_limit_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(solver_module, "_GRACE_SECONDS", 0.5)
    assert "time limit" in solved(tmp_path, ["hang"], timeout=0.1)[0].reason


def test_slow_steps_run_side_by_side(tmp_path):
    assert all(solved(tmp_path, ["meet-1", "meet-2"], workers=2))


@pytest.mark.skipif(os.name != "posix", reason="asks for a process by signal")
def test_an_interruption_ends_the_workers_and_keeps_what_was_finished(tmp_path, cache):
    def interrupt(done, total):
        if processes(tmp_path, "hang"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solved(tmp_path, ["a", "hang", "b"], cache, progress=interrupt)
    with pytest.raises(ProcessLookupError):
        os.kill(processes(tmp_path, "hang")[0], 0)
    assert all(solved(tmp_path, ["a"], cache))
    assert (len(processes(tmp_path, "a")), processes(tmp_path, "b")) == (1, [])


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"one", b"two")]
)
def test_a_damaged_entry_is_a_miss(cache, damage):
    cache.put("key", (Verdict(Status.PROVED, method="one"),))
    assert cache.get("key")[0].method == "one"
    (entry,) = cache.folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get("key") is None


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EQCHECK_CACHE_DIR", str(tmp_path / "file"))
    Cache.of_user().put("key", (Verdict(Status.PROVED),))
    assert Cache.of_user().get("key") is None


def test_any_change_of_the_source_changes_the_fingerprint(tmp_path):
    (tmp_path / "inner").mkdir()
    (module := tmp_path / "inner" / "module.py").write_text("x = 1")
    before = fingerprint(tmp_path)
    assert fingerprint(tmp_path) == before
    module.write_text("x = 2")
    assert fingerprint(tmp_path) != before


def test_a_verdict_that_more_time_could_change_is_not_final():
    undecided, tested = (Verdict(Status.UNDECIDED),), (Verdict(Status.TESTED),)
    assert is_final(undecided, 0.01, had_full_time=True)
    assert not is_final(undecided, 0.9, had_full_time=True)
    assert not is_final(tested, 0.9, had_full_time=False)
