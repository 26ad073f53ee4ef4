"""The notation of probability, into `Density`, `Mean`, `Total` and `Expectation` nodes.

Each module imports only those before it. `survey` looks over the whole claim first, to tell a density from a polynomial
of the same name, and `randomness` decides which names are random. `densities`, `measures`, `moments`, `information` and
`totals` each read one notation, and `notation` tries them on a factor. `statements` and `stated` read what a claim or a
declaration says about laws.
"""
