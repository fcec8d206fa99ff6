"""JAGS, PyMC and NumPyro sample in rounds of equal length, until the chains have converged."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from arviz_stats.base import array_stats

from dare_teach.engines import Draws, Problem, Run
from dare_teach.engines.diagnostics import MIN_ESS, longer_run, problems
from dare_teach.engines.keys import complete_key
from dare_teach.model import POPULATION

MAX_ROUNDS = 10  # a chain can spend a whole round or two on an item's second peak
AMPLE_ESS = 1.5 * MIN_ESS  # an ESS is itself an estimate, so do not stop at the bare minimum


def sample_in_rounds(rounds: Iterator[Draws], problem: Problem, run: Run) -> Draws:
    """Take rounds until the draws pass the checks, or until more would not help.

    Where the user has chosen the number of draws, there is one round.
    """
    rng = np.random.default_rng(run.seeds)
    taken = []
    for _ in range(MAX_ROUNDS):
        taken.append(next(rounds))
        draws = complete_key(problem, end_to_end(taken), rng)
        if run.draws is not None:
            break
        if smallest_ess(draws) >= AMPLE_ESS and not any(problems(draws)):
            return replace(draws, converged=True)
        if not longer_run(draws):
            break
    return draws


def smallest_ess(draws: Draws) -> float:
    """The ESS of the slowest population parameter. It is NaN if a chain never moved."""
    with np.errstate(all="ignore"):
        each = [array_stats.ess(draws.posterior[name], method="bulk") for name in POPULATION]
    return float(np.min(each))


def end_to_end(rounds: list[Draws]) -> Draws:
    """Join each chain's rounds into one chain."""
    posterior = {}
    for name in rounds[0].posterior:
        posterior[name] = np.concatenate([part.posterior[name] for part in rounds], axis=1)
    diverging = [part.diverging for part in rounds if part.diverging is not None]
    return Draws(posterior, diverging=np.hstack(diverging) if diverging else None)
