"""The small steps that the moves are made of."""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.compiling import jit


@jit
def accept(log_ratio: float, rng: Generator) -> bool:
    """The Metropolis rule. A ratio that is not a number is refused."""
    return log_ratio > -rng.standard_exponential()


@jit
def pick(chances: np.ndarray, rng: Generator) -> int:
    """Draw a position. The chances add up to 1, but for rounding."""
    left, picked = rng.random(), 0
    for n in range(len(chances)):
        if left >= 0 and chances[n] > 0:
            picked = n
            left -= chances[n]
    return picked


@jit
def tuned(step: float, log_ratio: float, target: float, rate: float) -> float:
    """Steer a step size toward a target share of accepted moves. After warm-up, ``rate`` is 0."""
    chance = math.exp(min(log_ratio, 0.0)) if log_ratio > -50 else 0.0
    return min(step * math.exp(rate * (chance - target)), 10.0)


@jit
def onward(step: float, log_ratio: float, accepted: bool, rate: float) -> float:
    """The next step of a walk that keeps its direction until a step is refused.

    That covers ground faster than a random walk, and leaves the posterior as it is.
    """
    size = tuned(abs(step), log_ratio, 0.5, rate)
    return math.copysign(size, step if accepted else -step)


@jit
def overwrite(old: np.ndarray, new: np.ndarray) -> None:
    """``old[:] = new``, but far quicker to compile."""
    for n in range(len(old)):
        old[n] = new[n]
