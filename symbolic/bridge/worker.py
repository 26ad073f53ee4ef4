"""A process that can be killed, for every call into SymPy that may hang.

It is a plain subprocess, not one of `multiprocessing`: those run the caller's script again unless it has a `__main__`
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
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, Any, cast

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Error, Unsupported

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_HEADER_BYTES = 8
_GRACE_SECONDS = 1.0
# A wait for a lock cannot be interrupted on Windows, so Ctrl-C is noticed between waits.
_LONGEST_WAIT_SECONDS = 0.25

_idle: list[_Worker] = []


def run(task: str | Callable[..., Any], *args: Any, deadline: Deadline) -> Any:
    """Return `task(*args)`, computed in a worker. Raises `OutOfTime` at the deadline, and `Unsupported` if it fails.

    The task is a module's function, or its name as `"module:function"`, which spares the caller from importing SymPy.
    """
    deadline.check()
    request = pickle.dumps((task, args))
    worker = _take_worker()
    try:
        worker.wait_until_ready(deadline)
        failure, result = worker.ask(request, deadline)
    finally:
        if worker.busy:
            worker.stop()
        else:
            _idle.append(worker)
    if failure is not None:
        raise failure
    return result


def _take_worker() -> _Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return _Worker()
        if worker.process.poll() is None:
            return worker
        worker.stop()


@atexit.register
def stop_idle_workers() -> None:
    while _idle:
        _idle.pop().stop()


def _disown_workers() -> None:
    """A forked child must neither talk to its parent's workers nor hold their pipes open."""
    while _idle:
        _idle.pop().requests.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_workers)


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            # SymPy iterates over sets, so its answers depend on how strings hash.
            env={**os.environ, "PYTHONHASHSEED": "0"},
            # Ctrl-C is for the caller, which then stops a busy worker itself.
            start_new_session=True,
        )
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
        except OSError as error:
            raise Unsupported("SymPy's process has ended") from error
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
                raise Unsupported("SymPy's process has ended")
            return reply

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.requests.close()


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


def serve() -> None:
    """The worker's side. It ends as soon as its parent's end of the pipe closes, even in the middle of a task."""
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    importlib.import_module("sympy")
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def deliver(message: bytes | None) -> None:
        if message is None:
            os._exit(0)
        requests.put(message)

    threading.Thread(target=_relay, args=(os.fdopen(0, "rb", buffering=0), deliver), daemon=True).start()
    _send(replies, b"")
    while True:
        seconds, request = pickle.loads(requests.get())
        if math.isfinite(seconds):
            # Arithmetic on huge integers holds the interpreter's lock, which this watchdog does not need.
            faulthandler.dump_traceback_later(min(seconds + _GRACE_SECONDS, threading.TIMEOUT_MAX / 2), exit=True)
        reply = _answer(request)
        faulthandler.cancel_dump_traceback_later()
        _send(replies, reply)


def _answer(request: bytes) -> bytes:
    try:
        task, args = pickle.loads(request)
        function = pkgutil.resolve_name(task) if isinstance(task, str) else task
        return pickle.dumps((None, function(*args)))
    except Error as error:
        return pickle.dumps((error, None))
    except Exception as error:  # SymPy declines with every kind of exception.
        return pickle.dumps((Unsupported(f"SymPy gave up ({type(error).__name__}: {error})"), None))
