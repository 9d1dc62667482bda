"""Long work: in other processes, with a progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeAlias, TypeVar

from aimaq._support.errors import check_count

Map: TypeAlias = Callable[..., Iterable[Any]]
Workers: TypeAlias = int | Map | None

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def mapper(workers: Workers) -> Iterator[Map]:
    """A map function, from scipy's convention: a number of processes, -1 for all, or a map."""
    if callable(workers):
        yield lambda function, items: map(_arrived, workers(function, items))
    elif workers is None or workers == 1:
        yield map
    else:
        from joblib import Parallel, delayed

        if workers != -1:
            check_count(workers, "workers")
        # joblib sends a class that was defined in a notebook by value, which plain pickle cannot.
        with Parallel(workers, return_as="generator", max_nbytes=None) as pool:
            yield lambda function, items: pool(map(delayed(function), items))


def _arrived(result: Result) -> Result:
    if callable(getattr(result, "result", None)):
        raise TypeError(
            "The map given as workers= returned futures, but it must return their results. "
            "With Dask, give client.get_executor().map in place of client.map."
        )
    return result


def progress(total: int, unit: str, shown: bool = True) -> Any:
    """A bar that appears once work has taken a second, in a terminal or a notebook only."""
    from tqdm import tqdm

    notebook = type(sys.stderr).__module__.startswith("ipykernel")
    if notebook and shown and find_spec("ipywidgets"):  # without it, tqdm.auto warns
        from tqdm.auto import tqdm
    hidden = True if not shown else False if notebook else None  # None: unless in a terminal
    return tqdm(total=total, unit=f" {unit}", delay=1, leave=False, disable=hidden)


def map_over(
    function: Callable[[Item], Result], items: Sequence[Item], unit: str, workers: Workers
) -> list[Result]:
    """The function of each item, in order."""
    results = []
    with mapper(workers) as run, progress(len(items), unit) as bar:
        for result in run(function, items):
            results.append(result)
            bar.update()
    return results
