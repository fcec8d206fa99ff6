"""Moves that step the population parameters and drag every item along.

Items that the data barely see follow the population, and the population follows them, so neither
can go far alone. A drag moves each item as far as its posterior would move: all the way if its
answers say nothing, and not at all if they pin it. That posterior is guessed at, as a normal
curve. A poor guess makes the moves slow, but never wrong.
"""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.likelihood import fit_of_items
from dare_teach.engines.gibbs.metropolis import accept, fast, jit, overwrite, stride, tuned
from dare_teach.engines.gibbs.priors import item_priors, population_prior, spreads
from dare_teach.engines.gibbs.state import DIFFICULTY, LOG_SLOPE, Data, P, State
from dare_teach.engines.gibbs.walks import loading

RIDGE = P.MU_B  # this mean needs no drag of its own, so it moves with two other parameters
# Roughly the precision that one answer adds to an item's log slope, and to its threshold.
ON_SLOPE, ON_THRESHOLD = 0.015, 0.2


@fast
def blend(mu: float, sigma: float, usual: float, precision: float) -> tuple[float, float]:
    """The mean and sd of a normal prior times a normal likelihood."""
    variance = 1 / (1 / sigma**2 + precision)
    return (mu / sigma**2 + usual * precision) * variance, math.sqrt(variance)


@fast
def carry_slopes(data: Data, s: State, new_p: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Keep each slope as many sds from its posterior mean. Returns how far each is stretched."""
    (mu, sigma, _, _), (new_mu, new_sigma, _, _) = spreads(s.population), spreads(new_p)
    usual, answered, stretch = s.usual, data.answered, np.empty(len(new))
    for j in range(len(new)):
        mean, sd = blend(mu, sigma, usual[0, j], ON_SLOPE * answered[j])
        new_mean, new_sd = blend(new_mu, new_sigma, usual[0, j], ON_SLOPE * answered[j])
        stretch[j] = new_sd / sd
        new[j, LOG_SLOPE] = new_mean + (new[j, LOG_SLOPE] - mean) * stretch[j]
    return stretch


@fast
def carry_difficulties(data: Data, s: State, new_p: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The same for each difficulty, whose posterior also moves with the slope in ``new``."""
    (_, _, mu, sigma), (_, _, new_mu, new_sigma) = spreads(s.population), spreads(new_p)
    items, usual, answered, stretch = s.items, s.usual, data.answered, np.empty(len(new))
    for j in range(len(new)):
        before, after = loading(items[j, LOG_SLOPE]), loading(new[j, LOG_SLOPE])
        precision = ON_THRESHOLD * answered[j]
        mean, sd = blend(mu, sigma, usual[1, j] / before, precision * before**2)
        new_mean, new_sd = blend(new_mu, new_sigma, usual[1, j] / after, precision * after**2)
        stretch[j] = new_sd / sd
        new[j, DIFFICULTY] = new_mean + (new[j, DIFFICULTY] - mean) * stretch[j]
    return stretch


@jit
def step_population(p: np.ndarray, which: int, step: float) -> tuple[np.ndarray, float]:
    """The population after a step along one of four paths, and the step's log Jacobian."""
    new = p.copy()
    if which == RIDGE:  # flatter slopes and a wider range of difficulty: they fit almost alike
        new[P.MU_A], new[P.SIGMA_B] = p[P.MU_A] + step, p[P.SIGMA_B] - step
        new[P.MU_B] = p[P.MU_B] * math.exp(-step)
        return new, -step
    if which == P.MU_A:
        new[which] += step
        return new, 0.0
    # asinh(sigma) is like sigma near 0, and like its log far out. Below 0 this is NaN, and refused.
    new[which] = math.log(math.sinh(math.asinh(math.exp(p[which])) + step))
    return new, math.log(loading(p[which]) / loading(new[which]))


@jit
def drag(data: Data, s: State, rng: Generator, rate: float, which: int) -> None:
    """Step the population, and carry the items along.

    The steps go on in one direction until one is refused, which covers ground faster than a walk.
    """
    p, new, step = s.population, s.items.copy(), s.population_step[which] * abs(stride(rng))
    new_p, log_jacobian = step_population(p, which, step)
    slopes = carry_slopes(data, s, new_p, new)
    difficulties = carry_difficulties(data, s, new_p, new)

    fit = fit_of_items(data, s, new, s.key)
    old_prior, new_prior = item_priors(s.items, p), item_priors(new, new_p)
    gain = population_prior(data, new_p) - population_prior(data, p)
    for j in range(len(new)):
        gain += fit[j] - s.item_fit[j] + new_prior[j] - old_prior[j]
        log_jacobian += math.log(slopes[j] * difficulties[j])
    accepted = accept(gain + log_jacobian, rng)
    size = tuned(abs(s.population_step[which]), accepted, 0.42, rate)
    s.population_step[which] = math.copysign(size, step if accepted else -step)
    if accepted:
        overwrite(p, new_p)
        overwrite(s.items, new)
        overwrite(s.item_fit, fit)
