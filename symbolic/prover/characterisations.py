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
    """X^-1 B - Y is zero if B - X Y is. Rewriting cannot see into every product."""
    value = search.form(tree)
    led = sorted((word for word in value.terms if word and word[0].kind == "inverse"), key=len)
    if not led or search.depth or (len(led[0]) > 1 and led[0][0].inverse is not None):
        return False
    letter = led[0][0]
    own = {word: coefficient for word, coefficient in value.terms.items() if word[:1] == (letter,)}
    after = Matrix(value.rows, value.columns, {word[1:]: coefficient for word, coefficient in own.items()})
    matrix = trees.of_matrix(inverses.inverse_of_letter(search.ring, letter))
    branch = search.branch()
    if not prove(branch, trees.of_matrix(after) + matrix * trees.of_matrix(value - value.with_terms(own))):
        return False
    search.adopt("multiplying out", f"Both sides are multiplied by the invertible ${shown(matrix)}$.", branch)
    return True


def by_penrose(search: ProofSearch, tree: Expr) -> bool:
    """Each pseudo-inverse that is a term by itself is compared with the other terms."""
    ring, value = search.ring, search.form(tree)
    alone = [word[0] for word in value.terms if len(word) == 1] if not search.depth else []
    for letter in sorted(alone, key=lambda letter: -letter.serial):
        own, scale = letter.upright.tree, value.terms[letter,]
        if not isinstance(own, Call) or own.name != "pinv" or not signs.is_nonzero(ring, scale):
            continue
        other = (value.with_terms({(letter,): scale}) - value) * powers.reciprocal(ring, scale)
        candidate = trees.of_matrix(other.transposed if letter.flipped else other)
        branch = search.branch()
        goals = [each.left - each.right for each in pseudoinverses.penrose_equations(ring, own.args[0], candidate)]
        if branch.settles(partial(branch.is_zero, *goals), fully=True):
            search.adopt("Penrose's equations", f"The other side solves the four equations of ${shown(own)}$.", branch)
            return True
    return False
