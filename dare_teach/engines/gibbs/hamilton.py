"""The main move: Hamiltonian Monte Carlo on all the continuous unknowns at once.

It is the method of NUTS, but the coordinates and the gradient are made for this model, and paths
are short. Each takes over most of the last one's momentum, so that together they go far. A path
that is refused must then turn the particle round, or the posterior would not stay as it is.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.arithmetic import f32
from dare_teach.engines.gibbs.compiling import fast, jit
from dare_teach.engines.gibbs.coordinates import (
    SHARED,
    item_parts,
    log_posterior,
    population_in,
    to_position,
    to_state,
)
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.likelihood import SLOPE, loading_of
from dare_teach.engines.gibbs.metropolis import accept, overwrite, tuned
from dare_teach.engines.gibbs.state import SIGMA_A, Room, State

# The entries of `Path.settings`. For the last two, see `population.stretch`.
STEP, STRETCH_STEP, ALPHA_STEP, HELD, SIGMA_PACE = range(5)
N_STEPS = 8  # in a path, on average
KEPT, FRESH = 0.8, 0.6  # of the last path's momentum, and of a random one. The squares add up to 1
PATHS_ACCEPTED = 0.85  # the share that warm-up aims for
SHORT_PUSH = 0.82


class Path(NamedTuple):
    """Where the particle is, and how it moves. ``tuning`` learns that in warm-up."""

    position: np.ndarray
    momentum: np.ndarray
    way_back: np.ndarray  # the momentum to go on with, if this path is refused
    force: np.ndarray
    upper_walls: np.ndarray  # (4,) the most that each sigma's coordinate can be
    sketch: np.ndarray  # (4, item) see `coordinates.blend`
    scale: np.ndarray  # how far a unit of momentum moves its own coordinate,
    shear: np.ndarray  # (3, item) and others: slope's on threshold and guess, threshold's on guess
    shared_scale: np.ndarray  # (4, 4) both at once, for the population
    settings: np.ndarray
    squared_force: np.ndarray  # warm-up's notes, summed over sweeps: see `take_notes`
    squared_change: np.ndarray  # of the force, from one sweep to the next
    last_force: np.ndarray
    crossed_force: np.ndarray  # (3, item) in the order of `shear`
    shared_force: np.ndarray  # (4, 4)
    sketch_notes: np.ndarray  # (4, 2, item)


@jit
def glide(data: Data, s: State, room: Room, path: Path, rng: Generator, rate: float) -> None:
    """Give the state a random push, follow its path, and accept or refuse the path's end."""
    to_position(data, s, path.sketch, path.position)
    for n in range(len(path.momentum)):
        path.momentum[n] = KEPT * path.momentum[n] + FRESH * rng.standard_normal()
        path.way_back[n] = -path.momentum[n]
    # Now and then a far smaller step gets the chain out of a tight corner.
    step = path.settings[STEP] * (0.7 + 0.6 * rng.random() if rng.random() < 0.9 else 0.35)
    n_steps = 2 + 2 * int(N_STEPS / 2 * (0.4 + rng.random()))

    start = end = -np.inf
    for n in range(n_steps + 1):
        density = log_posterior(data, room, s.log_split, path.sketch, path.position, path.force)
        if n == 0:
            start = density - kinetic_energy(path)
            remember_keys(s, room)
            if rate > 0:
                take_notes(room, path)
        push(path, f32(step * push_length(n, n_steps)))
        if not density > start - 1000:  # the path has blown up
            break
        if n < n_steps:
            drift(path, f32(step))
        else:
            end = density - kinetic_energy(path)
    path.settings[STEP] = tuned(path.settings[STEP], end - start, PATHS_ACCEPTED, rate)
    if accept(end - start, rng):
        to_state(data, room, path.position, s)
        remember_keys(s, room)
    else:
        overwrite(path.momentum, path.way_back)


@jit
def push_length(n: int, n_steps: int) -> float:
    """The usual leapfrog pushes for 1/2, 1, 1, ..., 1/2 of a step.

    Pushes that are short and long in turn cancel most of its error, and so allow longer steps.
    """
    if n == 0 or n == n_steps:
        return SHORT_PUSH / 2
    return 2 - SHORT_PUSH if n % 2 else SHORT_PUSH


@jit
def remember_keys(s: State, room: Room) -> None:
    overwrite(s.evidence, room.evidence)
    for k in range(len(s.key_chance)):
        for j in range(len(s.key)):
            s.key_chance[k, j] = room.key_chance[k, j]


@jit
def take_notes(room: Room, path: Path) -> None:
    """Add up what ``tuning`` needs to know of the position that was last evaluated."""
    for n in range(len(path.force)):
        force, change = path.force[n], path.force[n] - path.last_force[n]
        path.squared_force[n] += force * force
        path.squared_change[n] += change * change
        path.last_force[n] = force
    for m in range(SHARED):
        for n in range(SHARED):
            path.shared_force[m, n] += path.force[m] * path.force[n]
    slopes, thresholds, guesses = item_parts(path.force, len(room.evidence))
    mu_a, sigma_a, mu_b, sigma_b = population_in(path.position)
    for j in range(len(slopes)):
        path.crossed_force[0, j] += slopes[j] * thresholds[j]
        path.crossed_force[1, j] += slopes[j] * guesses[j]
        path.crossed_force[2, j] += thresholds[j] * guesses[j]
        loading = loading_of(room.curves[SLOPE, j])
        for row in range(2):  # the log slope, then the threshold
            mu, sigma = (mu_b * loading, sigma_b * loading) if row else (mu_a, sigma_a)
            z, by_value = room.z_scores[row, j], room.curve_gradient[row, j]
            path.sketch_notes[0, row, j] += mu + sigma * z
            path.sketch_notes[1, row, j] += sigma * sigma
            path.sketch_notes[2, row, j] += by_value
            path.sketch_notes[3, row, j] += by_value * (by_value - z / sigma)


@fast
def kinetic_energy(path: Path) -> float:
    total = 0.0
    for n in range(len(path.momentum)):
        total += path.momentum[n] * path.momentum[n]
    return total / 2


@fast
def push(path: Path, time: f32) -> None:
    """The force changes the momentum."""
    for n in range(len(path.momentum)):
        path.momentum[n] += time * path.scale[n] * path.force[n]
    for m in range(SHARED):
        for n in range(SHARED):
            path.momentum[n] += time * path.shared_scale[m, n] * path.force[m]
    shear = path.shear
    slopes, thresholds, _ = item_parts(path.momentum, shear.shape[1])
    _, on_thresholds, on_guesses = item_parts(path.force, shear.shape[1])
    for j in range(len(slopes)):
        slopes[j] += time * (shear[0, j] * on_thresholds[j] + shear[1, j] * on_guesses[j])
        thresholds[j] += time * shear[2, j] * on_guesses[j]


@fast
def drift(path: Path, time: f32) -> None:
    """The momentum changes the position."""
    for n in range(len(path.momentum)):
        path.position[n] += time * path.scale[n] * path.momentum[n]
    drift_population(path, np.float64(time))
    shear = path.shear
    of_slopes, of_thresholds, _ = item_parts(path.momentum, shear.shape[1])
    _, thresholds, guesses = item_parts(path.position, shear.shape[1])
    for j in range(len(thresholds)):
        thresholds[j] += time * shear[0, j] * of_slopes[j]
        guesses[j] += time * (shear[1, j] * of_slopes[j] + shear[2, j] * of_thresholds[j])


@jit
def drift_population(path: Path, time: float) -> None:
    """A sigma that reaches 0, or the top of a uniform prior, bounces like a ball off a wall."""
    position, momentum, scale = path.position, path.momentum, path.shared_scale
    for _ in range(10):
        wall, until = 0, time
        for m in range(SIGMA_A, SHARED):
            speed = along(scale, m, momentum)
            distance = path.upper_walls[m] - position[m] if speed > 0 else position[m]
            if distance < until * abs(speed):
                wall, until = m, distance / abs(speed)
        for m in range(SHARED):
            position[m] += until * along(scale, m, momentum)
        if wall == 0:
            return
        time -= until
        rebound = 2 * along(scale, wall, momentum) / along(scale, wall, scale[wall])
        for n in range(SHARED):
            momentum[n] -= rebound * scale[wall, n]
    position[0] = np.nan  # caught in a corner: this path will be refused


@jit
def along(scale: np.ndarray, row: int, vector: np.ndarray) -> float:
    total = 0.0
    for n in range(SHARED):
        total += scale[row, n] * vector[n]
    return total
