"""Verify published equations."""
