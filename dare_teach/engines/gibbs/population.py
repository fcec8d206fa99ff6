"""Moves of the population parameters, and of the scale that abilities and difficulties share."""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.compiling import jit
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.hamilton import ALPHA_STEP, HELD, SIGMA_PACE, STRETCH_STEP
from dare_teach.engines.gibbs.likelihood import log_likelihood, set_curves
from dare_teach.engines.gibbs.metropolis import accept, onward, overwrite
from dare_teach.engines.gibbs.priors import MAX_LOG_SLOPE, prior_gain
from dare_teach.engines.gibbs.state import (
    ALPHA,
    DIFFICULTY,
    LOG_SLOPE,
    LOGIT_GUESS,
    MU_A,
    MU_B,
    SIGMA_A,
    SIGMA_B,
    Room,
    State,
)


@jit
def draw_population(data: Data, s: State, rng: Generator) -> None:
    """Draw each mean and sigma given the items. This is enough when the data pin the items."""
    p, n_items = s.population, len(s.key)
    for row, mu, sigma in ((LOG_SLOPE, MU_A, SIGMA_A), (DIFFICULTY, MU_B, SIGMA_B)):
        each, prior = math.exp(-2 * p[sigma]), 1 / (data.prior[mu, 1] * data.prior[mu, 1])
        precision, pull = n_items * each + prior, data.prior[mu, 0] * prior
        for j in range(n_items):
            pull += s.items[row, j] * each
        p[mu] = pull / precision + rng.standard_normal() / math.sqrt(precision)

        squares = 0.0
        for j in range(n_items):
            gap = s.items[row, j] - p[mu]
            squares += gap * gap
        new = math.log(squares / (2 * rng.standard_gamma(n_items / 2))) / 2  # as if with no prior
        if accept(prior_gain(data, sigma, p[sigma], new), rng):
            p[sigma] = new


@jit
def shift(data: Data, s: State, rng: Generator) -> None:
    """Add one number to every ability and difficulty. Only the priors have a say in it."""
    prior = 1 / (data.prior[MU_B, 1] * data.prior[MU_B, 1])
    precision, pull = len(s.ability) + prior, (data.prior[MU_B, 0] - s.population[MU_B]) * prior
    for i in range(len(s.ability)):
        pull -= s.ability[i]
    distance = pull / precision + rng.standard_normal() / math.sqrt(precision)
    s.population[MU_B] += distance
    for i in range(len(s.ability)):
        s.ability[i] += distance
    for j in range(len(s.key)):
        s.items[DIFFICULTY, j] += distance


@jit
def stretch(
    data: Data, s: State, room: Room, settings: np.ndarray, rng: Generator, rate: float
) -> None:
    """Multiply abilities and difficulties by one factor, and divide the slopes by it.

    Then no answer's chance would change. But the ceiling holds the steeper slopes back, so their
    raw values must move further. It is nearly enough to move their mean as if it were one raw slope
    under a ceiling, of 1 / sqrt(HELD), and to narrow their sigma in step with that.
    """
    p, new = s.population, room.proposed
    change = settings[STRETCH_STEP] * (0.5 + rng.random())
    factor = math.exp(change)
    held = settings[HELD] * math.exp(2 * p[MU_A])
    further = math.log(1 + held * (1 - 1 / (factor * factor))) / 2
    # The Jacobian, less what the items' prior cancels.
    gain = (len(s.ability) + 1) * change - 2 * further
    moved = (
        p[MU_A] - change - further,
        p[MU_B] * factor,
        p[SIGMA_A] - further * settings[SIGMA_PACE],
        p[SIGMA_B] + change,
    )
    for which in range(len(moved)):
        gain += prior_gain(data, which, p[which], moved[which])
    narrowing = math.exp(moved[SIGMA_A] - p[SIGMA_A])
    for i in range(len(s.ability)):
        room.ability[i] = s.ability[i] * factor
        gain -= s.ability[i] * s.ability[i] * (factor * factor - 1) / 2
    for j in range(len(s.key)):
        new[LOG_SLOPE, j] = moved[MU_A] + (s.items[LOG_SLOPE, j] - p[MU_A]) * narrowing
        new[DIFFICULTY, j] = s.items[DIFFICULTY, j] * factor
        new[LOGIT_GUESS, j] = s.items[LOGIT_GUESS, j]
        gain -= s.evidence[j] if abs(new[LOG_SLOPE, j]) < MAX_LOG_SLOPE else np.inf
    set_curves(data, room, new)
    gain += log_likelihood(data, room, s.log_split, False)

    accepted = accept(gain, rng)
    settings[STRETCH_STEP] = onward(settings[STRETCH_STEP], gain, accepted, rate)
    if accepted:
        for which in range(len(moved)):
            p[which] = moved[which]
        for i in range(len(s.ability)):
            s.ability[i] *= factor
        overwrite(s.items[LOG_SLOPE], new[LOG_SLOPE])
        overwrite(s.items[DIFFICULTY], new[DIFFICULTY])
        overwrite(s.evidence, room.evidence)


@jit
def walk_alpha(
    data: Data, s: State, room: Room, settings: np.ndarray, rng: Generator, rate: float
) -> None:
    """A step for alpha. Given the key, only the counts of the wrong answers matter."""
    old = s.population[ALPHA]
    new = old + settings[ALPHA_STEP] * (0.5 + rng.random())
    new_split = room.by_key  # free at this point in the sweep
    lured_split(data, math.exp(new), new_split)
    gain = prior_gain(data, ALPHA, old, new)
    for j in range(len(s.key)):
        if data.lured[j]:
            gain += new_split[s.key[j], j] - s.log_split[s.key[j], j]
    accepted = accept(gain, rng)
    settings[ALPHA_STEP] = onward(settings[ALPHA_STEP], gain, accepted, rate)
    if accepted:
        s.population[ALPHA] = new
        for j in range(len(s.key)):
            for k in range(int(data.n_options[j]) if data.lured[j] else 0):
                s.log_split[k, j] = new_split[k, j]


@jit
def lured_split(data: Data, alpha: float, out: np.ndarray) -> None:
    """The compiled ``likelihood.log_split``, for the items that have their own guess shares."""
    unchosen = math.lgamma(alpha)
    for j in range(len(data.lured)):
        if not data.lured[j]:
            continue
        n_options = int(data.n_options[j])
        total = (n_options - 1) * alpha
        every_option = math.lgamma(total)
        for k in range(n_options):
            votes = data.counts[k, j]
            out[k, j] = math.lgamma(alpha + votes) - unchosen if votes else 0.0
            every_option += out[k, j]
        all_wrong = math.lgamma(total + data.answered[j])
        for k in range(n_options):
            votes = data.counts[k, j]
            wrong = math.lgamma(total + data.answered[j] - votes) if votes else all_wrong
            out[k, j] = every_option - out[k, j] - wrong
