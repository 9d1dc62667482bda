"""The five-node burglary network of Russell & Norvig: exactly, by hand, and by sampling."""

from aimaq import datasets
from aimaq.classical import gibbs_sampling, likelihood_weighting, rejection_sampling

net = datasets.burglary()
Burglary, Earthquake, Alarm, John, Mary = net.representation
calls = {John: True, Mary: True}

print(net, end="\n\n")
print(net.explain(Burglary, given=calls, order=[Alarm, Earthquake]), end="\n\n")
for variable, table in net.marginals(given=calls).items():
    print(f"P({variable} given both calls) = {table[True]:.4f}")
print(
    "The likeliest story:", net.most_likely([Burglary, Earthquake, Alarm], given=calls), end="\n\n"
)

for sampler in (rejection_sampling, likelihood_weighting, gibbs_sampling):
    estimate = sampler(net, Burglary, given=calls, samples=200_000, seed=0)
    print(f"{sampler.__name__:21} {estimate[True]:.3f} +- {estimate.standard_error[True]:.3f}")
