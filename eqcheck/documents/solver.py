"""Solves a document's tasks in worker processes, so that none can hang or crash the run, and remembers the answers."""

from __future__ import annotations

import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from eqcheck.documents.cache import Cache
from eqcheck.documents.context import Task, solve
from eqcheck.symbolic.bridge.worker import Fault, Pool
from eqcheck.symbolic.deadline import interrupt, processor_allowance, recording_interruptions
from eqcheck.symbolic.errors import Error, OutOfTime
from eqcheck.verdict import Cause, Status, Verdict

MAX_WORKERS = 8
_SECONDS_TO_START = 0.7
"""About what a worker costs before it has loaded all that its steps need."""
_BACKLOG_WORTH_A_WORKER = 3 * _SECONDS_TO_START
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2.0
"""For a step to notice that the clock has struck, before its worker is killed."""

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
            self.start_worker()

    def start_worker(self) -> None:
        self._pool.warm_up()

    def forget_interrupted(self) -> None:
        """The steps that the clock or a crash cut short are tried again when they are next asked for."""
        for task, answer in list(self.answers.items()):
            if any(verdict.interruption for verdict in answer):
                del self.answers[task]

    def solve_all(self, tasks: Sequence[Task], progress: Progress | None = None) -> None:
        """Put an answer for each task into `answers`, from the cache or from a worker.

        Each worker is driven by a thread. One starts at once, and more only while the backlog would repay their start.
        """
        tasks = list(dict.fromkeys(tasks))
        for task in tasks:
            if task not in self.answers and self.cache and (answer := self.cache.get(self._key(task))) is not None:
                self.answers[task] = answer
        waiting = deque(task for task in tasks if task not in self.answers)
        finished: Finished = queue.SimpleQueue()
        total = left = len(waiting)
        started, threads = time.monotonic(), 0
        try:
            while left:
                is_wanted = not threads or _is_behind(time.monotonic() - started, total - len(waiting), len(waiting))
                if is_wanted and waiting and threads < self.workers:
                    threading.Thread(target=self._work, args=(waiting, finished), daemon=True).start()
                    threads += 1
                if _wait_for_one(finished):
                    left -= 1
                if progress:
                    progress(len(tasks) - left, len(tasks))
        finally:
            waiting.clear()

    def _work(self, waiting: deque[Task], finished: Finished) -> None:
        """Solve waiting tasks until none is left. Answers are stored here, so that an interrupted caller loses none."""
        while True:
            try:
                task = waiting.popleft()
            except IndexError:
                return
            try:
                self.answers[task] = self._solve(task)
            except BaseException as error:
                finished.put(error)
                return
            finished.put(None)

    def _solve(self, task: Task) -> Answer:
        """One task's answer from a worker, or undecided if that dies. An answer that was cut short is not cached."""
        seconds = processor_allowance(self.timeout) + _GRACE_SECONDS
        with recording_interruptions() as interruptions:
            try:
                answer: Answer = self._pool.run(self.function, task, self.timeout, seconds=seconds)
            except Error as error:
                if isinstance(error, Fault):
                    interrupt("the checker crashed")
                cause = Cause.TIME if isinstance(error, OutOfTime) else None
                answer = (Verdict(Status.UNDECIDED, reason=str(error), cause=cause),)
        if interruptions:
            return tuple(replace(verdict, interruption="; ".join(interruptions)) for verdict in answer)
        if self.cache:
            self.cache.put(self._key(task), answer)
        return answer

    def _key(self, task: Task) -> str:
        return repr((task, float(self.timeout)))


def _is_behind(seconds: float, taken: int, waiting: int) -> bool:
    """Whether, at the pace so far, the waiting steps would take long enough to repay the start of another worker."""
    return (seconds - _SECONDS_TO_START) / max(taken, 1) * waiting > _BACKLOG_WORTH_A_WORKER


def _wait_for_one(finished: Finished) -> bool:
    """Whether a task has ended within a short wait. What it raised is raised again."""
    try:
        error = finished.get(timeout=_POLL_SECONDS)
    except queue.Empty:
        return False
    if error is not None:
        raise error
    return True
