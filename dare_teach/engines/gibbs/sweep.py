"""One sweep of the compiled moves, and how the state is recorded as a draw.

Between sweeps, ``chain`` now and then adds ``jumps``, a dearer move for items with many answers.
"""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines import Values
from dare_teach.engines.gibbs.arithmetic import f32
from dare_teach.engines.gibbs.compiling import jit, on_disk
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.hamilton import Path, glide
from dare_teach.engines.gibbs.lattice import Lattice
from dare_teach.engines.gibbs.likelihood import slope_from
from dare_teach.engines.gibbs.metropolis import overwrite
from dare_teach.engines.gibbs.offers import draw_keys, try_offers
from dare_teach.engines.gibbs.population import shift, stretch, walk_alpha
from dare_teach.engines.gibbs.state import (
    DIFFICULTY,
    LOG_SLOPE,
    LOGIT_GUESS,
    NAMES,
    SIGMA_A,
    Room,
    State,
)


@jit
def sweep(
    data: Data, s: State, room: Room, path: Path, lattice: Lattice, rng: Generator, rate: float
) -> None:
    """``s`` is the state, and ``rate`` is how fast the step sizes adapt: 0 after warm-up."""
    try_offers(data, s, room, lattice, rng)
    shift(data, s, rng)
    for _ in range(data.stretches):
        stretch(data, s, room, path.settings, rng, rate)
    glide(data, s, room, path, rng, rate)
    draw_keys(s, rng)
    # Alpha is dear to evaluate, and quick to mix once warm-up has found it.
    if data.any_lured and rng.random() < 0.3 + rate:
        walk_alpha(data, s, room, path.settings, rng, rate)


@on_disk
def advance(
    data: Data,
    s: State,
    room: Room,
    path: Path,
    lattice: Lattice,
    rng: Generator,
    rate: float,
    trace: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Sweep, noting the population in ``trace`` each time, and some of the draws in ``rows``."""
    thin = len(trace) // max(len(rows), 1)
    for n in range(len(trace)):
        sweep(data, s, room, path, lattice, rng, rate)
        overwrite(trace[n], s.population)
        if len(rows) and (n + 1) % thin == 0:
            record(data, s, rows[n // thin])


@jit
def record(data: Data, s: State, row: np.ndarray) -> None:
    """Write the state into one row of numbers, on the user's scales. ``unpack`` reads rows."""
    for n in range(len(NAMES)):
        row[n] = s.population[n] if n < SIGMA_A else math.exp(s.population[n])
    for i in range(len(s.ability)):
        row[len(NAMES) + i] = s.ability[i]
    first, n_items = len(NAMES) + len(s.ability), len(s.key)
    for j in range(n_items):
        row[first + j] = s.items[DIFFICULTY, j]
        row[first + n_items + j] = slope_from(f32(s.items[LOG_SLOPE, j]), f32(data.wobble))
        row[first + 2 * n_items + j] = 1 / (1 + math.exp(-s.items[LOGIT_GUESS, j]))
        row[first + 3 * n_items + j] = s.key[j]


def row_length(n_people: int, n_items: int) -> int:
    """How many numbers one draw holds."""
    return len(NAMES) + n_people + 4 * n_items


def unpack(rows: np.ndarray, n_people: int) -> Values:
    population, ability, by_item = np.split(rows, [len(NAMES), len(NAMES) + n_people], axis=-1)
    values = {name: population[..., n] for n, name in enumerate(NAMES)}
    values["ability"] = ability
    names = ["difficulty", "discrimination", "guess", "key"]
    return values | dict(zip(names, np.split(by_item, 4, axis=-1), strict=True))
