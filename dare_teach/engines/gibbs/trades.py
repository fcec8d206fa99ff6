"""The steps that ``jumps`` tries for one item. They trade knowing against lucky guessing.

The answers fix the share of people who are wrong. That is the share who guess, Phi(threshold),
times the share of guesses that miss. Either can change if the other makes up for it, so the
posterior has a thin curved ridge, which a path follows slowly. These steps keep to the ridge.
"""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.arithmetic import f32, normal
from dare_teach.engines.gibbs.compiling import jit
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.item_curve import (
    THRESHOLD,
    Curve,
    draw_item,
    exact_loading,
    knowing_prior,
)
from dare_teach.engines.gibbs.state import LOG_SLOPE, LOGIT_GUESS


@jit
def propose_step(
    data: Data, population: np.ndarray, j: int, old: Curve, rng: Generator
) -> tuple[Curve, float]:
    """One of four kinds of step, and its log Jacobian, less the log odds of proposing it."""
    kind, size = int(4 * rng.random()), math.exp(-5 * rng.random())  # from long to short
    log_slope, threshold, gain, factor = old[LOG_SLOPE], old[THRESHOLD], 0.0, 1.0
    if kind == 0:  # a fresh curve
        log_slope, difficulty = draw_item(population, rng)
        threshold = difficulty * exact_loading(data, log_slope)
        gain = knowing_prior(data, population, old)
        gain -= knowing_prior(data, population, (log_slope, threshold, 0.0))
    elif kind == 1:  # a nudge
        log_slope += 2 * size * rng.standard_normal()
        threshold += size * rng.standard_normal()
    elif kind == 2:
        threshold += math.sqrt(size) * rng.standard_normal()
        log_slope, gain = slide(data, old, threshold)
    if not data.lured[j]:
        return (log_slope, threshold, old[LOGIT_GUESS]), gain
    if kind == 0 or kind == 3:  # suit the guess share to another key
        factor = wrong_answers(data, j, rng) / wrong_answers(data, j, rng)

    # Roughly, the share of guesses that miss is the wrong answers over the guesses.
    factor *= guesses(data, j, old[THRESHOLD]) / guesses(data, j, threshold)
    misses = 1 / (1 + math.exp(old[LOGIT_GUESS]))
    if not misses * factor < 1:
        return old, -np.inf
    hits_gain = math.log((1 - misses * factor) / (1 - misses))
    logit_guess = old[LOGIT_GUESS] + hits_gain - math.log(factor)
    return (log_slope, threshold, logit_guess), gain - hits_gain


@jit
def slide(data: Data, old: Curve, threshold: float) -> tuple[float, float]:
    """The log slope, at a new threshold, that keeps how being right varies with ability.

    That is the share who are wrong, times the loading, times density / Phi at the threshold.
    Also returns the log Jacobian. Both are NaN if no slope is steep enough.
    """
    guessing, density = normal(f32(-old[THRESHOLD]))
    new_guessing, new_density = normal(f32(-threshold))
    factor = np.float64(density / guessing) / (new_density / new_guessing)
    loading = factor * exact_loading(data, old[LOG_SLOPE])
    log_slope = -math.log(1 / (loading * loading) - 1 - data.wobble) / 2
    return log_slope, 2 * (log_slope - old[LOG_SLOPE] - math.log(factor))


@jit
def wrong_answers(data: Data, j: int, rng: Generator) -> float:
    """How many are wrong, plus ten, if the key is an option drawn by its votes plus one."""
    left, k = rng.random() * (data.answered[j] + data.n_options[j]), 0
    while k < data.n_options[j] - 1 and left >= data.counts[k, j] + 1:
        left -= data.counts[k, j] + 1
        k += 1
    return data.answered[j] - data.counts[k, j] + 10.0


@jit
def guesses(data: Data, j: int, threshold: float) -> float:
    """How many people guess, plus ten. The tens steady the ratios."""
    return data.answered[j] * normal(f32(-threshold))[0] + 10.0
