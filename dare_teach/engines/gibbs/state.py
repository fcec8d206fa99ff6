"""One chain's unknowns, and the room that its moves work in."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from dare_teach.engines import Problem, Values
from dare_teach.engines.gibbs.data import Data
from dare_teach.likelihood import log_split

LOG_SLOPE, DIFFICULTY, LOGIT_GUESS = 0, 1, 2  # the rows of `State.items`
MU_A, MU_B, SIGMA_A, SIGMA_B, ALPHA = 0, 1, 2, 3, 4  # the entries of `State.population`
NAMES = (
    "mu_log_discrimination",
    "mu_difficulty",
    "sigma_log_discrimination",
    "sigma_difficulty",
    "alpha_wrong",
)


class State(NamedTuple):
    """The unknowns, and what follows from them."""

    ability: np.ndarray
    items: np.ndarray  # (3, item); the slope is the raw one, before the ceiling
    key: np.ndarray
    population: np.ndarray  # the sigmas and alpha are held as their logs
    log_split: np.ndarray  # (option, item) see `likelihood.log_split`
    evidence: np.ndarray  # (item,) the log-likelihood, with the key summed out
    key_chance: np.ndarray  # (option, item) the key's probabilities now,
    key_total: np.ndarray  # and summed over the sweeps so far


class Room(NamedTuple):
    """Arrays that every pass over the answers fills anew. See ``likelihood``."""

    ability: np.ndarray  # (person,) what to evaluate:
    curves: np.ndarray  # (3, item) slope, intercept, and the chance that a guess misses
    z_scores: np.ndarray  # (2, item) of log slope and difficulty, in the population
    item_prior: np.ndarray  # (item,)
    by_key: np.ndarray  # (option, item) the log-likelihood with the key's prior, for each key
    evidence: np.ndarray  # (item,)
    key_chance: np.ndarray  # (option, item)
    ability_gradient: np.ndarray  # (person,)
    curve_gradient: np.ndarray  # (3, item)
    for_answers: np.ndarray  # (3, place, bundle) of one block
    for_bundles: np.ndarray  # (7, bundle) likewise
    for_items: np.ndarray  # (2, item)
    proposed: np.ndarray  # (3, item) a move's offer,
    log_ratio: np.ndarray  # (item,) and what its Metropolis ratio needs beside the likelihood


def make_state(problem: Problem, data: Data, start: Values) -> State:
    """``start["discrimination"]`` is taken for the raw slope."""
    population = np.array([start[name] for name in NAMES], float)
    population[SIGMA_A:] = np.log(population[SIGMA_A:])
    with_lures = log_split(problem.counts, problem.n_options, float(start["alpha_wrong"]))
    split = np.where(data.lured, with_lures.T, problem.fixed_split.T)
    items = [np.log(start["discrimination"]), start["difficulty"], logit(start["guess"])]
    return State(
        ability=start["ability"].astype(float),
        items=np.array(items),
        key=start["key"].astype(np.int64),
        population=population,
        log_split=np.array(split, order="C"),
        evidence=np.zeros(len(data.lured)),
        key_chance=np.zeros(split.shape, np.float32),
        key_total=np.zeros(split.shape),
    )


def make_room(data: Data, n_people: int) -> Room:
    n_items, widest = len(data.lured), int(np.diff(data.first_bundle).max())
    return Room(
        ability=np.zeros(n_people, np.float32),
        curves=np.zeros((3, n_items), np.float32),
        z_scores=np.zeros((2, n_items), np.float32),
        item_prior=np.zeros(n_items, np.float32),
        by_key=np.zeros(data.counts.shape),
        evidence=np.zeros(n_items),
        key_chance=np.zeros(data.counts.shape, np.float32),
        ability_gradient=np.zeros(n_people, np.float32),
        curve_gradient=np.zeros((3, n_items), np.float32),
        for_answers=np.zeros((3, len(data.person), widest), np.float32),
        for_bundles=np.zeros((7, widest), np.float32),
        for_items=np.zeros((2, n_items), np.float32),
        proposed=np.zeros((3, n_items)),
        log_ratio=np.zeros(n_items),
    )
