"""Arrays of sympy expressions as numeric functions, with exact derivatives.

The expressions become a list of numpy calls. No code is written, so a name is only ever a key.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from aimaq._support.errors import AimaqError, listing
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.dual import Dual, Operand, chain, finite, value_of, where
from aimaq._support.tolerances import ROUNDING_THRESHOLD


class Formulas:
    """Some `arrays` of numbers and expressions. A part that occurs twice is computed once.

    >>> import sympy
    >>> x = sympy.Symbol("x")
    >>> formulas = Formulas([np.array([x**2, 1 - x**2])])
    >>> (squares,) = formulas({"x": Dual.of_points(np.array([[0.5]]))[:, 0]}, (1,), parameters=1)
    >>> squares.value, squares.slopes
    (array([[0.25, 0.75]]), array([[[ 1., -1.]]]))
    """

    def __init__(self, arrays: Sequence[Array]) -> None:
        self.symbols: set[Expr] = set()
        # A step is an operation and the earlier steps that it takes, or a name, or a constant.
        self._steps: list[tuple[str, Any]] = []
        self._outputs: list[tuple[Array, list[tuple[int, int]]]] = []
        steps: dict[Expr, int] = {}
        for array in arrays:
            fixed, varying = array.ravel().copy(), []
            for place, entry in enumerate(array.flat if array.dtype == object else ()):
                if not getattr(entry, "is_number", True):
                    varying.append((place, self._step(entry, steps)))
                    fixed[place] = 0
            self._outputs.append((_numeric(fixed).reshape(array.shape), varying))
        self.size = len(self._steps) + sum(array.size for array in arrays)

    def _step(self, node: Expr, steps: dict[Expr, int]) -> int:
        if node not in steps:
            kind = type(node).__name__
            step: tuple[str, Any]
            if node.is_Symbol:
                self.symbols.add(node)
                step = "name", node.name
            elif not node.args and (node.is_Boolean or node.is_number):
                step = "constant", _numeric(np.array(bool(node) if node.is_Boolean else node))[()]
            elif kind in _OPERATIONS and str(type(node).__module__).startswith("sympy."):
                step = kind, [self._step(part, steps) for part in node.args]
            else:
                raise AimaqError(
                    f"Found {kind} in a formula, but a fit can only use symbols, arithmetic, "
                    f"Piecewise, Min, Max, Heaviside and {listing(_FUNCTIONS, 40)}. Write it with "
                    "those, or write a Family of your own."
                )
            steps[node] = len(self._steps)
            self._steps.append(step)
        return steps[node]

    def __call__(
        self, values: Mapping[str, Operand], batch: tuple[int, ...], parameters: int
    ) -> list[Dual]:
        """The arrays for `values` by name, which broadcast to the shape `batch`.

        Each gets one axis in front for the whole batch. What has no real value is NaN.
        """
        results: list[Any] = []
        with np.errstate(all="ignore"):
            for kind, what in self._steps:
                if kind in _OPERATIONS:
                    results.append(_OPERATIONS[kind](*[results[step] for step in what]))
                else:
                    results.append(values[what] if kind == "name" else what)
        arrays = []
        for fixed, varying in self._outputs:
            entries = [(place, results[step]) for place, step in varying]
            dtype = np.result_type(fixed, *{np.result_type(value_of(x)) for _, x in entries})
            array = Dual(
                np.full((*batch, fixed.size), fixed.ravel(), dtype),
                np.zeros((parameters, *batch, fixed.size), dtype),
            )
            for place, entry in entries:
                array.value[..., place] = value_of(entry)
                if isinstance(entry, Dual):
                    array.slopes[..., place] = entry.slopes
            arrays.append(array.reshape(math.prod(batch), *fixed.shape))
        return arrays


def adds_up_to_one(row: Array) -> bool:
    """Whether some formulas add up to 1 whatever their symbols stand for, as far as they exist."""
    if (total := row.sum()) == 1:
        return True
    formula, rng = Formulas([np.array([total], object)]), np.random.default_rng(0)
    point = {name: rng.random(1) for name in sorted({symbol.name for symbol in formula.symbols})}
    return not abs(formula(point, (1,), 0)[0].value.item() - 1) > ROUNDING_THRESHOLD


def _numeric(array: Array) -> Array:
    values = array.astype(complex)
    return values if values.imag.any() else values.real


def _apply(
    function: Callable[[Any], Any], derivative: Callable[[Any, Any], Any], x: Operand
) -> Operand:
    y = function(value_of(x))
    return chain(y, (x, finite(derivative(x.value, y)))) if isinstance(x, Dual) else y


def _special(name: str, x: Array) -> Any:
    import scipy.special

    return getattr(scipy.special, name)(x)


def _linear(function: Callable[[Any], Any], x: Operand) -> Operand:
    return x.linear(function) if isinstance(x, Dual) else function(x)


def _size(z: Operand) -> Operand:
    return _linear(np.real, _apply(np.abs, lambda x, y: np.conj(x) / y, z))


def _extreme(beats: Callable[[Any, Any], Any], *parts: Any) -> Any:
    def better(a: Any, b: Any) -> Any:
        return where(beats(value_of(a), value_of(b)) | np.isnan(value_of(a)), a, b)

    return reduce(better, parts)


def _piecewise(*pairs: tuple[Operand, Array]) -> Operand:
    result: Operand = np.nan
    for value, condition in pairs[::-1]:
        result = value if condition.all() else where(condition, value, result)
    return result


def _flat(function: Callable[..., Any], *parts: Operand) -> Any:
    """A function that only jumps, such as a comparison."""
    return function(*map(value_of, parts))


# sympy's name, the function y(x), and its derivative in terms of x and y.
_SMOOTH: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    "exp": (np.exp, lambda x, y: y),
    "log": (np.log, lambda x, y: 1 / x),
    "sin": (np.sin, lambda x, y: np.cos(x)),
    "cos": (np.cos, lambda x, y: -np.sin(x)),
    "tan": (np.tan, lambda x, y: 1 + y**2),
    "cot": (lambda x: 1 / np.tan(x), lambda x, y: -1 - y**2),
    "asin": (np.arcsin, lambda x, y: (1 - x**2) ** -0.5),
    "acos": (np.arccos, lambda x, y: -((1 - x**2) ** -0.5)),
    "atan": (np.arctan, lambda x, y: 1 / (1 + x**2)),
    "sinh": (np.sinh, lambda x, y: np.cosh(x)),
    "cosh": (np.cosh, lambda x, y: np.sinh(x)),
    "tanh": (np.tanh, lambda x, y: 1 - y**2),
    "asinh": (np.arcsinh, lambda x, y: (1 + x**2) ** -0.5),
    "atanh": (np.arctanh, lambda x, y: 1 / (1 - x**2)),
    "erf": (partial(_special, "erf"), lambda x, y: 2 * np.exp(-(x**2)) / math.sqrt(math.pi)),
    "erfc": (partial(_special, "erfc"), lambda x, y: -2 * np.exp(-(x**2)) / math.sqrt(math.pi)),
    "gamma": (partial(_special, "gamma"), lambda x, y: y * _special("digamma", x)),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_apply, *pair) for name, pair in _SMOOTH.items()},
    "Abs": _size,
    "re": partial(_linear, np.real),
    "im": partial(_linear, np.imag),
    "conjugate": partial(_linear, np.conj),
    "sign": partial(_flat, np.sign),
    "floor": partial(_flat, np.floor),
    "ceiling": partial(_flat, np.ceil),
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **_FUNCTIONS,
    "Add": lambda *parts: reduce(operator.add, parts),
    "Mul": lambda *parts: reduce(operator.mul, parts),
    "Pow": operator.pow,
    "Min": partial(_extreme, operator.le),
    "Max": partial(_extreme, operator.ge),
    "Heaviside": partial(_flat, np.heaviside),
    "Piecewise": _piecewise,
    "ExprCondPair": lambda value, condition: (value, condition),
    "Equality": partial(_flat, np.equal),
    "Unequality": partial(_flat, np.not_equal),
    "LessThan": partial(_flat, np.less_equal),
    "StrictLessThan": partial(_flat, np.less),
    "GreaterThan": partial(_flat, np.greater_equal),
    "StrictGreaterThan": partial(_flat, np.greater),
    "And": lambda *parts: reduce(np.logical_and, parts),
    "Or": lambda *parts: reduce(np.logical_or, parts),
    "Not": np.logical_not,
    "ITE": np.where,
}
