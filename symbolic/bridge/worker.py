"""Processes that can be killed, for every call into SymPy that may hang and for a document's steps.

Each is a plain subprocess, not one of `multiprocessing`: those run the caller's script again unless it has a `__main__`
guard, cannot be started by a pool's worker, and go on computing when their parent is killed.
"""

from __future__ import annotations

import atexit
import faulthandler
import importlib
import math
import os
import pickle
import pkgutil
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any, cast

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Error, Unsupported

_START = f"import sys; sys.path[:] = sys.argv[4:]; from {__name__} import serve; serve(*sys.argv[1:4])"
_HEADER_BYTES = 8
_GRACE_SECONDS = 1.0
# A wait for a lock cannot be interrupted on Windows, so Ctrl-C is noticed between waits.
_LONGEST_WAIT_SECONDS = 0.25

_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


class Pool:
    """Workers that start when they are needed and are then reused, one for each thread that is waiting for a task.

    `name` stands for them in messages. Each imports the modules in `preload` first, which no deadline interrupts.
    """

    def __init__(self, name: str, preload: tuple[str, ...] = ()) -> None:
        self._name = name
        self._preload = preload
        self._closed = False
        self._idle: list[_Worker] = []
        self._started: weakref.WeakSet[_Worker] = weakref.WeakSet()
        self._lock = threading.RLock()
        _pools.add(self)

    def run(self, task: str | Callable[..., Any], *args: Any, deadline: Deadline) -> Any:
        """Return `task(*args)` from a worker. Raises `OutOfTime` at the deadline, and `Unsupported` if it fails.

        The task is a module's function, or its name as `"module:function"`, which spares the caller the import.
        """
        deadline.check()
        request = pickle.dumps((task, args))
        worker = self._take()
        try:
            worker.wait_until_ready(deadline)
            failure, result = worker.ask(request, deadline)
        finally:
            if worker.busy:
                worker.stop()
            else:
                self._idle.append(worker)
        if failure is not None:
            raise failure
        return result

    def close(self) -> None:
        """Kill every worker. Calls that are waiting, and all later ones, raise `Unsupported`."""
        with self._lock:
            self._closed = True
            for worker in list(self._started):
                worker.stop()

    def _take(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise Unsupported(f"{self._name} has been stopped")
            while self._idle:
                if (worker := self._idle.pop()).process.poll() is None:
                    return worker
                worker.stop()
            worker = _Worker(self._name, self._preload)
            self._started.add(worker)
            return worker

    def _disown(self) -> None:
        """A forked child must neither talk to its parent's workers nor hold their pipes open."""
        for worker in list(self._started):
            worker.hang_up()
        self._idle, self._started, self._lock = [], weakref.WeakSet(), threading.RLock()


run = Pool("SymPy", ("sympy",)).run


def _for_each_pool(action: Callable[[Pool], None]) -> None:
    for pool in list(_pools):
        action(pool)


atexit.register(_for_each_pool, Pool.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _for_each_pool(Pool._disown))


class _Worker:
    def __init__(self, name: str, preload: tuple[str, ...]) -> None:
        self.ended = f"{name}'s process has ended"
        watched, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb", buffering=0)
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _START, name, " ".join(preload), str(watched), *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                pass_fds=[watched] if sys.platform == "linux" else [],
                # SymPy iterates over sets, so its answers depend on how strings hash.
                env={**os.environ, "PYTHONHASHSEED": "0"},
                # Ctrl-C is for the caller, which then stops a busy worker itself.
                start_new_session=True,
            )
        except OSError as error:
            self._lifeline.close()
            raise Unsupported(f"{name}'s process cannot be started: {error}") from error
        finally:
            os.close(watched)
        self.requests = cast("IO[bytes]", self.process.stdin)
        self.replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.ready = self.busy = False
        threading.Thread(target=_relay, args=(self.process.stdout, self.replies.put), daemon=True).start()

    def wait_until_ready(self, deadline: Deadline) -> None:
        if not self.ready:
            self._next_reply(deadline)
            self.ready = True

    def ask(self, request: bytes, deadline: Deadline) -> tuple[Error | None, Any]:
        self.busy = True
        try:
            _send(self.requests, pickle.dumps((deadline.remaining, request)))
        except (OSError, ValueError) as error:  # The pipe is broken, or another thread has closed it.
            raise Unsupported(self.ended) from error
        reply = self._next_reply(deadline)
        self.busy = False
        return cast("tuple[Error | None, Any]", pickle.loads(reply))

    def _next_reply(self, deadline: Deadline) -> bytes:
        while True:
            try:
                reply = self.replies.get(timeout=min(deadline.remaining, _LONGEST_WAIT_SECONDS))
            except queue.Empty:
                deadline.check()
                continue
            if reply is None:
                self.busy = True
                deadline.check()
                raise Unsupported(self.ended)
            return reply

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self) -> None:
        self.requests.close()
        self._lifeline.close()


def _send(pipe: IO[bytes], message: bytes) -> None:
    unsent = memoryview(len(message).to_bytes(_HEADER_BYTES) + message)
    while unsent:
        unsent = unsent[pipe.write(unsent) :]


def _read(pipe: IO[bytes], count: int) -> bytes:
    data = bytearray()
    while len(data) < count:
        if not (chunk := pipe.read(count - len(data))):
            raise EOFError
        data += chunk
    return bytes(data)


def _relay(pipe: IO[bytes], deliver: Callable[[bytes | None], object]) -> None:
    """Deliver each message, and None once the other end has gone."""
    with pipe:
        try:
            while True:
                deliver(_read(pipe, int.from_bytes(_read(pipe, _HEADER_BYTES))))
        except (EOFError, OSError):
            deliver(None)


def _end_with(lifeline: int) -> None:
    """Linux ends this process when the silent pipe closes, even if arithmetic holds the interpreter's lock."""
    if sys.platform == "linux":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def serve(name: str, preload: str, lifeline: str) -> None:
    """The worker's side. It ends as soon as its parent's end of the pipe closes, even in the middle of a task."""
    _end_with(int(lifeline))
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    incoming = os.fdopen(os.dup(0), "rb", buffering=0)
    # Nothing that a task prints or reads may touch the pipes.
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def deliver(message: bytes | None) -> None:
        if message is None:
            os._exit(0)
        requests.put(message)

    threading.Thread(target=_relay, args=(incoming, deliver), daemon=True).start()
    for module in preload.split():
        importlib.import_module(module)
    _send(replies, b"")
    while True:
        seconds, request = pickle.loads(requests.get())
        if math.isfinite(seconds):
            # Arithmetic on huge integers holds the interpreter's lock, which this watchdog does not need.
            faulthandler.dump_traceback_later(min(seconds + _GRACE_SECONDS, threading.TIMEOUT_MAX / 2), exit=True)
        reply = _answer(name, request)
        faulthandler.cancel_dump_traceback_later()
        _send(replies, reply)


def _answer(name: str, request: bytes) -> bytes:
    try:
        task, args = pickle.loads(request)
        function = pkgutil.resolve_name(task) if isinstance(task, str) else task
        return pickle.dumps((None, function(*args)))
    except Error as error:
        return pickle.dumps((error, None))
    except Exception as error:  # SymPy declines with every kind of exception.
        return pickle.dumps((Unsupported(f"{name} gave up ({type(error).__name__}: {error})"), None))
