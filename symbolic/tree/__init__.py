"""The typed expression tree: its nodes, their shapes, and ways to walk and build it."""
