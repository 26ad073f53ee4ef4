"""The expression tree, and all that reads, prints or reasons about it without numbers."""
