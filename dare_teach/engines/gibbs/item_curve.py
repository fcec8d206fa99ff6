"""One item's *curve*: its log slope, its threshold and the logit of its guess share.

The answers pin the threshold far better than the difficulty, so moves of one item hold that.
"""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.compiling import jit
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.state import (
    DIFFICULTY,
    LOG_SLOPE,
    LOGIT_GUESS,
    MU_A,
    MU_B,
    SIGMA_A,
    SIGMA_B,
)

type Curve = tuple[float, float, float]
THRESHOLD = DIFFICULTY  # its place in a curve


@jit
def exact_loading(data: Data, log_slope: float) -> float:
    """``likelihood.loading_of``, from the raw slope and in float64, so that it can be undone."""
    return 1 / math.sqrt(1 + data.wobble + math.exp(-2 * log_slope))


@jit
def curve_of(data: Data, items: np.ndarray, j: int) -> Curve:
    threshold = items[DIFFICULTY, j] * exact_loading(data, items[LOG_SLOPE, j])
    return items[LOG_SLOPE, j], threshold, items[LOGIT_GUESS, j]


@jit
def put_curve(data: Data, items: np.ndarray, j: int, curve: Curve) -> None:
    items[LOG_SLOPE, j] = curve[LOG_SLOPE]
    items[DIFFICULTY, j] = curve[THRESHOLD] / exact_loading(data, curve[LOG_SLOPE])
    items[LOGIT_GUESS, j] = curve[LOGIT_GUESS]


@jit
def draw_item(population: np.ndarray, rng: Generator) -> tuple[float, float]:
    """A log slope and a difficulty from their prior."""
    log_slope = population[MU_A] + math.exp(population[SIGMA_A]) * rng.standard_normal()
    return log_slope, population[MU_B] + math.exp(population[SIGMA_B]) * rng.standard_normal()


@jit
def knowing_prior(data: Data, population: np.ndarray, curve: Curve) -> float:
    """The log prior density of the slope and the threshold."""
    loading = exact_loading(data, curve[LOG_SLOPE])
    z_a = (curve[LOG_SLOPE] - population[MU_A]) * math.exp(-population[SIGMA_A])
    z_b = (curve[THRESHOLD] / loading - population[MU_B]) * math.exp(-population[SIGMA_B])
    return -(z_a * z_a + z_b * z_b) / 2 - math.log(loading)


@jit
def curve_prior(data: Data, population: np.ndarray, j: int, curve: Curve) -> float:
    """The same, with that of the guess share, which is Beta(alpha, (K - 1) alpha)."""
    log_misses = -math.log(1 + math.exp(curve[LOGIT_GUESS]))
    guess_prior = data.alpha_key * (curve[LOGIT_GUESS] + data.n_options[j] * log_misses)
    return knowing_prior(data, population, curve) + guess_prior
