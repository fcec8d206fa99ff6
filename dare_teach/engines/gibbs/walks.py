"""Random steps of one person or one item at a time.

Given the items, people are independent of each other, and given the people so are the items. So
each move proposes for all of them, passes over the answers once, and accepts one by one.
"""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.likelihood import fit_of_items, fit_of_people, spread
from dare_teach.engines.gibbs.metropolis import accept, copy_row, inlined, jit, stride, tuned
from dare_teach.engines.gibbs.priors import prior_gains
from dare_teach.engines.gibbs.state import DIFFICULTY, GUESS, LOG_SLOPE, Data, State
from dare_teach.engines.gibbs.tail import f32, upper_tail


@jit
def walk_people(data: Data, s: State, rng: Generator, rate: float) -> None:
    """A random step for each ability."""
    ability, step, new = s.ability, s.person_step, s.ability.copy()
    for i in range(len(new)):
        new[i] += step[i] * stride(rng)
    old_fit, new_fit = fit_of_people(data, s, ability), fit_of_people(data, s, new)
    for i in range(len(new)):
        accepted = accept(new_fit[i] - old_fit[i] - (new[i] ** 2 - ability[i] ** 2) / 2, rng)
        ability[i] = new[i] if accepted else ability[i]
        step[i] = tuned(step[i], accepted, 0.32, rate)
    spread(data, ability, s.beside)


@inlined
def loading(log_slope: float) -> float:
    """Difficulty times this is the item's threshold: Phi(-threshold) of all people know it."""
    return 1 / math.sqrt(1 + math.exp(-2 * log_slope))


@inlined
def guessers(threshold: float, answered: int, tail: tuple) -> float:
    """Roughly the share of people who do not know an item, but never far below ten of them."""
    return (answered * upper_tail(f32(-threshold), tail) + 10) / (answered + 10)


@jit
def walk_items(data: Data, s: State, rng: Generator, rate: float) -> None:
    """A random step for each item, in log slope, threshold and share of wrong answers.

    The data pin the last two far better than the difficulty or the guess share. A step along the
    ridge that they leave is straight in these coordinates, so it can be long.
    """
    items, shape, lured, answered, new = (
        s.items,
        s.item_step,
        data.lured,
        data.answered,
        s.items.copy(),
    )
    strides, step, log_jacobian = np.empty(new.shape), np.empty(new.shape), np.empty(len(new))
    for j in range(len(new)):
        u, v, w = stride(rng), stride(rng), stride(rng) if lured[j] else 0.0
        strides[j, 0], strides[j, 1], strides[j, 2] = u, v, w
        for row in range(3):
            step[j, row] = shape[j, row, 0] * u + shape[j, row, 1] * v + shape[j, row, 2] * w
        new[j, LOG_SLOPE] += step[j, 0]
        before, after = loading(items[j, LOG_SLOPE]), loading(new[j, LOG_SLOPE])
        threshold, jacobian = items[j, DIFFICULTY] * before, before / after
        new[j, DIFFICULTY] = (threshold + step[j, 1]) / after
        if lured[j]:
            before = guessers(threshold, answered[j], data.tail)
            after = guessers(threshold + step[j, 1], answered[j], data.tail)
            new[j, GUESS] = 1 - ((1 - items[j, GUESS]) * before + step[j, 2]) / after
            jacobian *= before / after
        log_jacobian[j] = math.log(jacobian)
    accepted = offer_items(data, s, rng, new, log_jacobian)
    if rate > 0:
        learn(s, strides, step, accepted, rate)


@jit
def offer_items(
    data: Data, s: State, rng: Generator, new: np.ndarray, correction: np.ndarray
) -> np.ndarray:
    """Accept or refuse each item's proposal, and say which were accepted."""
    items, fit, new_fit = s.items, s.item_fit, fit_of_items(data, s, new, s.key)
    gain, accepted = prior_gains(data, s, new), np.empty(len(new), np.bool_)
    for j in range(len(new)):
        accepted[j] = accept(gain[j] + new_fit[j] - fit[j] + correction[j], rng)
        if accepted[j]:
            fit[j] = new_fit[j]
            copy_row(items, new, j)
    return accepted


@jit
def learn(
    s: State, strides: np.ndarray, step: np.ndarray, accepted: np.ndarray, rate: float
) -> None:
    """In warm-up: lengthen steps in a direction that was accepted, and shorten them if refused."""
    items, shape, usual = s.items, s.item_step, s.usual
    for j in range(len(items)):
        squares = strides[j, 0] ** 2 + strides[j, 1] ** 2 + strides[j, 2] ** 2
        change = 3 * rate * (accepted[j] - 0.25) / squares
        for row in range(3):
            for column in range(3):
                shape[j, row, column] += change * step[j, row] * strides[j, column]
        log_slope = items[j, LOG_SLOPE]
        usual[0, j] += rate / 8 * (log_slope - usual[0, j])
        usual[1, j] += rate / 8 * (items[j, DIFFICULTY] * loading(log_slope) - usual[1, j])
