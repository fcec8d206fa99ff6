"""The coordinates in which ``hamilton`` moves, and the posterior's density and gradient in them.

An item has three. Each is chosen so that the answers disturb it little when the population moves.

- Its log slope, as an *offset* (see ``blend``).
- Its threshold, also as an offset. The answers pin that far better than they pin the difficulty.
- The logit of its guess share.

A position is one vector: the two means and the two sigmas, the abilities, and then the three
coordinates of the items, one kind after another. It holds a sigma as asinh(sigma), which is like
log(sigma) far out, but has no long tail near 0.
"""

import math

import numpy as np

from dare_teach.engines.gibbs.arithmetic import HALF, ONE, exp, f32, log
from dare_teach.engines.gibbs.compiling import fast, jit
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.likelihood import (
    INTERCEPT,
    MISSES,
    SLOPE,
    loading_of,
    log_likelihood,
    slope_from,
)
from dare_teach.engines.gibbs.priors import MAX_LOG_SLOPE, own_prior
from dare_teach.engines.gibbs.state import (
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

SHARED = 4  # the population parameters that open a position
# The rows of a `sketch`: a normal curve that is roughly each item's likelihood.
SLOPE_PRECISION, THRESHOLD_PRECISION, SLOPE_PULL, THRESHOLD_PULL = 0, 1, 2, 3


@fast
def item_parts(vector: np.ndarray, n_items: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slopes', thresholds' and guesses' parts of a position, or of a vector like it."""
    first = len(vector) - 3 * n_items
    second, third = first + n_items, first + 2 * n_items
    return vector[first:second], vector[second:third], vector[third:]


@fast
def blend(mu: f32, sigma: f32, precision: f32, pull: f32) -> tuple[f32, f32]:
    """The mean and sd of an item's z-score in the population, going by the sketch.

    The sketch's log-likelihood at x is ``pull * x - precision * x**2 / 2``. An offset counts sds
    from that mean. So with no answers it is the z-score (the non-centred form), and with many it
    hardly depends on the population (the centred form). Any sketch gives the same posterior.
    """
    variance = ONE / (ONE + precision * sigma * sigma)
    return variance * sigma * (pull - precision * mu), np.sqrt(variance)


@fast
def chain_rule(
    by_value: f32, offset: f32, mean: f32, sd: f32, sigma: f32, precision: f32
) -> tuple[f32, f32, f32]:
    """From the likelihood's gradient in mu + sigma * z, the posterior's in offset, mu, log sigma.

    Here z = mean + sd * offset. The log posterior adds the prior, -z**2 / 2, and log(sd).
    """
    z, variance = mean + sd * offset, sd * sd
    by_z = by_value * sigma - z
    by_mu = variance * (by_value + z * sigma * precision)
    z_by_log_sigma = (variance - ONE) * sd * offset + (variance + variance - ONE) * mean
    by_log_sigma = by_value * sigma * z + by_z * z_by_log_sigma + variance - ONE
    return by_z * sd, by_mu, by_log_sigma


@fast
def population_in(position: np.ndarray) -> tuple[f32, f32, f32, f32]:
    """mu and sigma of the log slopes, and then of the difficulties."""
    sigma_a, sigma_b = math.sinh(position[SIGMA_A]), math.sinh(position[SIGMA_B])
    return position[MU_A], f32(sigma_a), position[MU_B], f32(sigma_b)


@fast
def to_position(data: Data, s: State, sketch: np.ndarray, position: np.ndarray) -> None:
    """Write the state in these coordinates."""
    for n in range(SHARED):
        position[n] = s.population[n] if n < SIGMA_A else math.asinh(math.exp(s.population[n]))
    for i in range(len(s.ability)):
        position[SHARED + i] = s.ability[i]
    slopes, thresholds, guesses = item_parts(position, len(s.key))
    mu_a, sigma_a, mu_b, sigma_b = population_in(position)
    for j in range(len(s.key)):
        mean, sd = blend(mu_a, sigma_a, sketch[SLOPE_PRECISION, j], sketch[SLOPE_PULL, j])
        slopes[j] = (f32(s.items[LOG_SLOPE, j] - s.population[MU_A]) / sigma_a - mean) / sd
        slope = slope_from(f32(s.items[LOG_SLOPE, j]), f32(data.wobble))
        loading = loading_of(slope)
        precision, pull = sketch[THRESHOLD_PRECISION, j], sketch[THRESHOLD_PULL, j]
        mean, sd = blend(mu_b * loading, sigma_b * loading, precision, pull)
        thresholds[j] = (f32(s.items[DIFFICULTY, j] - s.population[MU_B]) / sigma_b - mean) / sd
        guesses[j] = s.items[LOGIT_GUESS, j]


@jit
def to_state(data: Data, room: Room, position: np.ndarray, s: State) -> None:
    """Take up the position that ``log_posterior`` last evaluated."""
    for n in range(SHARED):
        s.population[n] = position[n] if n < SIGMA_A else math.log(math.sinh(position[n]))
    for i in range(len(s.ability)):
        s.ability[i] = position[SHARED + i]
    mu_a, sigma_a, mu_b, sigma_b = population_in(position)
    guesses = item_parts(position, len(s.key))[2]
    for j in range(len(s.key)):
        s.items[LOG_SLOPE, j] = mu_a + sigma_a * room.z_scores[LOG_SLOPE, j]
        s.items[DIFFICULTY, j] = mu_b + sigma_b * room.z_scores[DIFFICULTY, j]
        if data.lured[j]:
            s.items[LOGIT_GUESS, j] = guesses[j]


@jit
def log_posterior(
    data: Data,
    room: Room,
    log_split: np.ndarray,
    sketch: np.ndarray,
    position: np.ndarray,
    force: np.ndarray,
) -> float:
    """The log density at a position. Its gradient goes into ``force``."""
    density = place_unknowns(data, room, sketch, position)
    density += log_likelihood(data, room, log_split, True)
    carry_back(data, room, sketch, position, force)
    return density + add_population_prior(data, position, force)


@jit
def add_population_prior(data: Data, position: np.ndarray, force: np.ndarray) -> float:
    """The log prior of the first four coordinates, which is NaN for a sigma below 0.

    Its gradient is added to ``force``, in which so far a sigma's part is that on its log.
    """
    density = 0.0
    for n in range(SHARED):
        held = np.float64(position[n])
        height, rise = own_prior(data, n, held if n < SIGMA_A else math.log(math.sinh(held)))
        density += height
        force[n] += rise
        if n >= SIGMA_A:
            pace = math.tanh(held)  # log(sigma) moves 1 / pace times as fast as `held`
            density -= math.log(pace)
            force[n] = (force[n] - 1) / pace + pace
    return density


@fast
def place_unknowns(data: Data, room: Room, sketch: np.ndarray, position: np.ndarray) -> float:
    """Put the abilities, curves and z-scores in the room, and return their log prior."""
    slopes, thresholds, guesses = item_parts(position, len(data.lured))
    mu_a, sigma_a, mu_b, sigma_b = population_in(position)
    curves, alpha = room.curves, f32(data.alpha_key)
    for j in range(len(slopes)):
        mean, sd_a = blend(mu_a, sigma_a, sketch[SLOPE_PRECISION, j], sketch[SLOPE_PULL, j])
        z_a = mean + sd_a * slopes[j]
        log_slope = mu_a + sigma_a * z_a
        slope = slope_from(log_slope, f32(data.wobble))
        loading = loading_of(slope)
        precision, pull = sketch[THRESHOLD_PRECISION, j], sketch[THRESHOLD_PULL, j]
        mean, sd_b = blend(mu_b * loading, sigma_b * loading, precision, pull)
        z_b = mean + sd_b * thresholds[j]
        misses = ONE / (ONE + exp(guesses[j]))

        curves[SLOPE, j] = slope
        curves[INTERCEPT, j] = slope * (mu_b + sigma_b * z_b)
        curves[MISSES, j] = misses
        room.z_scores[LOG_SLOPE, j] = z_a
        room.z_scores[DIFFICULTY, j] = z_b
        own = log(sd_a * sd_b) - HALF * (z_a * z_a + z_b * z_b)
        own += alpha * (guesses[j] + data.n_options[j] * log(misses))  # a Beta, in the logit
        room.item_prior[j] = own if abs(log_slope) < f32(MAX_LOG_SLOPE) else f32(-math.inf)
    density = 0.0
    for j in range(len(slopes)):
        density += room.item_prior[j]
    for i in range(len(room.ability)):
        room.ability[i] = position[SHARED + i]
        density -= HALF * room.ability[i] * room.ability[i]
    return density


@fast
def carry_back(
    data: Data, room: Room, sketch: np.ndarray, position: np.ndarray, force: np.ndarray
) -> None:
    """Carry the likelihood's gradient back to the coordinates, and add that of their priors."""
    slopes, thresholds, _ = item_parts(position, len(data.lured))
    on_slopes, on_thresholds, on_guesses = item_parts(force, len(data.lured))
    mu_a, sigma_a, mu_b, sigma_b = population_in(position)
    curves, by_curve, alpha = room.curves, room.curve_gradient, f32(data.alpha_key)
    on_mu_a = on_sigma_a = on_mu_b = on_sigma_b = f32(0)
    for j in range(len(slopes)):
        slope = curves[SLOPE, j]
        length = np.sqrt(ONE + slope * slope)  # the intercept is the threshold times this
        loading = slope / length
        mu, sigma = mu_b * loading, sigma_b * loading  # of the threshold's prior
        precision = sketch[THRESHOLD_PRECISION, j]
        mean, sd = blend(mu, sigma, precision, sketch[THRESHOLD_PULL, j])
        by_threshold = by_curve[INTERCEPT, j] * length
        on_own, on_mu, on_sigma = chain_rule(
            by_threshold, thresholds[j], mean, sd, sigma, precision
        )
        on_thresholds[j] = on_own
        on_mu_b += on_mu * loading
        on_sigma_b += on_sigma

        # The slope acts by itself, through the intercept, and through the threshold's prior.
        by_log_slope = by_curve[SLOPE, j] * slope
        by_log_slope += by_curve[INTERCEPT, j] * curves[INTERCEPT, j] * loading * loading
        by_log_slope += (on_mu * mu + on_sigma) / (length * length)
        by_raw = by_log_slope * (ONE - f32(data.wobble) * slope * slope)
        precision = sketch[SLOPE_PRECISION, j]
        mean, sd = blend(mu_a, sigma_a, precision, sketch[SLOPE_PULL, j])
        on_own, on_mu, on_sigma = chain_rule(by_raw, slopes[j], mean, sd, sigma_a, precision)
        on_slopes[j] = on_own
        on_mu_a += on_mu
        on_sigma_a += on_sigma
        by_curve[SLOPE, j], by_curve[INTERCEPT, j] = by_raw, by_threshold  # for warm-up's notes

        guess = ONE - curves[MISSES, j]
        on_guesses[j] = alpha - guess * (alpha * data.n_options[j] + by_curve[MISSES, j])
    for i in range(len(room.ability)):
        force[SHARED + i] = room.ability_gradient[i] - room.ability[i]
    force[MU_A], force[SIGMA_A] = on_mu_a, on_sigma_a
    force[MU_B], force[SIGMA_B] = on_mu_b, on_sigma_b
