"""Combs through the abilities: to sum them out for ``jumps``.

The sum is exact. Lay a comb of evenly spaced values through each person's present ability. Which
tooth the person sits on is then a discrete unknown, to be summed out and drawn again afterwards.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from dare_teach.engines.gibbs.arithmetic import ONE, ZERO, exp, f32, log, normal
from dare_teach.engines.gibbs.compiling import fast, on_disk
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.item_curve import THRESHOLD, Curve, curve_of
from dare_teach.engines.gibbs.likelihood import chance_wrong, slope_from
from dare_teach.engines.gibbs.state import LOG_SLOPE, LOGIT_GUESS, State

TEETH, GAP = 16, 0.5


class Comb(NamedTuple):
    teeth: np.ndarray  # (person, tooth)
    weight: np.ndarray  # (person, tooth) each tooth's probability


class Tally(NamedTuple):
    """One item's answers in groups, sorted by option. A group may be a single answer."""

    first: np.ndarray  # (option + 1,) where each option's groups begin
    size: np.ndarray  # (group,)
    wrong: np.ndarray  # (group,) the chance of a wrong answer
    by_key: np.ndarray  # (option,) each key's probability


@fast
def shape_of(data: Data, curve: Curve) -> tuple[f32, f32, f32]:
    """A curve's slope, its intercept, and the chance that a guess misses."""
    slope = slope_from(f32(curve[LOG_SLOPE]), f32(data.wobble))
    intercept = f32(curve[THRESHOLD]) * np.sqrt(ONE + slope * slope)
    return slope, intercept, ONE / (ONE + exp(f32(curve[LOGIT_GUESS])))


@fast
def chance_at(shape: tuple[f32, f32, f32], lean: f32, is_key: bool, ability: f32) -> f32:
    """The chance that an answer is right, or wrong, as it is."""
    slope, intercept, misses = shape
    wrong = chance_wrong(normal(slope * ability - intercept)[0], misses * lean)
    return ONE - wrong if is_key else wrong


@on_disk
def add_answers(data: Data, s: State, teeth: np.ndarray, log_weight: np.ndarray) -> None:
    """Add the log-likelihood of each (person, tooth), up to a constant for each person."""
    n = 0
    for j in range(len(s.key)):
        shape = shape_of(data, curve_of(data, s.items, j))
        for k in range(int(data.n_options[j])):
            for _ in range(int(data.counts[k, j])):
                i, lean, is_key = data.voter[n], data.voter_lean[n], k == s.key[j]
                n += 1
                middle = log_weight[i, TEETH // 2]  # taken off, or long sums would lose digits
                for t in range(teeth.shape[1]):
                    log_weight[i, t] += log(chance_at(shape, lean, is_key, teeth[i, t])) - middle


def lay_comb(data: Data, s: State) -> Comb:
    """A comb through each ability. It is the same from any one of its teeth."""
    lowest = s.ability - GAP * ((s.ability / GAP + TEETH / 2) % TEETH // 1)
    teeth = lowest.astype(f32)[:, None] + GAP * np.arange(TEETH, dtype=f32)
    log_weight = -(teeth**2) / 2
    add_answers(data, s, teeth, log_weight)
    return Comb(teeth, softmax(log_weight, axis=1))


@fast
def reweigh(data: Data, comb: Comb, j: int, curve: Curve, key: int, include: bool) -> None:
    """Multiply the weights by the chances of item j's answers, or else divide those out."""
    shape, n = shape_of(data, curve), data.first_voter[j]
    for k in range(int(data.n_options[j])):
        for _ in range(int(data.counts[k, j])):
            i, lean, total = data.voter[n], data.voter_lean[n], ZERO
            n += 1
            for t in range(comb.teeth.shape[1]):
                chance = chance_at(shape, lean, k == key, comb.teeth[i, t])
                comb.weight[i, t] *= chance if include else ONE / chance
                total += comb.weight[i, t]
            for t in range(comb.teeth.shape[1]):
                comb.weight[i, t] /= total


@fast
def tally_answers(data: Data, comb: Comb, j: int, curve: Curve, tally: Tally) -> None:
    """Make each answer to item j a group. The weights must leave that item out."""
    slope, intercept, misses = shape_of(data, curve)
    for k in range(int(data.n_options[j])):
        tally.first[k + 1] = tally.first[k] + np.uint64(data.counts[k, j])
    for group in range(int(data.answered[j])):
        n = data.first_voter[j] + group
        i, guessing = data.voter[n], ZERO
        for t in range(comb.teeth.shape[1]):
            guessing += comb.weight[i, t] * normal(slope * comb.teeth[i, t] - intercept)[0]
        tally.wrong[group] = chance_wrong(min(guessing, ONE), misses * data.voter_lean[n])


@fast
def fit_of(data: Data, log_split: np.ndarray, j: int, tally: Tally) -> float:
    """The log-likelihood of a tally, with the key summed out. It fills ``tally.by_key``."""
    n_options, by_key = int(data.n_options[j]), tally.by_key
    all_wrong, largest, total = 0.0, -1e300, ZERO
    for k in range(n_options):
        if_wrong = if_right = 0.0
        for group in range(tally.first[k], tally.first[k + 1]):
            if_wrong += tally.size[group] * log(tally.wrong[group])
            if_right += tally.size[group] * log(ONE - tally.wrong[group])
        all_wrong += if_wrong
        by_key[k] = data.log_key_prior[k, j] + log_split[k, j] + if_right - if_wrong
        largest = max(by_key[k], largest)
    for k in range(n_options):
        gap = f32(by_key[k] - largest)
        by_key[k] = exp(gap) if gap > f32(-20) else ZERO
        total += f32(by_key[k])
    for k in range(len(by_key)):
        by_key[k] = by_key[k] / total if k < n_options else 0.0
    return all_wrong + largest + log(total)
