"""Whole manuscripts: read them, decide what each display claims, check it, and record the outcome."""
