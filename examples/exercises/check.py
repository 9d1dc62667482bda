"""Check your work on an exercise, such as: python examples/exercises/check.py 3"""

import argparse
import math
import runpy
import sys
import traceback
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import sympy

FOLDERS = {
    int(folder.name[:2]): folder for folder in sorted(Path(__file__).parent.glob("[0-9][0-9]_*"))
}


class Mistake(Exception):
    """What went wrong, with a hint."""


def agrees(answer, wanted):
    if isinstance(wanted, tuple | list):
        return (
            isinstance(answer, tuple | list)
            and len(answer) == len(wanted)
            and all(map(agrees, answer, wanted))
        )
    if isinstance(wanted, sympy.Expr):
        return isinstance(answer, sympy.Expr) and sympy.simplify(answer - wanted) == 0
    if isinstance(wanted, float):
        try:
            return math.isclose(answer, wanted, abs_tol=1e-5)
        except TypeError:
            return False
    return answer == wanted and not (isinstance(wanted, Fraction) and isinstance(answer, float))


def expect(function, *arguments, gives, hint):
    call = f"{function.__name__}({', '.join(map(repr, arguments))})"
    try:
        answer = function(*arguments)
    except NotImplementedError:
        raise Mistake(f"{call} is not written yet.\n  Hint: {hint}") from None
    except Exception as error:
        raise Mistake(f"{call} raised {type(error).__name__}: {error}\n  Hint: {hint}") from None
    if not agrees(answer, gives):
        raise Mistake(f"{call} gave {answer!r}, but should give {gives!r}.\n  Hint: {hint}")


def verdict(folder, work):
    """None if the functions in `work` pass the exercise's checks, or else what is wrong."""
    try:
        runpy.run_path(str(folder / "checks.py"))["check"](SimpleNamespace(**work), expect)
    except Mistake as mistake:
        return str(mistake)
    except AttributeError as error:
        return f"there is no {error.name}. Keep the names that the starter gives."
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", type=int, nargs="?", choices=FOLDERS, help="by default, all")
    parser.add_argument("--solution", action="store_true", help="check the worked solution")
    parser.add_argument("--file", type=Path, help="check this file, and not the starter")
    options = parser.parse_args()
    if options.file and not options.number:
        parser.error("--file needs the number of its exercise")
    failed = False
    for folder in [FOLDERS[options.number]] if options.number else FOLDERS.values():
        path = options.file or folder / ("solution.py" if options.solution else "starter.py")
        try:
            problem = verdict(folder, runpy.run_path(str(path)))
        except Exception as error:
            problem = (
                f"{path} does not run.\n{''.join(traceback.format_exception(error, limit=-1))}"
            )
        print(f"{folder.name}: {problem or 'passed'}")
        failed |= problem is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
