"""Probabilities that people stated."""

from dataclasses import dataclass
from itertools import chain, product

from aimaq.core.variable import RandomVariable
from aimaq.data.judgement import Judgement

# The mean answers in percent, in the order of `JudgementStudy.judgements`.
_MEANS = {
    "icy/frosty": [
        [27.0565, 65.4294, 28.4124, 63.8814],
        [38.2373, 25.0904, 30.0452, 66.0960],
        [32.3955, 36.8644, 36.8475, 63.7627],
        [66.5480, 21.8814, 31.3390, 71.0169],
        [70.8927, 25.7401, 29.4972, 68.2316],
    ],
    "normal/typical": [
        [71.0395, 34.9322, 67.9605, 35.9266],
        [68.8927, 35.8136, 30.5028, 37.1582],
        [70.8418, 52.6441, 47.3333, 38.6102],
        [71.0734, 28.5367, 32.6667, 69.2599],
        [74.1695, 29.3955, 32.7345, 70.4520],
    ],
    "cold/rainy": [
        [65.6667, 39.3056, 56.7857, 47.5913],
        [59.4246, 53.0635, 33.7738, 39.4960],
        [66.2460, 57.6508, 51.7540, 40.9365],
        [70.5714, 53.5992, 34.2778, 50.2183],
        [60.5754, 49.8770, 37.0635, 54.9087],
    ],
    "warm/snowy": [
        [37.3333, 65.2817, 15.5675, 82.3413],
        [8.0595, 51.6190, 38.0397, 61.2341],
        [37.2817, 52.7341, 50.0397, 60.7937],
        [8.5635, 46.3651, 85.5754, 59.8413],
        [8.2778, 81.4841, 28.3056, 60.4008],
    ],
    "windy/cloudy": [
        [56.0992, 48.2302, 60.6944, 42.2698],
        [57.0040, 43.4127, 47.9802, 40.5913],
        [64.1111, 51.0754, 51.5675, 41.5040],
        [59.0238, 43.0873, 42.6310, 50.0476],
        [60.6468, 44.1786, 49.2421, 50.2937],
    ],
}


@dataclass(frozen=True)
class JudgementStudy:
    """Twenty judgements about two events, each of which is a variable that is True or False."""

    A: RandomVariable
    B: RandomVariable
    values: tuple[float, ...]
    """From 0 to 1, in the order of `judgements`."""

    def judgements(self) -> list[Judgement]:
        """Of A, not A, B and not B. Then four each of "and", "or", "A given B" and "B given A".

        Each four are about A and B, A and not B, not A and B, and not A and not B.
        """
        about_a, about_b = ([v.eq(True), v.eq(False)] for v in (self.A, self.B))
        pairs = list(product(about_a, about_b))
        questions = [
            *((event, ()) for event in [*about_a, *about_b]),
            *((a & b, ()) for a, b in pairs),
            *((a | b, ()) for a, b in pairs),
            *((a, [b]) for a, b in pairs),
            *((b, [a]) for a, b in pairs),
        ]
        answered = zip(self.values, questions, strict=True)
        return [Judgement(value, phi, given=given) for value, (phi, given) in answered]


def weather_judgements() -> dict[str, JudgementStudy]:
    """How likely people thought five pairs of kinds of weather, such as "icy/frosty".

    The data are those of Zhu, Sanborn & Chater (2020), "The Bayesian sampler", from the R package
    samplrData, under the licence CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/). Here
    they are averaged over people and over each person's three blocks: 59 people judged the first
    two pairs, and 84 the others.

    >>> weather_judgements()["icy/frosty"].judgements()[4]
    Judgement: P(Icy=True & Frosty=True) = 0.382373
    """
    studies = {}
    for pair, rows in _MEANS.items():
        A, B = (RandomVariable(name.title()) for name in pair.split("/"))
        studies[pair] = JudgementStudy(A, B, tuple(round(x / 100, 6) for x in chain(*rows)))
    return studies
