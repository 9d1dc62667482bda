"""Times aimaq beside a peer in one run, checks that they agree, and prints the ratio."""

import statistics
import subprocess
import sys
import time

import numpy as np


def once(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(*contestants, seconds=1.0):
    """Each contestant's median time and its answer. They take turns, so that noise hits all.

    A contestant is a function, or a pair of an untimed set-up and a function of what that gives.
    """
    times, answers = [[] for _ in contestants], [None] * len(contestants)
    deadline = time.perf_counter() + seconds
    while not times[0] or time.perf_counter() < deadline:
        for i, contestant in enumerate(contestants):
            if isinstance(contestant, tuple):
                prepare, work = contestant
                subject = prepare()
                elapsed, answers[i] = once(lambda: work(subject))  # noqa: B023
            else:
                elapsed, answers[i] = once(contestant)
            times[i].append(elapsed)
    return [statistics.median(t) for t in times], answers


def duel(name, ours, *peers, target, tolerance=1e-9, per=1, seconds=1.0):
    """Report against the quickest peer. With no `tolerance`, the two do different work."""
    times, answers = race(ours, *peers, seconds=seconds)
    if tolerance is not None:
        for answer in answers[1:]:
            np.testing.assert_allclose(answers[0], answer, atol=tolerance, rtol=tolerance)
    return report(name, times[0] / per, min(times[1:]) / per, target)


def report(name, ours, peer, target=None):
    ratio = peer / ours
    verdict = (
        "" if target is None else f"target {target:.3g}x {'met' if ratio >= target else 'MISSED'}"
    )
    print(f"{name:58} {duration(ours):>9} {duration(peer):>9} {ratio:9.2f}x  {verdict}", flush=True)
    return ratio


def summary(name, ratios, target):
    mean = statistics.geometric_mean(ratios)
    print(
        f"{name + ', geometric mean':78} {mean:9.2f}x  target {target}x "
        f"{'met' if mean >= target else 'MISSED'}\n"
    )


def heading():
    print(f"{'Work':58} {'aimaq':>9} {'beside':>9} {'ratio':>10}")


def duration(seconds):
    return (
        f"{seconds:.2f} s"
        if seconds >= 0.9995
        else f"{seconds * 1e3:.3g} ms"
        if seconds >= 0.9995e-3
        else f"{seconds * 1e6:.3g} µs"
    )


def in_new_process(statement, setup="", runs=7):
    """The median time of a statement in a fresh interpreter."""
    lines = ["from time import perf_counter as now", setup, "start = now()", statement]
    code = "\n".join([*lines, "print(now() - start)"])
    return statistics.median(
        float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(runs)
    )
