"""Whether some tables are the marginals of one joint, with a witness either way."""

from collections.abc import Iterable, Sequence

import numpy as np

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, check_size
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import assignment_at, cells_in, describe
from aimaq._support.tolerances import ROUNDING_THRESHOLD
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.core.axes import check_distinct
from aimaq.core.proposition import scope_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.worlds import Grid
from aimaq.data.observed import ObservedTable
from aimaq.fitting.comparison.marginals import of_one_joint

MAX_ENTRIES = 2**21  # worlds times tables
FEASIBLE = 1e-10  # the least that HiGHS accepts, and well below the ROUNDING_THRESHOLD


class Inequality(Immutable, Tabular):
    """The sum of `coefficients` times probabilities is at least `bound` for every joint.

    There is a table of coefficients for each observed table. Their own sum is the smaller `value`.
    """

    bound = 1.0

    def __init__(self, tables: Sequence[ObservedTable], coefficients: Sequence[Array]) -> None:
        self.tables = tuple(tables)
        pairs = list(zip(coefficients, tables, strict=True))
        self.coefficients = tuple(
            ProbabilityTable.unchecked(
                c.reshape(t.proportions.values.shape), t.variables, name="Coefficient"
            )
            for c, t in pairs
        )
        self.value = float(sum(c @ table.proportions.values.ravel() for c, table in pairs))

    def to_sheet(self) -> Sheet:
        rows = [
            [number, describe(assignment_at(table.variables, cell)), coefficient, observed]
            for number, (table, own) in enumerate(
                zip(self.tables, self.coefficients, strict=True), 1
            )
            for cell, (coefficient, observed) in enumerate(zip(own, table.proportions, strict=True))
            if coefficient
        ]
        title = f"The weighted sum is {self.value:.6g}, but for any joint it is 1 or more."
        return Sheet(title, ["Table", "Cell", "Coefficient", "Observed"], rows, len(rows))


class JointExistence(Immutable, Tabular):
    """The answer of `joint_exists`, which is true if there is a `joint`.

    Attributes:
        fraction: The share of the data that no joint accounts for, from 0 to 1.
        joint: One joint that has the tables as its marginals, or None.
        inequality: What every joint obeys and the tables break, or None.
    """

    def __init__(self, witness: FullJointDistributionModel | Inequality) -> None:
        self._witness = witness
        self.joint = None if isinstance(witness, Inequality) else witness
        self.inequality = witness if isinstance(witness, Inequality) else None
        self.fraction = 1 - witness.value if isinstance(witness, Inequality) else 0.0

    def __bool__(self) -> bool:
        return self.joint is not None

    def to_sheet(self) -> Sheet:
        sheet = self._witness.to_sheet()
        if self:
            return sheet._replace(title="A joint exists, such as this one")
        title = f"No joint exists: the fraction is {self.fraction:.6g}"
        return sheet._replace(title=title, notes=[sheet.title])


def joint_exists(tables: Iterable[ObservedTable]) -> JointExistence:
    """Whether one joint has exactly these proportions as its marginals.

    A linear program puts as much weight on the worlds as it can, with no cell getting more than its
    observed share (Abramsky, Barbosa & Mansfield 2017). It makes no allowance for sampling error.

    >>> from aimaq import RandomVariable
    >>> A, B, C = map(RandomVariable, "ABC")
    >>> differ = [ObservedTable([1, 4, 4, 1], *pair) for pair in [(A, B), (B, C), (C, A)]]
    >>> answer = joint_exists(differ)
    >>> bool(answer), round(answer.fraction, 6)
    (False, 0.4)
    """
    from scipy.optimize import linprog
    from scipy.sparse import csr_array

    tables = of_one_joint(tables)
    asked = scope_of([*(v for table in tables for v in table.variables), *tables[0].given])
    variables = list(dict.fromkeys(variable.original for variable in asked))
    check_distinct(variables)
    entries = len(tables) * cells_in(variables)
    check_size(entries, "The search for a joint", "Test fewer variables at once.", MAX_ENTRIES)
    grid = Grid(variables, {})
    if not (possible := grid.mask(tables[0].given)).any():
        raise AimaqError(f"What is given in {tables[0].label} cannot hold. Check `given`.")

    starts = np.cumsum([0, *(len(table.proportions) for table in tables)])
    cells = (
        np.array([grid.cells(table.variables)[possible] for table in tables]) + starts[:-1, None]
    )
    worlds = np.tile(np.arange(cells.shape[1]), len(tables))
    membership = csr_array(
        (np.ones(cells.size), (cells.ravel(), worlds)), (starts[-1], cells.shape[1])
    )
    shares = np.concatenate([table.proportions.values.ravel() for table in tables])
    options = {f"{side}_feasibility_tolerance": FEASIBLE for side in ("primal", "dual")}
    best = linprog(-np.ones(cells.shape[1]), membership, shares, method="highs", options=options)
    if not best.success:
        raise AimaqError(f"The search for a joint failed: {best.message} Try fewer tables.")

    if 1 + best.fun <= ROUNDING_THRESHOLD:
        joint = np.zeros(grid.shape)
        joint[possible] = best.x.clip(0)
        return JointExistence(FullJointDistributionModel(joint / joint.sum(), *variables))
    prices = np.where((prices := -best.ineqlin.marginals) > FEASIBLE, prices, 0)
    prices /= (prices @ membership).min()  # so that the bound holds whatever the solver's rounding
    return JointExistence(Inequality(tables, np.split(prices, starts[1:-1])))
