"""A refutation as a program that a sceptic can run without eqcheck."""

from eqcheck.numeric.script.program import witness_script

__all__ = ["witness_script"]
