"""The small steps that every move is made of, and how they are compiled."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.random import Generator

_INNER: dict[str, Any] = dict(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
jit = njit(**_INNER)  # for functions that only compiled code calls
inlined = njit(**_INNER, forceinline=True)  # for small ones
fast = njit(**_INNER, forceinline=True, fastmath=True)  # for those that may reorder arithmetic


@inlined
def accept(log_ratio: float, rng: Generator) -> bool:
    """The Metropolis rule. A ratio that is not a number is refused."""
    return log_ratio > -rng.standard_exponential()


@inlined
def stride(rng: Generator) -> float:
    """A symmetric step that is never tiny, since a tiny step wastes a pass over the answers."""
    u = rng.random() * 2 - 1
    return u + math.copysign(0.45, u)


@inlined
def tuned(step: float, accepted: bool, target: float, rate: float) -> float:
    """Steer a step size toward a target share of accepted moves. After warm-up, ``rate`` is 0."""
    return min(step * (1 + rate * (accepted - target)), 100.0)


@inlined
def draw_index(weights: np.ndarray, row: int, rng: Generator) -> int:
    """Draw a column, given a row of weights that sum to 1."""
    left, last = rng.random(), 0
    for k in range(weights.shape[1]):
        if weights[row, k] > 0 and left >= 0:
            left, last = left - weights[row, k], k
    return last


@jit
def overwrite(old: np.ndarray, new: np.ndarray) -> None:
    """``old[:] = new``, but several times quicker to compile and to run."""
    for n in range(old.size):
        old.flat[n] = new.flat[n]


@inlined
def copy_row(old: np.ndarray, new: np.ndarray, row: int) -> None:
    """``old[row] = new[row]``, for the same reason."""
    for column in range(old.shape[1]):
        old[row, column] = new[row, column]
