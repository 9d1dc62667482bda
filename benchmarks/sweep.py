# ruff: noqa: E501
"""Every public call, on three sizes of input: python benchmarks/sweep.py [PART...] [options]

Parts: joint, proofs, dice, network, samplers, files, plots, diagram, belief, quantum, formulas,
local, hilbert, dynamics, fitting, result, likelihood, chain, hidden, sequences, judgements.
Options: --floats, --fractions, --symbols; --limit=SECONDS for each call (2); --only=TEXT for the
calls that contain it; --profile shows where their largest case spends its time.

A call is `refused` if it raises an AimaqError, as those that need numbers do on symbols.
Times are processor time, on objects that have answered nothing. A ratio is the peer's time over
ours. The other benchmarks compare the answers; this one only looks for gaps. GROWS marks a call
whose time, from the usual size to ten times that, grows over three times as much as its job.
"""

import cProfile
import gc
import importlib
import pickle
import pstats
import signal
import statistics
import sys
import time
from functools import reduce
from operator import xor

import matplotlib.pyplot
import sweep_inputs as inputs
from harness import duration
from sympy.core.cache import clear_cache

ALL, FLOATS = ("floats", "fractions", "symbols"), ("floats",)
LISTS = ("V", "cpts")  # of our objects
SLACK = 3  # how much faster than its job a call may grow
NOTICED = 0.01  # seconds below which no growth is flagged
REPEAT = 0.01  # seconds for which a quick call is repeated

# Each part has its input, sizes and kinds of number, and then a call on each line. After `;;` comes
# the peer's call. A leading ^2 says that the job itself grows as the square of the size.
PARTS = {
    "joint": (inputs.joint, (16, 400, 4000), ALL, """
        FullJointDistributionModel(values, *V) ;; lea.pmf(dict(enumerate(values)))
        FullJointDistributionModel.uniform(*V) ;; lea.vals(*range(n))
        FullJointDistributionModel.from_counts(range(n), *V)
        FullJointDistributionModel.generic(*V).prior(a)
        model.prior(a | z) ;; pmf().map(lambda w: w[0] == 0 or w[3] == 0).p(True)
        model.posterior(a, z) ;; (pmf()[0] == 0).given(pmf()[3] == 0).p(True)
        model.posterior(a, Likelihood(Z, [1, 2]))
        model.posterior_distribution(C, z) ;; pmf()[2].given(pmf()[3] == 0).pmf_dict()
        model.joint_distribution(*V)
        model.expectation(C * A, z) ;; (pmf()[2] * pmf()[0]).given(pmf()[3] == 0).mean()
        model.variance(C) ;; pmf()[2].var()
        model.covariance(A, C), model.quantile(C, 0.9), model.log_prior(a)
        model.expectation(A, given=C)
        model.entropy(C) ;; pmf()[2].entropy()
        model.mutual_information(A, C) ;; lea.mutual_information(pmf()[0], pmf()[2])
        model.independent(A, C, given=Z)
        model.independence_conditions(A, C)
        model.equal(model.prior(a, z), model.posterior(a, z) * model.prior(z))
        model.most_likely([A, C], z) ;; pmf()[0:3].given(pmf()[3] == 0).mode()
        str(model.explain(a, z))
        model.is_valid(), model.free_symbols
        model.subs({s: 0.25 for s in model.free_symbols})
        repr(model), model._repr_html_()
        pickle.loads(pickle.dumps(model)) == model
        table.marginal(C), table.sum_out(C), table.reorder(*V[::-1])
        table.normalize()
        table * table.marginal(A) / table.marginal(Z)
        dict(table.items()), table.to_frame()
        table.latex()
        (a & c).entails(c | z), (~(a & c)).equivalent(~a | ~c)
        model.prior(C.map(lambda v: v % 7).eq(0) & C.where(lambda v: v < 99) & C.isin([0, 1]))
        sample(model, 10_000) ;; pmf().random(10_000)
    """),
    "proofs": (inputs.proofs, (4, 16, 160), ALL, """
        model.prove(P(a & z) <= P(a))
        model.prove(P(a | z) <= P(a))
        model.prove(P(a, given=z) > P(a), assuming=P(z, given=a) > P(z))
        model.prove(P(a, given=z) > P(a), assuming=P(a) > 0.1)
        model.example(P(a) > 0.1, P(a, given=z) < 0.9)
        model.bounds(P(a & z), assuming=P(a) >= 0.1)
        model.bounds(P(a, given=z), assuming=P(a) >= 0.1)
        model.bounds(P(a & z) - P(a) * P(z))
        model.equal(P(a, given=z), P(a), assuming=P(a) >= 0.1)
        model.equal(model.entropy([A, Z]), model.entropy(A) + model.entropy(Z, given=A))
    """),
    "dice": (inputs.dice, (3, 10, 100), ALL, """
        ^2 net.prior_distribution(sum(V)) ;; die.times(n).pmf_dict()
        ^2 net.posterior(a, sum(V) > 3 * n)
        ^2 net.most_likely(V, sum(V).eq(3 * n))
        net.prior(reduce(xor, [v > 3 for v in V]))
        ^2 net.expectation(sum(V), given=A)
        CPT.draws("Roll", range(1, 21), n, replace=True, highest=3)
        net.expectation(sum(V)) ;; die.times(n).mean()
        ^2 net.variance(sum(V)) ;; die.times(n).var()
        net.prior(DisjunctiveProposition(*(v.eq(6) for v in V)))
        net.prior(EquivalentProposition("Same", *V))
        ^2 net.prior(sum(v > 4 for v in V) >= 2) ;; lea.P(die.map(lambda v: int(v > 4)).times(n) >= 2)
        ^2 sample(net, 1000, given=sum(V).eq(3 * n))
        ^2 CPT.draws("Hand", {"r": n, "w": n, "b": n}, n)
        CPT.noisy_or(RandomVariable("E"), {RandomVariable(f"C{i}"): 0.5 for i in range(n.bit_length())})
        CPT.from_function(A, lambda v: [1, 0, 0, 0, 0, 0], RandomVariable("N", range(10 * n)))
    """),
    "network": (inputs.network, (5, 30, 300), ALL, """
        [CPT(t.variable, t.values, *t.parents) for t in cpts]
        BayesianNetwork(cpts) ;; pyagrum.BayesNet(bn)
        net.prior(z) ;; lazy().posterior(Z.name)
        net.posterior(a, c, z) ;; lazy(C=0, Z=0).posterior(A.name)
        net.posterior(a | b, ~c | z)
        net.posterior(a, Likelihood(Z, [1, 2, 3][: Z.size])) ;; lazy(Z=[1, 2, 3][: Z.size]).posterior(0)
        net.prior(*(v.eq("u") for v in V)) ;; bn.jointProbability(bn.completeInstantiation())
        net.marginals(z) ;; [e.posterior(i) for e in [lazy(Z=0)] for i in range(n)]
        net.most_likely(V[:-1], z) ;; lazy(Z=0).mpe()
        net.most_likely([A, C], z)
        net.entropy(C, z) ;; lazy(Z=0).H(C.name)
        net.mutual_information(A, Z) ;; pyagrum.InformationTheory(lazy(), A.name, Z.name).mutualInformationXY()
        net.independent(A, Z, given=C)
        net.d_separated(A, Z, [C, B]) ;; bn.isIndependent(A.name, Z.name, [C.name, B.name])
        net.markov_blanket(C) ;; pyagrum.MarkovBlanket(bn, C.name).nodes()
        net.parents(C), net.children(C), net.cpt(C), net.n_parameters ;; bn.parents(1), bn.children(1), bn.dim()
        net.do(c).prior(z) ;; intervened().posterior(Z.name)
        net.to_networkx()
        net.replace(CPT.uniform(C))
        str(net.explain(A, z, order=V[-2:0:-1]))
        net.is_valid(), net.free_symbols
        net.subs({s: 0.25 for s in net.free_symbols})
        repr(net), net._repr_html_()
        pickle.loads(pickle.dumps(net)) == net ;; pickle.loads(pickle.dumps(bn)) == bn
    """),
    "samplers": (inputs.network, (5, 30, 300), ALL[:2], """
        sample(net, 10_000) ;; pyagrum.BNDatabaseGenerator(bn).drawSamples(10_000)
        sample(net, 10_000, given=z)
        prior_sampling(net, Z)
        rejection_sampling(net, A, z) ;; sampled(pyagrum.MonteCarloSampling)
        likelihood_weighting(net, A, z) ;; sampled(pyagrum.WeightedSampling)
        gibbs_sampling(net, A, z) ;; sampled(pyagrum.GibbsSampling)
    """),
    "files": (inputs.files, (5, 30, 300), FLOATS, """
        read_network(bif) ;; pyagrum.loadBN(bif)
        read_network(xml) ;; pyagrum.loadBN(xml)
        read_influence_diagram(limid) ;; pyagrum.loadID(limid)
        write_bif(net, bif + "2") ;; pyagrum.saveBN(bn, bif + "2.bif")
        write_xmlbif(net, xml + "2") ;; pyagrum.saveBN(bn, xml + "2.bifxml")
        learn_network(structure, df, 1) ;; pyagrum.BNLearner(df, bn).useSmoothingPrior(1).learnParameters(bn)
        learn_network(structure, df.drop(columns=B.name), 1, start=net, steps=5)
    """),
    "plots": (inputs.diagram, (5, 30, 300), FLOATS, """
        plots.network(net).figure.canvas.draw()
        plots.influence_diagram(diagram).figure.canvas.draw()
        plots.bars(net.prior_distribution(A, Z)).figure.canvas.draw()
    """),
    "diagram": (inputs.diagram, (5, 30, 300), ALL, """
        InfluenceDiagram(*parts)
        str(diagram.solve())
        diagram.solve(b)
        diagram.expected_utility(d, c, E.eq(True))
        diagram.mu(E)
        diagram.value_of_information(A, b)
        diagram.posterior(a, z)
        diagram.to_network(d, E.eq(True))
        [diagram.thresholds(s) for s in diagram.free_symbols]
    """),
    "belief": (inputs.belief, (4, 100, 1000), ALL, """
        MassFunction(body, frame) ;; pybelief.MassFunction(frame, named_focal_elements=body)
        ^2 m.combine(other) ;; pm.combine_dempster(po)
        ^2 m.conflict(other) ;; pm.conflict(po)
        m.belief(half), m.plausibility(half), m.commonality({"e0"}) ;; pm.belief(half), pm.plausibility(half), pm.commonality({"e0"})
        m.pignistic() ;; pm.pignistic()
        m.condition(half) ;; pm.condition(half)
        m.discount(0.25) ;; pm.discount(0.25)
        dict(m.items()) ;; pm.focal_sets()
        repr(m) ;; repr(pm)
        deng_entropy(m) ;; pm.entropy_deng()
        weighted_hartley(m)
        ^2 confusion(m), dissonance(m)
        ^2 discord(m), strife(m)
        ^2 george_pal_conflict(m)
    """),
    "quantum": (inputs.quantum, (2, 8, 80), ALL, """
        model.posterior(a, z).classical
        p.evaluate(angles)
        repr(p), p._repr_latex_()
        ^2 p.expr, p.interference
        ^2 p.subs({p.phases[0]: 1})
        ^2 p.diff(p.phases[0])
        ^2 str(p.derivation())
        p.bounds(), p.maximize()
        p.solve(p.classical)
        p.bounds(subject_to={p.phases[0]: 0, p.phases[1]: (0, 1)})
        p.maximize(subject_to={q: (None, 0.6)})
        p.subs({p.phases[1]: 1}).bounds()
        p.damped(0.9).bounds()
        p.symbolic_bounds()
        (2 * p - q).bounds()
        solve({p: p.classical})
        model.expectation(B, z).bounds()
        model.posterior_distribution(A, z).evaluate(angles)
        model.with_angles({(B,): angles}).posterior(a, z)
        ^2 model.state([*angles] * 4).collapse(z).partial_trace(B)
        maximum_uncertainty_rule(two), similarity_rule(two)
        belief_entropy_rule(QuantumFullJointModel([0.43, 0.07, 0.37, 0.13], A, Z).prior(z))
        quarter_rule(two, 1), interference_coefficient(two, 0.5), two.solve_cos(0.5)
        ^2 str(derive_union(n)), str(derive_total_probability(n))
        plots.sweep(p), plots.phase_map(p), plots.phasors(p, angles), plots.bounds([p, q])
    """),
    "formulas": (inputs.quantum, (2, 4, 40), ALL, """
        ^2 (p - p.classical).factor()
        ^2 p.simplify()
        ^2 p.series(p.phases[0], 0, 3)
        p.average()
        (p - q).average()
        ^2 p.average(p.phases[0])
        ^2 p.subs({p.phases[0] - p.phases[1]: theta})
        model.with_angles({(B,): [theta] + [0] * (n - 1)}).posterior(a, z)
        model.posterior_distribution(A, z).damped(0.5).evaluate(angles)
        model.prior_distribution(Z, coherent=True).evaluate([*angles] * 4)
        ^2 model.prove(p >= 0)
        ^2 model.prove(p <= p.classical)
        ^2 model.equal(p + model.posterior(~a, z), 1)
        plots.sweep(p.damped(theta), theta, angles)
        plots.explore(p)
    """),
    "local": (inputs.local, (4, 10, 100), FLOATS, """
        net.posterior(a, z).evaluate(angles)
        repr(net.posterior(a, z))
        net.posterior(a, z).maximize()
        net.posterior(a, z).bounds()
        net.with_angles(angles).posterior(a, z)
        qid.expected_utility(d).evaluate(angles)
        qid.best_action(D, angles)
        qid.angles_favouring(d)
        plots.action_map(qid, D)
    """),
    "hilbert": (inputs.hilbert, (2, 8, 80), ALL, """
        ^3 HilbertSpaceModel(state, parts)
        ^3 HilbertSpaceModel(mixed, parts)
        ^2 model.prior(a, b), model.prior_distribution(A, B, A.again())
        ^3 model.compatible(A, B), model.collapse(a), model.is_valid()
        ^3 model.expectation(A * B, observed=[A, B])
        ^2 repr(model)
        ^3 HilbertSpaceModel(mixed, parts).prior_distribution(A, B)
        ^3 HilbertSpaceModel(mixed, parts | {A: effects(unsharp)}).prior_distribution(A, B)
        ^3 HilbertSpaceModel(mixed, parts | {A: instrument(kraus)}).prior_distribution(A, B)
        ^3 evolution(H, 2).matrix
        ^3 evolution(H, t).matrix
        ^3 HilbertSpaceModel(state, {A: projectors(evolution(H, t).H, halves)}).subs(t=2).prior(a)
        ^3 model.equal(model.prior(a) + model.prior(~a), 1)
    """),
    "dynamics": (inputs.dynamics, (4, 16, 160), FLOATS, """
        ^3 MarkovModel(A, Act, [0.3, 0.7], K).prior_distribution(Act)
        ^3 markov.trajectory(numpy.linspace(0, 2, 100))
        ^3 plots.trajectory(markov)
        ^3 MarkovProcess(K).transition(2)
        ^3 MarkovProcess(K).to_chain(CPT.uniform(RandomVariable("X", range(n))), 2)
        QuantumDynamicalModel(A, B, [0.5, 0.5], (0.5, 0.5), 2).prior(b)
        EvidentialMarkovModel(A, B, [0.8, 0.2], 0.4, 0.2, True).prior(b)
    """),
    "fitting": (inputs.fitting, (3, 4, 40), FLOATS, """
        ObservedTable.from_frame(df, A, B, count=False) ;; df.value_counts(["Q0", "Q1"])
        tables_from_frame(df, A, given=B, by="person")
        marginal_selectivity(tables)
        contextuality(tables)
        joint_exists(tables)
        fit(JointFamily(*V), tables)
        ^2 fit(coins, tables)
        ^2 fit(NetworkFamily({v: V[i - 1 : i] if i else [] for i, v in enumerate(V)}), tables)
        qq_test(*pair), likelihood_ratio_test(fit(NetworkFamily({A: [], B: []}), pair), fit(JointFamily(A, B), pair))
        fit(MarkovFamily(A, B), pair[0])
        fit(EvidentialMarkovFamily(A, B, True), pair[0])
        fit(QuantumDynamicalFamily(A, B), pair[0])
        fit_each(JointFamily(A, B), people)
        ^2 fit(JointFamily(A, B), people)
    """),
    "result": (inputs.result, (4, 8, 80), FLOATS, """
        ^2 fit(JointFamily(A, B), tables)
        ^2 repr(result)
        ^3 result.intervals()
        ^2 result.predict(A, given=b, level=0.9), result.determines(A)
        ^2 result.bootstrap(resamples=50)
        ^2 compare({"joint": JointFamily(A, B), "apart": NetworkFamily({A: [], B: []})}, tables, folds=3)
        ^3 fit(HilbertFamily(base=[B], rotated={A: Rotation(B, ranks=[B.size // 2] * 2)}), tables)
        ^2 fit(InterferenceFamily(A, B), [tables[0], ObservedTable([40, 60], A)])
        result.score(tables), ObservedTable.simulate(result.model, A, B, n=1000)
        plots.observed_against_predicted(result), plots.comparison(compare({"joint": JointFamily(A, B)}, tables))
    """),
    "likelihood": (inputs.result, (4, 8, 80), FLOATS, """
        result.log_likelihood_function()
        ^2 result.log_likelihood_function()(numpy.full((1000, n - 1), 0.3))
        ^2 [f(f.from_unit_cube([0.3] * (n - 1))) for f in [result.log_likelihood_function()] * 100]
    """),
    "chain": (inputs.chain, (3, 10, 100), ALL, """
        ^3 chain.after(50)
        ^3 chain.after(5, given=X)
        chain.after(steps)
        ^3 chain.stationary()
        ^3 chain.limit()
        ^3 chain.reaches(X.eq(1)), chain.steps_to(X.eq(1))
        ^3 chain.steps_to(X.eq(1), given=X)
        ^3 str(chain.waiting_time(X.eq(1)))
        ^3 chain.waiting_time(X.eq(1))[20]
        ^3 chain.return_time()
        ^2 chain.classes
        ^3 chain.is_reversible
        ^3 ruin.reaches(X.eq(0), given=X)
        ^3 ruin.visits(given=X)
        ^3 ruin.limit()
        ruin.after(steps)
    """),
    "hidden": (inputs.hidden, (10, 100, 1000), ALL, """
        ^2 hmm.filter(seen)
        ^2 hmm.smooth(seen)
        ^2 hmm.most_likely(seen), hmm.log_likelihood(seen)
        ^2 several.filter(reports).marginal(H)
        ^2 several.smooth(frame)
        hmm.total_log_likelihood([seen[k : k + 10] for k in range(0, n, 10)])
        particle_filtering(hmm, seen)
        hmm.unroll(n)
    """),
    "sequences": (inputs.hidden, (100, 1000, 10_000), ALL[:2], """
        sample(hmm, n), sample(hmm.chain, n)
        learn_chain(E, seen)
        learn_hmm(H, E, seen, start=hmm, steps=1)
        learn_hmm(H, E, seen, start=hmm)
        learn_hmm(H, E, seen)
    """),
    "judgements": (inputs.judgements, (1, 4, 40), FLOATS, """
        str(fit(noisy, said))
        fit(noisy, said).intervals()
        fit(noisy, said).predict(a & b)
        fit(noisy, said).bootstrap()
        fit(JointFamily(A, B), said)
        ^2 str(fit(noisy, people, shared="d"))
        compare({"plain": beliefs, "noisy": noisy}, said, folds=5)
        str(compare_each({"plain": beliefs, "noisy": noisy}, people))
        likelihood_ratio_test(fit(noisy, said, fixed={"d": 0.4}), fit(noisy, said))
    """),
}  # fmt: skip


class OutOfTime(BaseException):
    pass


def expire(*_):
    raise OutOfTime


def public_names():
    names = {name: importlib.import_module(name) for name in ("lea", "numpy", "pickle")}
    names.update(pyagrum=inputs.pyagrum, pybelief=inputs.pybelief)
    for package in ["classical", "belief", "dynamics", "fitting", "formats", "hilbert", "quantum"]:
        module = importlib.import_module(f"aimaq.{package}")
        names.update({name: getattr(module, name) for name in module.__all__})
    aimaq = importlib.import_module("aimaq")
    names.update({name: getattr(aimaq, name) for name in aimaq.__all__})
    return dict(names, plots=importlib.import_module("aimaq.plots"), reduce=reduce, xor=xor)


NAMES = public_names()


def cold(names):
    """A function that gives `names` anew. Pickles hold no caches. Peers' objects are shared."""
    ours = {k: v for k, v in names.items() if type(v).__module__.startswith("aimaq") or k in LISTS}
    frozen = pickle.dumps(ours)

    def fresh():
        copies = pickle.loads(frozen)
        getattr(copies.get("net"), "graph", None)  # a network makes it when it is built
        return {**NAMES, **names, **copies}

    return fresh


def measure(call, fresh, limit, profile=None):
    """The median time of `call`, or a word on why it has none."""
    code, times, start = compile(call, "<call>", "eval"), [], time.process_time()
    while len(times) < 2 or time.process_time() < start + REPEAT:
        names = fresh()
        clear_cache()
        gc.freeze()  # or a call pays for collecting the inputs
        try:
            signal.setitimer(signal.ITIMER_REAL, limit)
            before = time.process_time()
            profile.runcall(eval, code, names) if profile else eval(code, names)
            times.append(time.process_time() - before)
        except OutOfTime:
            return f">{limit:g} s"
        except Exception as error:
            return "refused" if isinstance(error, NAMES["AimaqError"]) else type(error).__name__
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            gc.unfreeze()
            matplotlib.pyplot.close("all")
        if times[-1] > 20 * REPEAT:
            break
    return statistics.median_low(times)


def sweep(line, cases, kind, limit, profiled):
    power, line = (int(line[1]), line[3:]) if line[0] == "^" else (1, line)
    call, _, peer = line.partition(" ;; ")
    cells, times = [], []
    for fresh in cases:
        ours = measure(call, fresh, limit)
        cells.append(ours if isinstance(ours, str) else duration(ours))
        if isinstance(ours, str):
            break
        times.append(ours)
        if peer and (kind == "floats" or "pmf" in peer or "die" in peer):
            theirs = measure(peer, fresh, limit)
            cells[-1] += f" ({theirs})" if isinstance(theirs, str) else f" {theirs / ours:,.2f}x"
            if isinstance(theirs, str) or theirs > limit / 10:  # compiled code ignores the limit
                peer = ""
    grows = len(times) == 3 and times[2] > max(NOTICED, SLACK * 10**power * times[1])
    print(f"{call[:60]:60}", *(f"{cell:>17}" for cell in cells), "GROWS" * grows, flush=True)
    if profiled:
        measure(call, fresh, limit, profile := cProfile.Profile())
        pstats.Stats(profile).sort_stats("cumulative").print_stats("aimaq", 12)


def main(arguments):
    options = dict(a[2:].partition("=")[::2] for a in arguments if a.startswith("--"))
    limit = float(options.get("limit", 2))
    signal.signal(signal.SIGALRM, expire)
    for part in [a for a in arguments if not a.startswith("--")] or PARTS:
        build, sizes, kinds, table = PARTS[part]
        lines = [line.strip() for line in table.strip().splitlines()]
        lines = [line for line in lines if options.get("only", "") in line]
        for kind in [k for k in kinds if k in options or not options.keys() & set(ALL)]:
            print(f"\n{part + ', ' + kind:60}", *(f"{n:17,}" for n in sizes))
            cases = [cold(build(n, kind)) for n in sizes]
            for line in lines:
                sweep(line, cases, kind, limit, "profile" in options)


if __name__ == "__main__":
    main(sys.argv[1:])
