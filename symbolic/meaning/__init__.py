"""The second pass: surface items into typed trees, with the declarations at hand.

This is a recursive descent in layers. Each module imports only those that are listed before it:

1. The state of one pass: `unfold`, `open_sizes`, `reader`.
2. Trees from trees that have been read: `degrees`, `infinities`, `combine`, `functions`, `dots`, `restrictions`,
   `givens`, `parts`.
3. What every notation is made of: `terms`, `callees`, `indices`, `scripts`, `declared`, `conditions`.
4. Names: `defaults`, `lookup`, `dependents`, `letters`, `constants`, `symbols`.
5. Notations: `norms`, `tables`, `laws`, `own_functions`, `ranges`, `folds`, `binders`, `integrals`, `derivatives`,
   `expansions`, `spectra`, and the package `probability`.
6. One factor, in whichever notation: `arguments`, `calls`, `fences`, `factors`.
7. Declarations: `resolving`, `assumptions`, `namesakes`.
8. A whole claim: `grammar`, `passes`, `chains`, `clauses`.

The recursion goes back up through three abstract methods of `Reader`, which `grammar` binds: `factor` (a term is made
of factors), `is_known` (a subscript is a name too) and `variable_of` (a name's declaration holds formulas too).

A function that tries one notation takes the reader and a `Cursor`. It returns the tree and moves the cursor past it, or
returns None and leaves the cursor in place. To follow a claim through, start at `passes`, `terms` and `factors`.
"""
