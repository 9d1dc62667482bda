from itertools import product

START = "HiddenMarkovModel(chain, sensor) has filter and smooth. None is a day unseen."


def by_enumeration(day, seen):
    weights = {True: 0, False: 0}
    for weather in product([True, False], repeat=max(day, len(seen)) + 1):
        weight = 1
        for k, rain in enumerate(weather[1:]):
            umbrella = 0.9 if rain else 0.2
            weight *= 0.7 if rain == weather[k] else 0.3
            weight *= 1 if k >= len(seen) else umbrella if seen[k] else 1 - umbrella
        weights[weather[day]] += weight
    return weights[True] / sum(weights.values())


def check(work, expect):
    questions = [(1, [True, True]), (3, [True, True, False, True, True]), (4, [False, True])]
    usual = {
        "That is filtering, which ignores the later days. Use smooth.": lambda day, seen: (
            by_enumeration(day, seen[:day])
        )
    }
    expect(work.rain_on, [(*q, by_enumeration(*q)) for q in questions], usual)
