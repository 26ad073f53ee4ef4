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
_GRACE_SECONDS = 5.0
"""For a worker to start and import, and to notice its deadline, before it is killed."""

Progress = Callable[[int, int], None]
"""Called with the number of steps done and their total."""
Answer = tuple[Verdict, ...]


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
        finished: queue.SimpleQueue[tuple[Task, Answer] | BaseException] = queue.SimpleQueue()
        left, started, threads = len(waiting), time.monotonic(), 0
        try:
            while left:
                wanted = min(self.workers, 1 + int((time.monotonic() - started) / _SECONDS_BEFORE_ANOTHER_WORKER) ** 2)
                if threads < wanted and waiting:
                    threading.Thread(target=self._work, args=(waiting, budget, finished), daemon=True).start()
                    threads += 1
                left -= self._collect(finished)
                if progress:
                    progress(len(tasks) - left, len(tasks))
        finally:
            waiting.clear()

    def _collect(self, finished: queue.SimpleQueue[tuple[Task, Answer] | BaseException]) -> int:
        try:
            outcome = finished.get(timeout=0.05)
        except queue.Empty:
            return 0
        if isinstance(outcome, BaseException):
            raise outcome
        self.answers[outcome[0]] = outcome[1]
        return 1

    def _work(
        self, waiting: deque[Task], budget: Deadline, finished: queue.SimpleQueue[tuple[Task, Answer] | BaseException]
    ) -> None:
        while True:
            try:
                task = waiting.popleft()
            except IndexError:
                return
            try:
                # As the document's time runs out, each step gets less, so that many hard steps do not add up.
                finished.put((task, self._solve(task, min(self.timeout, max(self.timeout / 5, budget.remaining / 2)))))
            except BaseException as error:
                finished.put(error)
                return

    def _solve(self, task: Task, seconds: float) -> Answer:
        started = time.monotonic()
        try:
            answer: Answer = self._pool.run(
                self.function, task, seconds, deadline=Deadline.after(seconds + _GRACE_SECONDS)
            )
        except OutOfTime:
            return (
                Verdict(Status.UNDECIDED, reason=f"the time limit of {seconds:.3g} s was reached", cause=Cause.TIME),
            )
        except Error as error:
            return (Verdict(Status.UNDECIDED, reason=str(error)),)
        if self.cache and is_final(answer, (time.monotonic() - started) / seconds, seconds == self.timeout):
            self.cache.put(self._key(task), answer)
        return answer

    def _key(self, task: Task) -> str:
        return repr((task, float(self.timeout)))


def is_final(answer: Answer, share_used: float, had_full_time: bool) -> bool:
    """Whether more time, or a quieter machine, could not have changed the outcome."""
    if any(verdict.cause is Cause.TIME for verdict in answer):
        return False
    if share_used < 0.25:
        return True
    return all(
        verdict.status is not Status.UNDECIDED and (had_full_time or verdict.status is Status.PROVED)
        for verdict in answer
    )
