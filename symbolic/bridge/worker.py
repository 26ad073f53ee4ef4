"""Processes that can be killed, for every call into SymPy that may hang and for a document's steps.

Each is a plain subprocess, not one of `multiprocessing`: those run the caller's script again unless it has a `__main__`
guard, cannot be started by a pool's worker, and go on computing when their parent is killed.
"""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

from eqcheck.symbolic.bridge.messages import USED_UP, Reply, relay, send
from eqcheck.symbolic.deadline import CLOCK_STRUCK, Backstop, interrupt
from eqcheck.symbolic.errors import OutOfTime, Unsupported

_START = f"import sys; sys.path[:] = sys.argv[4:]; from {__package__}.server import serve; serve(*sys.argv[1:4])"
# A wait for a lock cannot be interrupted on Windows, so Ctrl-C is noticed between waits.
_LONGEST_WAIT_SECONDS = 0.25
_STOPPED_BY_TIMER = -signal.SIGPROF if hasattr(signal, "SIGPROF") else None
_ENVIRONMENT = {
    # SymPy iterates over sets, so its answers depend on how strings hash.
    "PYTHONHASHSEED": "0",
    # The workers are the parallelism. More threads would only spin, and round differently on each number of cores.
    "OPENBLAS_NUM_THREADS": "1",
}

_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


class Fault(Unsupported):
    """A task raised an exception that is not one of eqcheck's."""


class Pool:
    """Workers that start when they are needed and are then reused, one for each thread that is waiting for a task.

    `name` stands for them in messages. Each imports the modules in `preload` first. If the pool is `isolated`, every
    task finds the process as those imports left it.
    """

    def __init__(self, name: str, preload: tuple[str, ...] = (), isolated: bool = False) -> None:
        self._name = name
        self._preload = preload
        self._isolated = isolated
        self._closed = False
        self._idle: list[_Worker] = []
        self._started: weakref.WeakSet[_Worker] = weakref.WeakSet()
        self._lock = threading.RLock()
        _pools.add(self)

    def run(self, task: str | Callable[..., Any], *args: Any, seconds: float) -> Any:
        """Return `task(*args)` from a worker, which is stopped after `seconds` of processor time.

        The task is a module's function, or its name as `"module:function"`, which spares the caller the import.
        Raises `OutOfTime` if it is stopped and `Unsupported` if it crashes, and records either as an interruption.
        """
        request = pickle.dumps((task, args, seconds))
        worker = self._take()
        try:
            reply = worker.ask(request, Backstop.after(seconds))
        finally:
            if worker.busy or (self._isolated and not hasattr(os, "fork")):
                worker.stop()
            else:
                self._idle.append(worker)
        return self._value(reply)

    def warm_up(self) -> None:
        """Start a worker without waiting for it, so that its imports run beside the caller's work."""
        with suppress(Unsupported):
            self._idle.append(self._take())

    def close(self) -> None:
        """Kill every worker. Calls that are waiting, and all later ones, raise `Unsupported`."""
        with self._lock:
            self._closed = True
            for worker in list(self._started):
                worker.stop()

    def _value(self, reply: Reply) -> Any:
        """The reply's value. Anything else that it holds is raised, and its interruptions are recorded."""
        for reason in reply.interruptions:
            interrupt(reason)
        if reply.error is not None:
            raise reply.error
        if reply.fault:
            raise Fault(f"{self._name} gave up ({reply.fault})")
        if reply.exit_status is None:
            return reply.value
        if reply.exit_status == _STOPPED_BY_TIMER:
            interrupt(CLOCK_STRUCK)
        elif reply.exit_status != USED_UP:
            raise _failure(f"{self._name}'s process has ended")
        raise OutOfTime("the time limit was reached")

    def _take(self) -> _Worker:
        """An idle worker that is still alive, or else a new one."""
        with self._lock:
            if self._closed:
                raise _failure(f"{self._name} has been stopped")
            while self._idle:
                if (worker := self._idle.pop()).process.poll() is None:
                    return worker
                worker.stop()
            try:
                worker = _Worker(self._preload, self._isolated)
            except OSError as error:
                raise _failure(f"{self._name}'s process cannot be started: {error}") from error
            self._started.add(worker)
            return worker

    def _disown(self) -> None:
        """A forked child must neither talk to its parent's workers nor hold their pipes open."""
        for worker in list(self._started):
            worker.hang_up()
        self._idle, self._started, self._lock = [], weakref.WeakSet(), threading.RLock()


def _failure(reason: str) -> Unsupported:
    interrupt(reason)
    return Unsupported(reason)


def _for_each_pool(action: Callable[[Pool], None]) -> None:
    for pool in list(_pools):
        action(pool)


atexit.register(_for_each_pool, Pool.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _for_each_pool(Pool._disown))


class _Worker:
    """One subprocess. Besides its requests and replies it has a silent pipe, whose closing ends it on Linux."""

    def __init__(self, preload: tuple[str, ...], isolated: bool) -> None:
        watched, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb", buffering=0)
        arguments = " ".join(preload), "isolated" if isolated else "", str(watched)
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _START, *arguments, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                pass_fds=[watched] if sys.platform == "linux" else [],
                env={**os.environ, **_ENVIRONMENT},
                # Ctrl-C is for the caller, which then stops a busy worker itself.
                start_new_session=True,
            )
        except OSError:
            self._lifeline.close()
            raise
        finally:
            os.close(watched)
        self.requests = cast("IO[bytes]", self.process.stdin)
        self.replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.busy = False
        threading.Thread(target=relay, args=(self.process.stdout, self.replies.put), daemon=True).start()

    def ask(self, request: bytes, backstop: Backstop) -> Reply:
        """Sends a request and waits for the reply. The worker stays `busy` if it cannot take another."""
        self.busy = True
        # If the pipe is broken, or another thread has closed it, the replies end too.
        with suppress(OSError, ValueError):
            send(self.requests, request)
        while True:
            try:
                reply = self.replies.get(timeout=min(backstop.remaining, _LONGEST_WAIT_SECONDS))
            except queue.Empty:
                if not backstop.remaining:
                    return Reply(error=OutOfTime("the time limit was reached"), interruptions=(CLOCK_STRUCK,))
                continue
            if reply is None:
                return Reply(exit_status=self.process.wait())
            self.busy = False
            return cast("Reply", pickle.loads(reply))

    def stop(self) -> None:
        """Kills the process with its group, and closes the pipes."""
        if sys.platform != "win32" and self.process.returncode is None:
            # Its group holds the copy that has an isolated task.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self) -> None:
        self.requests.close()
        self._lifeline.close()
