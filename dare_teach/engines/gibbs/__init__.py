"""A sampler made for this model, compiled with numba. It takes several kinds of move in turn.

Start at ``sweep``, which lists the moves. This module runs the chains on threads until they have
converged.
"""

import os
from dataclasses import replace
from functools import partial

import numpy as np
from numba.core import event

from dare_teach.engines import Draws, Problem, Run
from dare_teach.engines.chains import Threads, progress_bar
from dare_teach.engines.diagnostics import problems
from dare_teach.engines.gibbs.chain import Chain
from dare_teach.engines.gibbs.compiling import CompileNotice
from dare_teach.engines.gibbs.data import make_data
from dare_teach.engines.gibbs.hamilton import STEP
from dare_teach.engines.gibbs.state import ALPHA, NAMES, SIGMA_A
from dare_teach.engines.gibbs.store import Store
from dare_teach.engines.gibbs.sweep import row_length, unpack
from dare_teach.model import POPULATION, Model

TUNE, TUNE_IF_HUGE, TUNE_IF_LONG = 150, 100, 50  # sweeps


def sample(problem: Problem, model: Model, run: Run) -> Draws:
    """Warm up, then sample until the diagnostics pass or the cap is reached."""
    data = make_data(problem, model)
    usual_tune = TUNE_IF_LONG if problem.is_long else TUNE_IF_HUGE if problem.is_huge else TUNE
    tune = usual_tune if run.tune is None else run.tune
    notice = event.install_listener("numba:compile", CompileNotice(run.progress))
    with notice, progress_bar(len(run.seeds) * (tune + (run.draws or TUNE)), run.progress) as bar:
        threads = Threads(os.process_cpu_count(), bar)
        chains = [
            Chain(problem, data, start, seed, threads.tick)
            for start, seed in zip(run.starts, run.seeds, strict=True)
        ]
        threads.run([partial(chain.warm_up, tune) for chain in chains])
        if problem.is_huge:  # there, a poor start can last thousands of sweeps
            leader = max(chains, key=lambda chain: chain.state.evidence.sum())
            threads.run([partial(chain.catch_up, leader, tune // 4) for chain in chains])
        step = np.median([chain.path.settings[STEP] for chain in chains])  # steadier than one's own
        for chain in chains:
            chain.path.settings[STEP] = step

        length = row_length(problem.n_people, len(problem.n_options))
        cost = max(chain.sweep_cost for chain in chains)
        store = Store(length, cost, len(chains), run.draws)
        while True:
            bar.total = len(chains) * (tune + store.sweeps)
            empty_rows = store.rows[:, store.filled : store.target]
            pairs = zip(chains, empty_rows, strict=True)
            threads.run([partial(chain.fill, rows, store.thin) for chain, rows in pairs])
            draws = collect(chains, store, model)
            at_cap = store.sweeps >= store.cap
            if at_cap or not any(problems(draws)):
                break
            store.grow()
    posterior = {name: np.ascontiguousarray(values) for name, values in draws.posterior.items()}
    return replace(draws, posterior=posterior, converged=not at_cap)


def collect(chains: list[Chain], store: Store, model: Model) -> Draws:
    """The draws so far."""
    values = unpack(store.rows[:, : store.target], len(chains[0].state.ability))
    total = np.array([chain.state.key_total.T for chain in chains])
    trace = np.array([np.concatenate(chain.trace) for chain in chains])
    trace[..., SIGMA_A:ALPHA] = np.exp(trace[..., SIGMA_A:ALPHA])
    population = {name: trace[..., NAMES.index(name)] for name in POPULATION}
    return Draws(
        posterior={name: values[name] for name in [*model.unknowns, "key"]},
        key_probability=total / total.sum(axis=-1, keepdims=True),
        trace=population if store.short_of_memory else None,
        short_of_memory=store.short_of_memory,
        length=store.sweeps,
    )
