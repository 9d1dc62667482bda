"""What the tests of a joint demand of their tables."""

from collections.abc import Iterable

from aimaq._support.errors import AimaqError
from aimaq.classical.structure import check_defined
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable, as_tables


def of_one_joint(tables: ObservedTable | Iterable[ObservedTable]) -> tuple[ObservedTable, ...]:
    """Tables that differ only in what was asked, so that they could be marginals of one joint."""
    first, *_ = listed = as_tables(tables)
    names: dict[str, RandomVariable] = {}
    for table in listed:
        if (set(table.given), table.where) != (set(first.given), first.where):
            raise AimaqError(
                f"{first.label} and {table.label} hold under different conditions, but expected "
                "tables that differ only in what was asked. Take each condition by itself, or test "
                "them together with fit(JointFamily(...), tables)."
            )
        for variable in table.variables:
            names.setdefault(variable.name, variable)
        check_defined(table.variables, names, f"{table.label} has")
    return listed
