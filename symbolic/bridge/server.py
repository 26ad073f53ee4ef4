"""The program that a worker process runs."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from eqcheck.symbolic.bridge.messages import Reply, relay, send
from eqcheck.symbolic.deadline import interrupt, recording_interruptions
from eqcheck.symbolic.errors import Error

CAN_FORK = hasattr(os, "fork")
_LONGEST_TIMER_SECONDS = 1e6
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def serve(preload: str, isolation: str, lifeline: str) -> None:
    """Answer requests until the caller's end of the pipe closes, even if that is in the middle of a task."""
    _end_with(int(lifeline))
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    incoming = os.fdopen(os.dup(0), "rb", buffering=0)
    # Nothing that a task prints or reads may touch the pipes.
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def deliver(message: bytes | None) -> None:
        if message is not None:
            requests.put(message)
        elif sys.platform == "win32":
            os._exit(0)
        else:
            os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=relay, args=(incoming, deliver), daemon=True).start()
    # What is imported stays, so looking for garbage in it, now or later, is wasted.
    gc.disable()
    for module in preload.split():
        importlib.import_module(module)
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    while True:
        request = requests.get()
        if isolation and CAN_FORK:
            _answer_in_a_copy(request, replies)
        else:
            send(replies, _answer(request))


def _end_with(lifeline: int) -> None:
    """Linux ends this process and its copies when the silent pipe closes, even if arithmetic holds the interpreter."""
    if sys.platform == "linux":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _answer_in_a_copy(request: bytes, replies: IO[bytes]) -> None:
    """The task runs in a fork of this process, so that it finds none of the earlier tasks' caches."""
    reading, writing = os.pipe()
    if (copy := os.fork()) == 0:
        try:
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(_answer(request))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
    send(replies, answer if answer and status == 0 else pickle.dumps(Reply(exit_status=status)))


def _answer(request: bytes) -> bytes:
    """Runs one pickled request, and returns its pickled `Reply`, which holds any exception too."""
    with recording_interruptions() as interruptions:
        try:
            task, args, seconds = pickle.loads(request)
            function = pkgutil.resolve_name(task) if isinstance(task, str) else task
            with _ending_after(seconds):
                value = function(*args)
            return pickle.dumps(Reply(value, interruptions=tuple(interruptions)))
        except Error as error:
            reply = Reply(error=error)
        except Exception as error:
            if isinstance(error, MemoryError):
                interrupt("the memory ran out")
            reply = Reply(fault=f"{type(error).__name__}: {error}")
    return pickle.dumps(reply._replace(interruptions=tuple(interruptions)))


@contextmanager
def _ending_after(seconds: float) -> Iterator[None]:
    """End the process after so much processor time, or on Windows wall time.

    Arithmetic on huge integers holds the interpreter's lock, which neither of these timers needs.
    """
    if seconds > _LONGEST_TIMER_SECONDS:
        yield
    elif sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
    else:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
