"""Marking one file, in a process of its own for each exercise."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from check import FOLDERS, TimeUp, load, results, source_of, tasks_of

UNWRITTEN = "raise NotImplementedError"
MAX_MEMORY = 2**31  # bytes, so that a loop that grows a list cannot starve the other submissions
MAX_LEFT_OUT = 3  # statements of a file that hang or end the process
GRACE = 2  # seconds
PATIENCE = 10  # seconds on the clock, beside three times the limit, for a file that only sleeps
# No window waits to be closed, and each submission keeps to its own core.
SETTINGS = {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Mark(NamedTuple):
    """How many checks of an `exercise` a file `passed`. That is None if it could not be marked."""

    exercise: Path | None
    passed: int | None
    failure: str
    is_attempt: bool = True

    @property
    def share(self):
        return None if self.passed is None else self.passed / size_of(self.exercise)


@cache
def size_of(exercise):
    return sum(len(task.cases) for task in tasks_of(exercise, {})[1])


def defined_in(code):
    """The names of a file's own functions and classes. It is not parsed, since that may fail."""
    found = re.findall(r"(?m)^(?:(?:def|class) +(\w+)|(\w+) *= *lambda)", code)
    return {"".join(names) for names in found}


@cache
def starter_of(exercise):
    return source_of(exercise / "starter.py")


def attempted_in(code):
    """The exercises whose functions some code defines."""
    return [x for x in FOLDERS.values() if defined_in(code) & defined_in(starter_of(x))]


class Marker:
    """Runs submissions for so many `seconds` of computing each, until it is told to `stop`."""

    def __init__(self, seconds):
        self.seconds, self._running, self._is_stopped = seconds, set(), False

    def marks(self, path, exercises):
        """A `Mark` for each of the exercises."""
        left_out = []  # what hangs for one exercise would for the next
        return [self._mark(path, exercise, left_out) for exercise in exercises]

    def stop(self):
        self._is_stopped = True
        for child in list(self._running):
            _kill(child)

    def _mark(self, path, exercise, left_out):
        code = source_of(path)
        if UNWRITTEN in code and code.split() == starter_of(exercise).split():
            return Mark(exercise, 0, "It is the starter, unchanged.", is_attempt=False)
        while True:
            report, ending = self._run(path, exercise, left_out)
            lines = [entry["line"] for entry in report if "line" in entry]
            if loaded := [entry for entry in report if "is_defined" in entry]:
                break
            if not lines or len(left_out) == MAX_LEFT_OUT:
                return Mark(exercise, None, f"It does not load. {ending}")
            left_out.append(lines[-1])

        slip = loaded[0]["slip"] or "".join(
            f"Line {k} hangs, or ends the program." for k in left_out[:1]
        )
        if not loaded[0]["is_defined"]:
            return Mark(exercise, None, slip or "It defines no function of this exercise.")
        outcomes, size = (
            [entry["result"] for entry in report if "result" in entry],
            size_of(exercise),
        )
        problems, hint = outcomes[:size], "".join(filter(None, outcomes[size:]))
        if None not in problems and re.search("ModuleNotFoundError|ImportError", slip):
            return Mark(exercise, None, slip)  # it may be right where that module is installed
        failure = next(filter(None, problems), ending if len(problems) < size else "")
        return Mark(
            exercise,
            problems.count(None),
            failure and "\n  ".join(filter(None, [failure + hint, slip])),
        )

    def _run(self, path, exercise, left_out):
        """What the submission's process reported, and how it ended, in case that was too soon."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            report = Path(scratch, "report")
            report.touch()
            job = json.dumps([str(path), str(exercise), str(report), self.seconds, left_out])
            child = subprocess.Popen(
                [sys.executable, __file__, job],
                cwd=path.parent,
                env=os.environ | SETTINGS,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._running.add(child)
            ending = f"It was stopped after {self.seconds:g} seconds."
            with child.stdout, suppress(subprocess.TimeoutExpired):
                if not self._is_stopped:
                    child.stdout.readline()  # it has started up
                    has_timer = hasattr(signal, "SIGPROF")
                    status = child.wait(3 * self.seconds + PATIENCE if has_timer else self.seconds)
                    ending = f"It crashed or left the program, with status {status}."
            _kill(child)
            child.wait()
            self._running.discard(child)
            if self._is_stopped:
                raise KeyboardInterrupt
            return list(
                map(json.loads, report.read_text(encoding="utf-8").split("\n")[:-1])
            ), ending


def _kill(child):
    with suppress(AttributeError, OSError):  # and whatever it started, where there are groups
        os.killpg(child.pid, signal.SIGKILL)
    child.kill()


def report_on(path, exercise, report, seconds, left_out):
    """In the submission's process: write each result at once, since the next may never come."""
    path, exercise = Path(path), Path(exercise)
    # Importing the libraries is part of starting up, and not of the student's time.
    for module in re.findall(
        r"(?m)^from (aimaq[\w.]*) import", source_of(exercise / "solution.py")
    ):
        import_module(module)
    wanted = defined_in(starter_of(exercise))
    with suppress(ImportError, ValueError):  # where the system has such a limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    print(flush=True)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if hasattr(signal, "SIGPROF"):  # time on the processor, which a busy machine does not stretch

        def stop(*_):
            # What comes next gets a little time of its own, since it may be right.
            signal.setitimer(signal.ITIMER_PROF, min(seconds, GRACE))
            raise TimeUp(f"it was stopped after {seconds:g} seconds")

        signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, seconds)

    with open(report, "w", encoding="utf-8") as file:

        def note(**entry):
            print(json.dumps(entry), file=file, flush=True)

        def may_run(line):
            note(line=line)
            return line not in left_out

        names, slip = load(path, may_run)
        note(is_defined=bool(wanted & names.keys()), slip=slip)
        for result in results(exercise, names):
            note(result=result)


if __name__ == "__main__":
    report_on(*json.loads(sys.argv[1]))
    os._exit(0)  # a thread that the submission left running must not hold up its marks
