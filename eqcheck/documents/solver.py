"""Solves a document's tasks in worker processes, so that none can hang or crash the run, and remembers the answers."""

from __future__ import annotations

import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from eqcheck.documents.cache import Cache
from eqcheck.documents.context import Task, solve
from eqcheck.symbolic.bridge.worker import Pool
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Error, OutOfTime
from eqcheck.verdict import Cause, Status, Verdict

MAX_WORKERS = 8
_SECONDS_BEFORE_ANOTHER_WORKER = 0.4
"""About what it costs to start one."""
_SECONDS_PER_TASK = 0.1
_POLL_SECONDS = 0.05
_FAR_FROM_THE_LIMIT = 0.25
"""The share of its time within which no stage of a step has been cut short."""
_GRACE_SECONDS = 5.0
"""For a worker to start and import, and to notice its deadline, before it is killed."""

Progress = Callable[[int, int], None]
"""Called with the number of steps done and their total."""
Answer = tuple[Verdict, ...]
Finished = queue.SimpleQueue[BaseException | None]
"""An entry for each task that has ended: what it raised, if anything."""


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


class Solver:
    """`answers` outlive a call of `solve_all`, and an interruption of it. Leaving the `with` block ends the workers."""

    def __init__(
        self,
        timeout: float,
        cache: Cache | None,
        workers: int | None = None,
        function: Callable[[Task, float], Answer] = solve,
        preload: tuple[str, ...] = ("eqcheck.documents.context.solving",),
    ) -> None:
        self.timeout, self.cache, self.function = timeout, cache, function
        self.workers = workers or usable_cores()
        self.answers: dict[Task, Answer] = {}
        self._pool = Pool("the checker", preload)

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def warm_up(self) -> None:
        """With a core to spare, the first worker does its imports while the caller reads and plans."""
        if self.workers > 1:
            with suppress(OutOfTime):
                self._pool.run(int, deadline=Deadline.after(0.005))

    def solve_all(self, tasks: Sequence[Task], progress: Progress | None = None) -> None:
        tasks = list(dict.fromkeys(tasks))
        for task in tasks:
            if task not in self.answers and self.cache and (answer := self.cache.get(self._key(task))):
                self.answers[task] = answer
        waiting = deque(task for task in tasks if task not in self.answers)
        budget = Deadline.after(2 * self.timeout + _SECONDS_PER_TASK * len(waiting))
        finished: Finished = queue.SimpleQueue()
        left, started, threads = len(waiting), time.monotonic(), 0
        try:
            while left:
                wanted = min(self.workers, 1 + int((time.monotonic() - started) / _SECONDS_BEFORE_ANOTHER_WORKER) ** 2)
                if threads < wanted and waiting:
                    threading.Thread(target=self._work, args=(waiting, budget, finished), daemon=True).start()
                    threads += 1
                left -= _wait_for_one(finished)
                if progress:
                    progress(len(tasks) - left, len(tasks))
        finally:
            waiting.clear()

    def _work(self, waiting: deque[Task], budget: Deadline, finished: Finished) -> None:
        """The answer is stored here, so that an interruption of the waiting thread cannot lose it."""
        while True:
            try:
                task = waiting.popleft()
            except IndexError:
                return
            # As the document's time runs out, each step gets less, so that many hard steps do not add up.
            seconds = min(self.timeout, max(self.timeout / 5, budget.remaining / 2))
            try:
                self.answers[task] = self._solve(task, seconds)
            except BaseException as error:
                finished.put(error)
                return
            finished.put(None)

    def _solve(self, task: Task, seconds: float) -> Answer:
        started = time.monotonic()
        try:
            answer: Answer = self._pool.run(
                self.function, task, seconds, deadline=Deadline.after(seconds + _GRACE_SECONDS)
            )
        except OutOfTime:
            reason = f"the time limit of {seconds:.3g} s was reached"
            return (Verdict(Status.UNDECIDED, reason=reason, cause=Cause.TIME),)
        except Error as error:
            return (Verdict(Status.UNDECIDED, reason=str(error)),)
        if self.cache and is_final(answer, (time.monotonic() - started) / seconds, seconds == self.timeout):
            self.cache.put(self._key(task), answer)
        return answer

    def _key(self, task: Task) -> str:
        return repr((task, float(self.timeout)))


def _wait_for_one(finished: Finished) -> bool:
    try:
        error = finished.get(timeout=_POLL_SECONDS)
    except queue.Empty:
        return False
    if error is not None:
        raise error
    return True


def is_final(answer: Answer, share_used: float, had_full_time: bool) -> bool:
    """Whether more time, or a quieter machine, could not have changed the outcome."""
    if any(verdict.cause is Cause.TIME for verdict in answer):
        return False
    if share_used < _FAR_FROM_THE_LIMIT:
        return True
    return all(
        verdict.status is not Status.UNDECIDED and (had_full_time or verdict.status is Status.PROVED)
        for verdict in answer
    )
