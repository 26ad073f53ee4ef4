"""The bridge to SymPy: trees there and back, users' objects in, and a process in which SymPy can be stopped."""
