"""The key's prior, and its posterior where an engine leaves that to us."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from dare_teach.engines import Draws, Problem, Values
from dare_teach.engines.starts import draw_option
from dare_teach.likelihood import (
    EVEN,
    chance_of_answer,
    chance_of_guessing,
    log_split,
    with_guesses,
)
from dare_teach.responses import Responses


def make_problem(responses: Responses, trust: float = 1.0) -> Problem:
    """Strip the labels, and turn the given key into a prior."""
    return Problem(
        person=responses.person,
        item=responses.item,
        answer=responses.answer,
        n_people=len(responses.people),
        n_options=responses.n_options,
        counts=responses.counts(),
        key_prior=key_prior(responses, trust),
    )


def key_prior(responses: Responses, trust: float) -> np.ndarray:
    """Uniform over an item's options, unless its key is given: that gets ``trust``."""
    n_options = responses.n_options[:, None]
    given = responses.key_codes()[:, None]
    option = np.arange(n_options.max())
    if_given = np.where(option == given, trust, (1 - trust) / (n_options - 1))
    prior = np.where(given >= 0, if_given, 1 / n_options)
    return prior * (option < n_options)


def key_probabilities(problem: Problem, draw: Values) -> np.ndarray:
    """Bayes' rule for every item's key, given one draw of all else (item, option)."""
    draw = with_guesses(draw, problem.n_options)
    person, item = problem.person, problem.item
    guessing = chance_of_guessing(
        draw["ability"][person], draw["difficulty"][item], draw["discrimination"][item]
    )
    guess = draw["guess"][item] if problem.guess_chance is None else problem.guess_chance
    right = chance_of_answer(guessing, guess, is_key=True)
    wrong = chance_of_answer(guessing, 1 - guess, is_key=False)  # any of the wrong options
    votes = problem.sum_by_option(np.log(right / wrong))
    alpha = float(draw["alpha_wrong"])
    split = problem.fixed_split
    if alpha != EVEN:
        split = log_split(problem.counts, problem.n_options, alpha)
    return softmax(problem.log_key_prior + votes + split, axis=1)


def complete_key(problem: Problem, draws: Draws, rng: np.random.Generator) -> Draws:
    """The draws, with a key in each, and each chain's probabilities for the key."""
    if draws.key_probability is not None:
        return draws
    if "key" in draws.posterior:
        frequencies = key_frequencies(draws.posterior["key"], problem.n_options)
        return replace(draws, key_probability=frequencies)
    n_chains, n_draws = draws.shape
    key = np.empty((n_chains, n_draws, len(problem.counts)), np.int16)
    mean = np.zeros((n_chains, *problem.counts.shape))
    for chain, n in np.ndindex(n_chains, n_draws):
        draw = {name: values[chain, n] for name, values in draws.posterior.items()}
        probability = key_probabilities(problem, draw)
        key[chain, n] = draw_option(probability, rng)
        mean[chain] += probability / n_draws
    return replace(draws, posterior=draws.posterior | {"key": key}, key_probability=mean)


def key_frequencies(key: np.ndarray, n_options: np.ndarray) -> np.ndarray:
    """How often each chain held each key. Chains that froze on different keys show up here."""
    options = range(n_options.max())
    return np.stack([(key == option).mean(axis=1) for option in options], axis=-1)
