"""Log prior densities, of the parameters as the state holds them, up to a constant."""

import math

import numpy as np

from dare_teach.engines.gibbs.metropolis import inlined, jit
from dare_teach.engines.gibbs.state import DIFFICULTY, GUESS, LOG_SLOPE, Data, P, State

MAX_LOG_SLOPE = 60.0  # keeps the slope within float32, even under the blog's priors


@inlined
def spreads(p: np.ndarray) -> tuple[float, float, float, float]:
    """The mean and sigma of log slope, then those of difficulty."""
    return p[P.MU_A], math.exp(p[P.SIGMA_A]), p[P.MU_B], math.exp(p[P.SIGMA_B])


@jit
def item_priors(items: np.ndarray, population: np.ndarray) -> np.ndarray:
    """The log density of each item's log slope and difficulty, given the population."""
    over_a, over_b = math.exp(-population[P.SIGMA_A]), math.exp(-population[P.SIGMA_B])
    density = np.empty(len(items))
    for j in range(len(items)):
        a = (items[j, LOG_SLOPE] - population[P.MU_A]) * over_a
        b = (items[j, DIFFICULTY] - population[P.MU_B]) * over_b
        density[j] = -(a * a + b * b) / 2 - population[P.SIGMA_A] - population[P.SIGMA_B]
        if abs(items[j, LOG_SLOPE]) > MAX_LOG_SLOPE:
            density[j] = -np.inf
    return density


@jit
def prior_gains(data: Data, s: State, new: np.ndarray) -> np.ndarray:
    """Each new item's log prior, less the old. A guess share is Beta(alpha, (K - 1) alpha)."""
    items, alpha, lured, n_options = s.items, data.alpha_key, data.lured, data.n_options
    gain, before = item_priors(new, s.population), item_priors(items, s.population)
    for j in range(len(items)):
        gain[j] -= before[j]
        if not 0 < new[j, GUESS] < 1:
            gain[j] = -np.inf
        elif lured[j] and new[j, GUESS] != items[j, GUESS]:
            hits = math.log(new[j, GUESS] / items[j, GUESS])
            misses = math.log((1 - new[j, GUESS]) / (1 - items[j, GUESS]))
            gain[j] += (alpha - 1) * hits + ((n_options[j] - 1) * alpha - 1) * misses
    return gain


@jit
def population_prior(data: Data, population: np.ndarray) -> float:
    density = 0.0
    for n, x in enumerate(population):
        location, scale = data.prior[n, 0], data.prior[n, 1]
        if n in (P.SIGMA_A, P.SIGMA_B):
            density += x  # the Jacobian of holding a sigma as its log
            x = math.exp(x)
            if data.uniform:
                density += 0.0 if x < scale else -np.inf
                continue
        density -= ((x - location) / scale) ** 2 / 2
    return density


@jit
def wrong_shares(data: Data, alpha: float, out: np.ndarray) -> None:
    """The compiled ``keys.log_wrong_shares``, for the items that have their own shares."""
    counts, base = data.counts, math.lgamma(alpha)
    for j in range(len(counts)):
        if not data.lured[j]:
            continue
        k, total, answered = data.n_options[j], 0.0, data.answered[j]
        for option in range(k):
            n = counts[j, option]
            out[j, option] = math.lgamma(alpha + n) - base if n else 0.0
            total += out[j, option]
        total += math.lgamma((k - 1) * alpha)
        unchosen = math.lgamma((k - 1) * alpha + answered)
        for option in range(k):
            n = counts[j, option]
            rest = math.lgamma((k - 1) * alpha + answered - n) if n else unchosen
            out[j, option] = total - out[j, option] - rest
