"""A short fit, and what a fit forecasts for answers that it may not have seen."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dare_teach.engines import Draws, Run, get_engine
from dare_teach.engines.keys import make_problem
from dare_teach.engines.starts import starting_values
from dare_teach.likelihood import chance_of_guessing, guess_shares, with_guesses
from dare_teach.model import Model
from dare_teach.responses import Responses
from dare_teach.safeguards.leanings import chance_of_guess, with_leanings

TUNE, DRAWS = 100, 50
LARGE = 10_000  # from this many answers, one chain is enough
ENOUGH_PEOPLE = 2000  # for each item. Of a far larger exam, a trial takes a sample
DRAWS_USED = 40  # by a forecast, at most


@dataclass(frozen=True)
class Fitted:
    """The answers that an engine was given, its draws, and the people's leanings if it had them."""

    responses: Responses
    draws: Draws
    leanings: pd.DataFrame | None

    @property
    def key_probability(self) -> np.ndarray:
        """By (item, option), over all chains."""
        return np.mean(np.asarray(self.draws.key_probability), axis=0)


def only(responses: Responses, kept: np.ndarray) -> Responses:
    """The same people and items, with only the answers that are marked as kept."""
    return replace(
        responses,
        person=responses.person[kept],
        item=responses.item[kept],
        answer=responses.answer[kept],
        as_chosen=None,
    )


def trial_fit(responses: Responses, model: Model, trust: float, rng: np.random.Generator) -> Fitted:
    """A rough fit. It always uses ``gibbs``, so that every engine gets the same safeguards."""
    share = ENOUGH_PEOPLE * len(responses.items) / len(responses.answer)
    sample = responses
    if share < 0.5:
        sample = only(responses, (rng.random(len(responses.people)) < share)[responses.person])
    problem, model, leanings = with_leanings(make_problem(sample, trust), model, responses)
    chains = 1 if len(sample.answer) >= LARGE else 2
    starts = [starting_values(problem, model, rng) for _ in range(chains)]
    seeds = rng.integers(1, 2**31, chains).tolist()
    shorter = 4 if problem.is_long else 2 if problem.is_huge else 1
    run = Run(starts, seeds, DRAWS // shorter, TUNE // shorter, progress=False)
    return Fitted(responses, get_engine("gibbs")(problem, model, run), leanings)


def forecast(fitted: Fitted, asked: Responses, levels: np.ndarray) -> np.ndarray:
    """The chance of each of the ``asked`` answers at each level of ability (level, answer)."""
    values = with_guesses(fitted.draws.posterior, asked.n_options)
    counts = fitted.responses.counts()
    items, option = np.arange(len(counts)), np.arange(counts.shape[1])
    is_option = option < asked.n_options[:, None]
    guesses = np.zeros((len(levels), len(items)), np.float32)
    knows = np.zeros((len(levels), *counts.shape), np.float32)
    shares = np.zeros(counts.shape, np.float32)
    spaced = np.unique(np.linspace(0, np.prod(fitted.draws.shape) - 1, DRAWS_USED, dtype=int))
    for chain, n in zip(*np.unravel_index(spaced, fitted.draws.shape), strict=True):
        draw = {name: x[chain, n] for name, x in values.items()}
        key = draw["key"].astype(int)
        guessing = chance_of_guessing(levels[:, None], draw["difficulty"], draw["discrimination"])
        guesses += guessing
        knows[:, items, key] += 1 - guessing
        is_key = option == key[:, None]
        shares += guess_shares(is_key, is_option, counts, draw["guess"], draw["alpha_wrong"])
    if fitted.leanings is None:
        share = shares[asked.item, asked.answer] / len(spaced)
    else:
        share = chance_of_guess(asked, fitted.leanings, asked.answer)
    chance = guesses[:, asked.item] * share + knows[:, asked.item, asked.answer]
    return (chance / len(spaced)).clip(1e-9)


def log_joint(asked: Responses, chance: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The log chance of each level of ability together with each whole sheet (level, person)."""
    log_prior = -(levels**2) / 2 - np.logaddexp.reduce(-(levels**2) / 2)
    ones, answer = np.ones(len(asked.person), np.float32), np.arange(len(asked.person))
    gave = csr_array((ones, (asked.person, answer)), (len(asked.people), len(answer)))
    return (log_prior + gave @ np.log(chance.T)).T
