"""Summing out every item's slope and difficulty, for ``collapse``.

The sum is exact, as in ``comb``. Lay one comb through an item's log slope, and another through its
difficulty. Which pair of teeth it sits on is then a discrete unknown.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from dare_teach.engines.gibbs.arithmetic import HALF, ONE, ZERO, exp, f32, normal
from dare_teach.engines.gibbs.comb import lay_comb
from dare_teach.engines.gibbs.compiling import on_disk
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.likelihood import chance_wrong
from dare_teach.engines.gibbs.priors import MAX_LOG_SLOPE
from dare_teach.engines.gibbs.state import (
    DIFFICULTY,
    LOG_SLOPE,
    LOGIT_GUESS,
    MU_A,
    MU_B,
    SIGMA_A,
    SIGMA_B,
    State,
)
from dare_teach.model import under_ceiling

SLOPES, DIFFICULTIES = 12, 16  # teeth
REACH = 4.5  # of the combs, in sds of the population
FINE = 1.5  # difficulties lie closest together within this of 0, where the people are
MOST_ANSWERS = 100  # an item with more is held where it is


class Combs(NamedTuple):
    log_slope: np.ndarray  # (item, tooth)
    difficulty: np.ndarray  # (item, tooth)
    weight: np.ndarray  # (item, slope's tooth, difficulty's tooth) all that counts but the prior


def lay_combs(data: Data, s: State, usual: np.ndarray) -> Combs:
    """The combs span the ``usual`` population, which must not follow the present one."""
    sigma_a, sigma_b = np.exp(usual[[SIGMA_A, SIGMA_B]])
    gap = 2 * REACH * max(sigma_a, 0.4) / SLOPES
    log_slope = f32(usual[MU_A]) + lay_comb(s.items[LOG_SLOPE] - usual[MU_A], SLOPES, gap)
    gap = 2 * np.arcsinh((abs(usual[MU_B]) + REACH * sigma_b) / FINE) / DIFFICULTIES
    even = lay_comb(np.arcsinh(s.items[DIFFICULTY] / FINE), DIFFICULTIES, gap)
    difficulty, spacing = FINE * np.sinh(even), np.cosh(even)
    held = data.answered > MOST_ANSWERS  # all their teeth are in one place
    log_slope[held], difficulty[held] = s.items[[LOG_SLOPE, DIFFICULTY]][:, held, None]

    key_weight = data.log_key_prior + s.log_split
    key_weight = np.exp(key_weight - key_weight.max(axis=0))
    weight = np.ones((len(s.key), SLOPES, DIFFICULTIES), f32)
    by_pair = weight.reshape(len(s.key), -1)
    slope = under_ceiling(np.exp(log_slope.clip(max=MAX_LOG_SLOPE)), data.ceiling)
    curves = slope, difficulty, expit(-s.items[LOGIT_GUESS]).astype(f32)
    room = np.empty((3, by_pair.shape[1]), f32), np.empty((3, by_pair.shape[1]))
    weigh_pairs(data, s.ability.astype(f32), curves, key_weight, room, by_pair)
    weight *= spacing[:, None, :]
    return Combs(log_slope, difficulty, weight)


@on_disk
def weigh_pairs(
    data: Data,
    ability: np.ndarray,
    curves: tuple[np.ndarray, np.ndarray, np.ndarray],
    key_weight: np.ndarray,
    room: tuple[np.ndarray, np.ndarray],
    weight: np.ndarray,
) -> None:
    """Each pair of teeth's share of its item's likelihood, with the key summed out."""
    slopes, difficulties, misses = curves
    slope, difficulty, wrong = room[0][0], room[0][1], room[0][2]
    # The chance of the answers so far: if all are wrong, if this option is the key, and summed
    # over the keys before it.
    all_wrong, this_key, total = room[1][0], room[1][1], room[1][2]
    pairs = weight.shape[1]
    for j in range(len(weight)):
        if data.answered[j] > MOST_ANSWERS:
            continue
        for a in range(SLOPES):
            for b in range(DIFFICULTIES):
                slope[a * DIFFICULTIES + b] = slopes[j, a]
                difficulty[a * DIFFICULTIES + b] = difficulties[j, b]
        for c in range(pairs):
            all_wrong[c], total[c] = 1.0, 0.0
        n = data.first_voter[j]
        for k in range(int(data.n_options[j])):
            for c in range(pairs):
                this_key[c] = all_wrong[c] * key_weight[k, j]
            for _ in range(int(data.counts[k, j])):
                own_ability, own_misses = ability[data.voter[n]], misses[j] * data.voter_lean[n]
                n += 1
                for c in range(pairs):
                    guessing = normal(slope[c] * (own_ability - difficulty[c]))[0]
                    wrong[c] = chance_wrong(guessing, own_misses)
                for c in range(pairs):
                    chance = np.float64(wrong[c])
                    this_key[c] *= 1 - chance
                    all_wrong[c] *= chance
                    total[c] *= chance
            for c in range(pairs):
                total[c] += this_key[c]
        whole = 1e-300
        for c in range(pairs):
            whole += total[c]
        for c in range(pairs):
            weight[j, c] = total[c] / whole + 1e-20


@on_disk
def sum_out_teeth(
    combs: Combs, population: np.ndarray, by_tooth: np.ndarray, scores: np.ndarray
) -> float:
    """The population's log-likelihood. Each item's gradient of it goes into ``scores``.

    ``by_tooth`` is room for three numbers at each of a difficulty's teeth.
    """
    mu_a, sigma_a = f32(population[MU_A]), f32(math.exp(population[SIGMA_A]))
    mu_b, sigma_b = f32(population[MU_B]), f32(math.exp(population[SIGMA_B]))
    z_b, prior_b, weight_b = by_tooth[0], by_tooth[1], by_tooth[2]
    height = 0.0
    for j in range(len(scores)):
        for b in range(len(z_b)):
            z_b[b] = (combs.difficulty[j, b] - mu_b) / sigma_b
            prior_b[b], weight_b[b] = exp(-HALF * z_b[b] * z_b[b]), ZERO
        total = sum_a = squares_a = sum_b = squares_b = ZERO
        for a in range(SLOPES):
            z_a = (combs.log_slope[j, a] - mu_a) / sigma_a
            prior_a, weight_a = exp(-HALF * z_a * z_a), ZERO
            for b in range(len(z_b)):
                joint = prior_a * prior_b[b] * combs.weight[j, a, b]
                weight_a += joint
                weight_b[b] += joint
            total += weight_a
            sum_a += weight_a * z_a
            squares_a += weight_a * z_a * z_a
        for b in range(len(z_b)):
            sum_b += weight_b[b] * z_b[b]
            squares_b += weight_b[b] * z_b[b] * z_b[b]
        scores[j, MU_A], scores[j, SIGMA_A] = sum_a / total / sigma_a, squares_a / total - ONE
        scores[j, MU_B], scores[j, SIGMA_B] = sum_b / total / sigma_b, squares_b / total - ONE
        height += math.log(np.float64(total)) - population[SIGMA_A] - population[SIGMA_B]
    return height
