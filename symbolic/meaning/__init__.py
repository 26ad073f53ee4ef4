"""The second pass: surface items into typed trees, with the declarations at hand.

The grammar is recursive, so its modules import each other by name. `reader` holds the state of one pass, and `passes`
repeats passes until the defaults settle, once for each plausible reading.
"""
