"""The eigenvalues of small matrices of formulas."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import sympy
from sympy.polys.matrices import DomainMatrix

from aimaq._support.errors import UndecidedError, check_size
from aimaq._support.numbers import Array, each, tidy
from aimaq._support.symbolic.algebra import Expr
from aimaq._support.symbolic.claims import compared, every, exact
from aimaq._support.symbolic.complexes import as_real
from aimaq._support.symbolic.prover import CHECK_EFFORT, solution
from aimaq._support.symbolic.scope import Scope
from aimaq._support.tolerances import ROUNDING_THRESHOLD

MAX_BLOCK = 4  # rows that are linked by entries off the diagonal


def _blocks(matrix: Array) -> list[list[int]]:
    """The sets of rows that entries off the diagonal link."""
    return list(sympy.SparseMatrix(matrix).connected_components())


def characteristic(matrix: Array) -> list[Expr]:
    """The coefficients of its characteristic polynomial, the highest first."""
    # Each root, wave and symbol in it counts as an unknown, so that the rest is quick arithmetic.
    ring, entries = sympy.sring(list(matrix.flat), field=True)
    rows = np.fromiter(entries, object).reshape(matrix.shape).tolist()
    return [x.as_expr() for x in DomainMatrix(rows, matrix.shape, ring.to_domain()).charpoly()]


def factors_of(polynomial: Expr) -> list[Expr]:
    """Those of a `Poly`, each once. Unlike its own method, this takes any coefficients."""
    whole = sympy.together(polynomial.as_expr()).as_numer_denom()[0]
    factors = (factor for factor, _ in sympy.factor_list(whole)[1])
    return [sympy.Poly(x, polynomial.gen) for x in factors if x.has(polynomial.gen)]


def positivity(matrix: Array, given: Sequence[Expr]) -> list[Expr] | None:
    """Formulas of which none is negative just if no eigenvalue is. None if some always is.

    The coefficients of the characteristic polynomial must alternate in sign (Descartes).
    """
    conditions = [as_real(x) for x in matrix.diagonal()]
    for rows in (rows for rows in _blocks(matrix) if len(rows) > 1):
        advice = "Give more of its entries numbers, or write it as an instrument or a vector."
        check_size(
            len(rows), "Checking this matrix of symbols", advice, 2 * MAX_BLOCK, "linked rows"
        )
        coefficients = map(as_real, characteristic(matrix[np.ix_(rows, rows)]))
        conditions += [(-1) ** k * x for k, x in enumerate(coefficients)][2:]
    conditions = [x for x in conditions if x.free_symbols or x < -ROUNDING_THRESHOLD]
    with suppress(UndecidedError):
        claim = every(*(compared(x, ">=") for x in conditions))
        if solution(claim, Scope(nonnegative=given), CHECK_EFFORT) is None:
            return None
    return conditions


def function_of(matrix: Array, function: Callable[[Expr], Expr]) -> Array | None:
    """The sum of f(E) times the projector of each eigenvalue E, if those need only square roots."""
    result = np.full(matrix.shape, sympy.S.Zero)
    for rows in _blocks(matrix):
        block = each(exact, matrix[np.ix_(rows, rows)])
        if len(rows) > MAX_BLOCK or (energies := _eigenvalues(block)) is None:
            return None
        identity = np.eye(len(rows), dtype=int).astype(object)
        for energy in energies:
            projector = identity * sympy.S.One
            for other in (x for x in energies if x != energy):  # Sylvester's formula
                projector = projector @ (block - other * identity) / (energy - other)
            result[np.ix_(rows, rows)] += each(_plain, projector) * function(energy)
    return result


def _plain(entry: Expr) -> Expr:
    rational_below = sympy.radsimp(entry)
    return tidy(rational_below) if entry.free_symbols else sympy.expand(rational_below)


def _eigenvalues(block: Array) -> list[Expr] | None:
    """The distinct ones."""
    if len(block) == 1:
        return [as_real(block.item())]
    coefficients = list(map(as_real, characteristic(block)))
    factors = factors_of(sympy.Poly(coefficients, sympy.Dummy("E")))
    if any(factor.degree() > 2 for factor in factors):
        return None
    roots = (root for factor in factors for root in sympy.roots(factor))
    return list(dict.fromkeys(map(tidy, roots)))
