"""Jumps to a far curve, or another key, for an item that many people answered.

Two things trap a chain there. The abilities have adapted to the present curve and key, and vouch
for them; so we sum them out (see ``comb``). And each key has its own thin ridge of curves, which a
blind proposal seldom hits; so we walk for hundreds of steps on a cheap, rough likelihood (see
``bins``). The walk's end is judged by the true likelihood over the rough one, which is exact.
"""

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.bins import Bins, fill_bins, make_bins, tally_bins
from dare_teach.engines.gibbs.comb import (
    Comb,
    Tally,
    fit_of,
    lay_comb,
    reweigh,
    tally_answers,
)
from dare_teach.engines.gibbs.compiling import jit, on_disk
from dare_teach.engines.gibbs.data import MANY, Data
from dare_teach.engines.gibbs.item_curve import Curve, curve_of, curve_prior, put_curve
from dare_teach.engines.gibbs.metropolis import accept, pick
from dare_teach.engines.gibbs.priors import MAX_LOG_SLOPE
from dare_teach.engines.gibbs.state import LOG_SLOPE, State
from dare_teach.engines.gibbs.trades import propose_step

ANSWERS_A_STEP, FEWEST_STEPS, MOST_STEPS = 10, 20, 600


def jump(data: Data, s: State, rng: Generator, greedy: bool = False) -> None:
    """Offer each crowded item a new curve, and draw its key. Then draw the abilities again.

    Far from the posterior, small errors of the rough likelihood can refuse a great gain. So early
    in warm-up the jump is ``greedy``, and takes whatever the walk finds.
    """
    comb = lay_comb(data, s)
    n_options, (size, wrong) = len(data.counts), np.ones((2, int(data.answered.max())), np.float32)
    tally = Tally(np.zeros(n_options + 1, np.uint64), size, wrong, np.zeros(n_options))
    jump_items(data, s, comb, tally, make_bins(n_options), rng, greedy)


@on_disk
def jump_items(
    data: Data, s: State, comb: Comb, tally: Tally, bins: Bins, rng: Generator, greedy: bool
) -> None:
    for j in range(len(s.key)):
        if data.answered[j] < MANY:
            continue
        old = curve_of(data, s.items, j)
        reweigh(data, comb, j, old, s.key[j], False)
        fill_bins(data, comb, j, bins)
        new, rough_gain = walk(data, s, j, old, bins, rng)

        tally_answers(data, comb, j, old, tally)
        old_fit, key = fit_of(data, s.log_split, j, tally), pick(tally.by_key, rng)
        tally_answers(data, comb, j, new, tally)
        gain = fit_of(data, s.log_split, j, tally) - old_fit
        if greedy or accept(gain - rough_gain, rng):
            put_curve(data, s.items, j, new)
            key = pick(tally.by_key, rng)
        s.key[j] = key
        reweigh(data, comb, j, curve_of(data, s.items, j), key, True)
    for i in range(len(s.ability)):
        s.ability[i] = comb.teeth[i, pick(comb.weight[i], rng)]


@jit
def walk(
    data: Data, s: State, j: int, curve: Curve, bins: Bins, rng: Generator
) -> tuple[Curve, float]:
    """Metropolis steps on the rough posterior. Returns the end, and its gain in likelihood."""
    first_fit = fit = rough_fit(data, s, j, curve, bins)
    prior = curve_prior(data, s.population, j, curve)
    for _ in range(min(FEWEST_STEPS + int(data.answered[j] / ANSWERS_A_STEP), MOST_STEPS)):
        new, gain = propose_step(data, s.population, j, curve, rng)
        if gain > -np.inf and abs(new[LOG_SLOPE]) < MAX_LOG_SLOPE:
            new_fit = rough_fit(data, s, j, new, bins)
            new_prior = curve_prior(data, s.population, j, new)
            if accept(gain + new_fit + new_prior - fit - prior, rng):
                curve, fit, prior = new, new_fit, new_prior
    return curve, fit - first_fit


@jit
def rough_fit(data: Data, s: State, j: int, curve: Curve, bins: Bins) -> float:
    tally_bins(data, j, curve, bins)
    return fit_of(data, s.log_split, j, bins.tally)
