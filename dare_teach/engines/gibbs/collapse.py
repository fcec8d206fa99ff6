"""A move of the population with the items summed out, for data with thousands of items.

A few answers say almost nothing about an item. So such items stay where the population put them,
and together they hold it there. Summing them out (see ``item_combs``) frees it. Its posterior is
then nearly normal, and a step of Newton's method, with noise added, is nearly a fresh draw.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.coordinates import SHARED
from dare_teach.engines.gibbs.data import MANY, Data
from dare_teach.engines.gibbs.hamilton import Path
from dare_teach.engines.gibbs.item_combs import (
    DIFFICULTIES,
    Combs,
    lay_combs,
    sum_out_teeth,
)
from dare_teach.engines.gibbs.priors import own_prior
from dare_teach.engines.gibbs.state import (
    DIFFICULTY,
    LOG_SLOPE,
    MU_A,
    MU_B,
    SIGMA_A,
    SIGMA_B,
    State,
)
from dare_teach.engines.starts import draw_option

FEWEST_ITEMS = 3000
WIDEST = 0.1  # a posterior with a larger sd is too far from normal for this move to pay
SHARES = (1.0, 0.4)  # of Newton's step, for each try
LONGEST_CLIMB = 0.3
FURTHEST = 30  # beyond this the numbers would overflow, so the move keeps within it


class Aim(NamedTuple):
    """What warm-up has learned of the population's posterior."""

    usual: np.ndarray
    factor: np.ndarray  # the Cholesky factor of the covariance


class Point(NamedTuple):
    """A population, and its log posterior with the items summed out."""

    place: np.ndarray
    height: float
    gradient: np.ndarray
    curvature: np.ndarray  # roughly, from the spread of the items' own gradients


def is_thin(data: Data) -> bool:
    """Whether the answers are spread over thousands of items."""
    return bool(np.sum(data.answered < MANY) >= FEWEST_ITEMS)


def pays(aim: Aim, path: Path) -> bool:
    """Whether the posterior is nearly normal, and the paths are far too timid with its sigma."""
    sd, sigma = np.linalg.norm(aim.factor, axis=1), np.exp(aim.usual[SIGMA_A])
    stride = np.linalg.norm(path.shared_scale[SIGMA_A]) / np.tanh(np.arcsinh(sigma))  # in its log
    return bool(sd.max() < WIDEST and sd[SIGMA_A] > 1.8 * stride)


def collapse(data: Data, s: State, rng: Generator, aim: Aim) -> None:
    """Move the population, and then draw every item's slope and difficulty again."""
    combs, factor = lay_combs(data, s, aim.usual), aim.factor
    old = point_at(data, combs, s.population[:SHARED])
    for share in SHARES:
        noise, push = np.sqrt(share * (2 - share)), rng.standard_normal(SHARED)
        step = share * factor.T @ old.gradient + noise * push
        new = point_at(data, combs, old.place + factor @ step)
        push_back = (step + share * factor.T @ new.gradient) / noise
        gain = new.height - old.height + (push @ push - push_back @ push_back) / 2
        if gain > -rng.standard_exponential():
            old = new
    take_up(s, combs, old, rng)


def climb(data: Data, s: State, rng: Generator) -> Aim:
    """For warm-up: head for the posterior's peak, and measure its width."""
    combs = lay_combs(data, s, s.population)
    old = point_at(data, combs, s.population[:SHARED])
    for _ in range(3):
        step = np.linalg.solve(old.curvature, old.gradient)
        new = point_at(data, combs, old.place + step / max(1, np.abs(step).max() / LONGEST_CLIMB))
        if not new.height > old.height + SHARED:  # near enough: chains should not all start alike
            break
        old = new
    take_up(s, combs, old, rng)
    return Aim(s.population.copy(), np.linalg.cholesky(np.linalg.inv(old.curvature)))


def point_at(data: Data, combs: Combs, place: np.ndarray) -> Point:
    nowhere = Point(place, -np.inf, np.zeros(SHARED), np.eye(SHARED))
    if np.abs(place).max() > FURTHEST:
        return nowhere
    scores = np.empty((len(combs.weight), SHARED))
    height = sum_out_teeth(combs, place, np.empty((3, DIFFICULTIES), np.float32), scores)
    if not (np.isfinite(height) and np.isfinite(scores).all()):
        return nowhere
    prior, rise = np.transpose([own_prior.py_func(data, n, x) for n, x in enumerate(place)])
    curvature = scores.T @ scores + np.eye(SHARED)
    return Point(place, height + prior.sum(), scores.sum(axis=0) + rise, curvature)


def take_up(s: State, combs: Combs, point: Point, rng: Generator) -> None:
    """Make this the population, and draw each item's pair of teeth."""
    if point.height == -np.inf:
        return
    s.population[:SHARED] = place = point.place

    def prior(teeth: np.ndarray, mu: int, sigma: int) -> np.ndarray:
        squares = ((teeth - float(place[mu])) / float(np.exp(place[sigma]))) ** 2
        return np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)

    of_slope = prior(combs.log_slope, MU_A, SIGMA_A)
    of_difficulty, items = prior(combs.difficulty, MU_B, SIGMA_B), np.arange(len(s.key))
    a = draw_option(of_slope * np.einsum("jab,jb->ja", combs.weight, of_difficulty), rng)
    b = draw_option(of_difficulty * combs.weight[items, a], rng)
    s.items[LOG_SLOPE], s.items[DIFFICULTY] = combs.log_slope[items, a], combs.difficulty[items, b]
