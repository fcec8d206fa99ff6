"""An offer for an item with lures and a few dozen answers: a hop across a lattice of curves.

Such an item can have a peak for each of several keys, and a draw from the prior seldom hits one.
So each of a curve's three numbers is squashed to lie between 0 and 1, and that cube is cut into
cells. Warm-up works out roughly how well each cell suits each item. A hop draws a cell by those
weights, and lands anywhere in it. Poor weights are slow, but never wrong.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit, logit

from dare_teach.engines.gibbs.compiling import jit
from dare_teach.engines.gibbs.data import MANY, Data
from dare_teach.engines.gibbs.item_curve import Curve, curve_prior
from dare_teach.engines.gibbs.state import MU_A, MU_B, SIGMA_A, SIGMA_B, State
from dare_teach.likelihood import chance_of_guessing
from dare_teach.model import under_ceiling

SHAPE = (5, 16, 5)  # cells along a curve's three numbers
CELLS = math.prod(SHAPE)
FEWEST = 8  # answers. With fewer, a draw from the prior does as well
LEVELS, LEVEL_GAP = 32, 0.25  # abilities are rounded to these
SOFTEN = 0.8  # a power for the likelihood, since a cell is more than its centre
CHUNK = 500_000  # numbers to hold at once


class Lattice(NamedTuple):
    middle: np.ndarray  # (3,) a curve is middle + width * logit(its place in the cube)
    width: np.ndarray  # (3,)
    corner: np.ndarray  # (cell, 3) counted in cells
    row: np.ndarray  # (item,) each item's row of `running`, or -1 if it does not hop
    running: np.ndarray  # (row, cell + 1) the running total of the weights, in whole numbers


def no_lattice(data: Data) -> Lattice:
    row, running = np.full(len(data.lured), -1), np.zeros((0, CELLS + 1), np.uint16)
    return Lattice(np.zeros(3), np.ones(3), np.array(list(np.ndindex(SHAPE))), row, running)


def lay_lattice(data: Data, s: State) -> Lattice:
    """Cover the population as it now stands, and weigh the cells by the present abilities."""
    lattice = no_lattice(data)
    items = np.flatnonzero(data.lured & (data.answered >= FEWEST) & (data.answered < MANY))
    if not len(items):
        return lattice
    sigma_a, sigma_b = np.exp(s.population[[SIGMA_A, SIGMA_B]])
    even_guess = -np.log(np.median(data.n_options[items]) - 1)
    steep = s.population[MU_A] + sigma_a / 3  # the steeper items need the finer cells
    of_thresholds = min(0.3 + (abs(s.population[MU_B]) + sigma_b) / 2, 1.6)
    lattice.middle[:] = steep, 0, even_guess
    lattice.width[:] = max(sigma_a, 0.4), of_thresholds, 0.6
    lattice.row[items] = np.arange(len(items))
    running = np.zeros((len(items), CELLS + 1), np.uint16)
    for part, weight in weigh_cells(data, s, lattice, items):
        whole = 1 + (60_000 * weight / weight.sum(axis=1, keepdims=True)).astype(np.uint16)
        running[lattice.row[part], 1:] = whole.cumsum(axis=1, dtype=np.uint16)
    return lattice._replace(running=running)


def weigh_cells(
    data: Data, s: State, lattice: Lattice, items: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For a few of the items at a time, roughly their posterior in each cell (item, cell)."""
    place = (lattice.corner + 0.5) / SHAPE
    log_slope, threshold, logit_guess = (lattice.middle + lattice.width * logit(place)).T
    size = lattice.width / SHAPE / (place * (1 - place))
    slope, misses = under_ceiling(np.exp(log_slope.clip(-9, 9)), data.ceiling), expit(-logit_guess)
    loading = slope / np.sqrt(1 + slope**2)
    sigma_a, sigma_b = np.exp(s.population[[SIGMA_A, SIGMA_B]])
    sd_a, sd_b = np.hypot(sigma_a, size[:, 0] / 3), np.hypot(sigma_b * loading, size[:, 1] / 3)
    z_a = (log_slope - s.population[MU_A]) / sd_a
    z_b = (threshold - s.population[MU_B] * loading) / sd_b
    prior = np.log(size.prod(axis=1) / (sd_a * sd_b)) - (z_a**2 + z_b**2) / 2

    ability = (np.arange(LEVELS)[:, None] + 0.5 - LEVELS / 2) * LEVEL_GAP
    wrong = (chance_of_guessing(ability, threshold / loading, slope) * misses).clip(1e-9)
    if_wrong = (SOFTEN * np.log(wrong)).astype(np.float32)
    if_right = (SOFTEN * np.log(1 / wrong - 1)).astype(np.float32)  # on top of that
    for_key = (SOFTEN * (data.log_key_prior + s.log_split).T).astype(np.float32)

    level = np.clip(s.ability / LEVEL_GAP + LEVELS / 2, 0, LEVELS - 1).astype(int)
    first = np.append(0, data.counts.T.astype(int).cumsum())
    ones, n_options = np.ones(len(data.voter), np.float32), len(data.counts)
    # Sparse, since a product of dense tables wakes threads that then take cores from the chains.
    chose = csr_array((ones, level[data.voter], first), (data.counts.size, LEVELS))
    answered = csr_array((ones, level[data.voter], first[::n_options]), (len(s.key), LEVELS))
    at_once = max(CHUNK // (n_options * CELLS), 1)
    for part in np.split(items, range(at_once, len(items), at_once)):
        own = chose[(part[:, None] * n_options + np.arange(n_options)).ravel()]
        shared = answered[part] @ if_wrong + prior
        shared += data.alpha_key * (logit_guess + data.n_options[part, None] * np.log(misses))
        by_key = (own @ if_right).reshape(len(part), n_options, CELLS) + for_key[part, :, None]
        by_key += shared[:, None].astype(np.float32)
        by_key -= by_key.max(axis=(1, 2), keepdims=True)
        yield part, np.exp(by_key.clip(-30)).sum(axis=1)


@jit
def hop(
    data: Data, s: State, lattice: Lattice, j: int, old: Curve, rng: Generator
) -> tuple[Curve, float]:
    """A new curve, and what its Metropolis ratio needs beside the likelihood."""
    running = lattice.running[lattice.row[j]]
    dart, there = np.uint16(rng.random() * running[CELLS]), np.int32(0)
    for cell in range(CELLS):
        there = np.int32(there + (running[cell + 1] <= dart))

    new, here, odds = (0.0, 0.0, 0.0), 0, 1.0  # the odds of hopping back, and not forth
    for axis in range(3):
        middle, width = lattice.middle[axis], lattice.width[axis]
        before = 1 / (1 + math.exp((middle - old[axis]) / width))
        here = here * SHAPE[axis] + min(int(before * SHAPE[axis]), SHAPE[axis] - 1)
        after = (lattice.corner[there, axis] + rng.random()) / SHAPE[axis]
        new = (new[1], new[2], middle + width * math.log(after / (1 - after)))  # in at the right
        odds *= before * (1 - before) / (after * (1 - after))
    odds *= (running[here + 1] - running[here]) / (running[there + 1] - running[there])
    gain = curve_prior(data, s.population, j, new) - curve_prior(data, s.population, j, old)
    return new, gain + math.log(odds)
