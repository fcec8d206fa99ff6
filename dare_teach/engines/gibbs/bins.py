"""A rough likelihood for one crowded item, whose cost does not grow with its answers.

People are put in bins by what their *other* answers say of their ability. Everyone in a bin is
then taken to have the bin's average weights, on one comb with four times as many teeth.
"""

from typing import NamedTuple

import numpy as np

from dare_teach.engines.gibbs.arithmetic import HALF, ONE, ZERO, clip, f32, normal
from dare_teach.engines.gibbs.comb import GAP, TEETH, Comb, Tally, shape_of
from dare_teach.engines.gibbs.compiling import fast
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.item_curve import Curve
from dare_teach.engines.gibbs.likelihood import chance_wrong

BINS, FINER = 32, 4
EDGE = TEETH * GAP / 2  # combs and bins run from minus this to this


class Bins(NamedTuple):
    level: np.ndarray  # (level,) the fine comb: each of its four coarse ones in turn
    weight: np.ndarray  # (bin, level)
    lean: np.ndarray  # (option * bin,) the average in each group of the tally
    guessing: np.ndarray  # (2, level) room for that chance, by level and by bin
    tally: Tally  # with a group for each option in each bin


def make_bins(n_options: int) -> Bins:
    level = GAP * (np.arange(TEETH) + (np.arange(FINER)[:, None] + 0.5) / FINER).ravel() - EDGE
    size, wrong, lean = np.zeros((3, n_options * BINS), f32)
    tally = Tally(
        BINS * np.arange(n_options + 1, dtype=np.uint64), size, wrong, np.zeros(n_options)
    )
    weight, guessing = np.zeros((BINS, len(level)), f32), np.zeros((2, len(level)), f32)
    return Bins(level.astype(f32), weight, lean, guessing, tally)


@fast
def fill_bins(data: Data, comb: Comb, j: int, bins: Bins) -> None:
    """Sort item j's answers into the bins. The comb's weights must leave that item out."""
    size, n = bins.tally.size, data.first_voter[j]
    for group in range(int(data.n_options[j]) * BINS):
        size[group] = bins.lean[group] = ZERO
    for b in range(BINS):
        for level in range(len(bins.level)):
            bins.weight[b, level] = ZERO
        bins.weight[b, b * TEETH // BINS] = f32(0.01)  # so that no bin is empty

    for k in range(int(data.n_options[j])):
        for _ in range(int(data.counts[k, j])):
            i, mean = data.voter[n], ZERO
            for t in range(comb.teeth.shape[1]):
                mean += comb.weight[i, t] * comb.teeth[i, t]
            b = int(clip((mean / f32(EDGE) + ONE) * HALF * f32(BINS), ZERO, f32(BINS - 1)))
            size[k * BINS + b] += ONE
            bins.lean[k * BINS + b] += data.voter_lean[n]
            n += 1
            offset = (comb.teeth[i, 0] + f32(EDGE)) / f32(GAP)
            if 0 <= offset < 1:  # or else this person is off the edge
                coarse = bins.weight[b, int(offset * FINER) * TEETH :]
                for t in range(comb.teeth.shape[1]):
                    coarse[t] += comb.weight[i, t]

    for group in range(int(data.n_options[j]) * BINS):
        bins.lean[group] /= max(size[group], ONE)
    for b in range(BINS):
        total = ZERO
        for level in range(len(bins.level)):
            total += bins.weight[b, level]
        for level in range(len(bins.level)):
            bins.weight[b, level] /= total


@fast
def tally_bins(data: Data, j: int, curve: Curve, bins: Bins) -> None:
    """Work out each group's chance of a wrong answer."""
    slope, intercept, misses = shape_of(data, curve)
    by_level, by_bin = bins.guessing[0], bins.guessing[1]
    for level in range(len(by_level)):
        by_level[level] = normal(slope * bins.level[level] - intercept)[0]
    for b in range(len(bins.weight)):
        guessing = ZERO
        for level in range(len(by_level)):
            guessing += bins.weight[b, level] * by_level[level]
        by_bin[b] = min(guessing, ONE)
    for k in range(int(data.n_options[j])):
        wrong, lean = bins.tally.wrong[k * BINS :], bins.lean[k * BINS :]
        for b in range(len(bins.weight)):
            wrong[b] = chance_wrong(by_bin[b], misses * lean[b])
