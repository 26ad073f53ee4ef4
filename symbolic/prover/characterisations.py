"""To show that Y is an inverse or a pseudo-inverse of X, show that it solves the equations that only that solves."""

from __future__ import annotations

from functools import partial

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix
from eqcheck.symbolic.algebra.matrices import inverses, pseudoinverses
from eqcheck.symbolic.algebra.scalars import powers, signs
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import Call, Expr


def by_multiplying(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Shows that X^-1 B + Y is zero by showing that B + X Y is, for the shortest word that begins with an inverse.

    It helps because rewriting cannot see into every product.
    """
    value = search.form(tree)
    led = sorted((word for word in value.terms if word and word[0].kind == "inverse"), key=len)
    if not led or search.depth or (len(led[0]) > 1 and led[0][0].inverse is not None):
        return False
    letter = led[0][0]
    with_inverse = {word: coefficient for word, coefficient in value.terms.items() if word[:1] == (letter,)}
    after = Matrix(value.rows, value.columns, {word[1:]: coefficient for word, coefficient in with_inverse.items()})
    matrix = trees.of_matrix(inverses.inverse_of_letter(search.ring, letter))
    branch = search.branch()
    if not prove(branch, trees.of_matrix(after) + matrix * trees.of_matrix(value - value.with_terms(with_inverse))):
        return False
    search.adopt("multiplying out", f"Both sides are multiplied by the invertible ${shown(matrix)}$.", branch)
    return True


def by_penrose(search: ProofSearch, tree: Expr) -> bool:
    """Shows that c A+ + Y is zero by showing that -Y / c solves Penrose's four equations for A."""
    ring, value = search.ring, search.form(tree)
    alone = [word[0] for word in value.terms if len(word) == 1] if not search.depth else []
    for letter in sorted(alone, key=lambda letter: -letter.serial):
        pseudoinverse, scale = letter.upright.tree, value.terms[letter,]
        if not isinstance(pseudoinverse, Call) or pseudoinverse.name != "pinv" or not signs.is_nonzero(ring, scale):
            continue
        other = (value.with_terms({(letter,): scale}) - value) * powers.reciprocal(ring, scale)
        candidate = trees.of_matrix(other.transposed if letter.flipped else other)
        branch = search.branch()
        goals = [
            equation.left - equation.right
            for equation in pseudoinverses.penrose_equations(ring, pseudoinverse.args[0], candidate)
        ]
        if branch.settles(partial(branch.is_zero, *goals), fully=True):
            search.adopt(
                "Penrose's equations", f"The other side solves the four equations of ${shown(pseudoinverse)}$.", branch
            )
            return True
    return False
