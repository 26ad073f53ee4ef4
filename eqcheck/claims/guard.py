"""One stage failing must not cost what the others found."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from eqcheck.symbolic.errors import BadDeclaration, Error, Unsupported

P = ParamSpec("P")
T = TypeVar("T")


class InternalFault(RuntimeWarning):
    """A bug in eqcheck. The tests turn it into an error."""


def guarded(stage: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Error:
    """The stage's result, or why there is none. Only a bad declaration is raised."""
    try:
        return stage(*args, **kwargs)
    except BadDeclaration:
        raise
    except Error as error:
        return error
    except RecursionError:
        return Unsupported("the formula, with its definitions, is nested too deeply")
    except Exception as error:
        message = f"eqcheck has a bug in `{stage.__name__}`: {type(error).__name__}: {error}"
        warnings.warn(message, InternalFault, stacklevel=2)
        return Unsupported(message)
