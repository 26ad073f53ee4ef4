"""The command line. Each command is a module with a function `run`, imported only when it is called."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from eqcheck.cli.arguments import parse
from eqcheck.symbolic.errors import Error

WRONG_CALL = 2
INTERRUPTED = 130
PIPE_CLOSED = 141
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Trees and tokens form no cycles. At Python's default, a long document spends much of its time looking for them."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. An error becomes one line on standard error, never a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Taking the modules apart at exit would be a sixth of a short run.
    atexit.register(gc.freeze)
    options = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        status: int = importlib.import_module(f"eqcheck.cli.{options.command}").run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes the stream again at exit, which must not fail a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception as error:
        from eqcheck.cli.terminal import print_error

        # Left to Python, a fault of eqcheck's own would exit with 1, which says that an equation is wrong.
        is_own_fault = not isinstance(error, Error | OSError)
        if is_own_fault and sys.flags.dev_mode:
            raise
        print_error(Error(f"a fault in eqcheck, {error!r}; PYTHONDEVMODE=1 shows where") if is_own_fault else error)
        return WRONG_CALL
    return status
