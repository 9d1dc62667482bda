"""One walk, as a Markov chain and with amplitudes (Moreira & Wichert 2014, section 3).

A walker takes two steps, each to the left or the right. It can come back to the middle in two ways.
If nobody sees which, their amplitudes add, and the chance depends on the phase between them.
"""

from fractions import Fraction

from aimaq import CPT, QuantumBayesianNetwork, RandomVariable
from aimaq.dynamics import MarkovChain

Place, half = RandomVariable("Place", range(-2, 3)), Fraction(1, 2)
chain = MarkovChain(CPT(Place, {0: 1}), lambda x: {max(x - 1, -2): half, min(x + 1, 2): half})
walk = QuantumBayesianNetwork.from_model(chain.unroll(2))
start, halfway, end = walk.representation

print("Place  Markov  Quantum, seen halfway  Quantum, unseen")
for place in (-2, 0, 2):
    seen = walk.posterior(end.eq(place), start.eq(0), observed=halfway).expr
    low, high = walk.posterior(end.eq(place), start.eq(0)).bounds()[:2]
    print(f"{place:5}  {chain.after(2)[place]!s:6}  {seen!s:21}  {low:.3f} to {high:.3f}")
print("Back in the middle, unseen:", walk.posterior(end.eq(0), start.eq(0)).expr)
