"""Where each person's guesses fall, for data in which an item's own lures cannot be learned."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from dare_teach.engines import Problem
from dare_teach.model import Model
from dare_teach.responses import Responses

STEPS = 20  # of expectation maximisation
PRIOR_GUESSES = 2  # everyone starts with this many guesses at each label
PRIOR_KEYS = 10  # and each label starts as the key of this many items
RAREST = 0.002  # no label draws less of anyone's guesses


def with_leanings(
    problem: Problem, model: Model, responses: Responses
) -> tuple[Problem, Model, pd.DataFrame | None]:
    """Put people's leanings in place of items' lures, if the model and the data call for that.

    They are learned from all the ``responses``, of which the ``problem`` may hold a sample.

    Returns:
        The problem and the model for the engine, and each person's guess shares by label, if any.
    """
    if not (model.leanings and suits(responses)):
        return problem, model, None
    shares, frequency = estimate(responses)
    likely = frequency[label_positions(responses, shares.columns)] * problem.key_prior
    likely /= likely.sum(axis=1, keepdims=True)
    is_given = responses.key_codes()[:, None] >= 0
    posed = replace(
        responses, person=problem.person, item=problem.item, answer=problem.answer, as_chosen=None
    )
    problem = replace(
        problem,
        key_prior=np.where(is_given, problem.key_prior, likely),
        guess_chance=chance_of_guess(posed, shares, posed.answer),
    )
    return problem, replace(model, lures=False), shares


def is_labelling_job(responses: Responses) -> bool:
    """Many items, shared out so that each is seen by a few of the people."""
    n_items = len(np.unique(responses.item))
    n_people = len(np.unique(responses.person))
    answers_each = len(responses.answer) / n_items
    return n_items > 100 and answers_each <= min(20, n_people / 2)


def suits(responses: Responses) -> bool:
    """Whether to learn people's leanings in place of items' lures.

    A lure shows only where a crowd divides among several wrong options. A labelling job has no
    crowd, and a two-option item has one wrong option. A leaning needs labels that items share.
    """
    typical = np.median(responses.n_options)
    labels = {label for own in set(responses.options) for label in own}
    return len(labels) <= 3 * typical and (typical == 2 or is_labelling_job(responses))


def estimate(responses: Responses) -> tuple[pd.DataFrame, np.ndarray]:
    """Fit a simpler model, in which each person knows every item with one chance of their own.

    The idea is MACE's (Hovy et al. 2013). A label is taken to be the key as often as the skilled
    give it, because frequencies that are left free can collapse to a single label.

    Returns:
        Each person's guess shares by label, and how often each label is the key.
    """
    labels = pd.Index(sorted({label for own in set(responses.options) for label in own}))
    label_of = label_positions(responses, labels)
    person, item = responses.person, responses.item
    label = label_of[item, responses.answer]
    n_people, n_items = len(responses.people), len(responses.items)
    answered = np.bincount(person, minlength=n_people)

    def by_label(row: np.ndarray, n_rows: int, weights: np.ndarray) -> np.ndarray:
        cell = row * len(labels) + label
        return np.bincount(cell, weights, n_rows * len(labels)).reshape(n_rows, -1)

    skill = np.full(n_people, 0.5)
    shares = np.full((n_people, len(labels)), 1 / len(labels))
    offered = np.bincount(label_of[label_of >= 0], minlength=len(labels)) / n_items
    for _ in range(STEPS):
        votes = np.bincount(label, skill[person] ** 2, len(labels))
        frequency = n_items * votes / votes.sum() + PRIOR_KEYS * offered
        odds = skill[person] / ((1 - skill[person]) * shares[person, label])  # known, if the key
        key = softmax(np.log(frequency) + by_label(item, n_items, np.log1p(odds)), axis=1)
        knew = key[item, label] * odds / (1 + odds)
        skill = (np.bincount(person, knew, n_people) + 1) / (answered + 2)
        guesses = by_label(person, n_people, 1 - knew) + PRIOR_GUESSES * offered
        shares = guesses / guesses.sum(axis=1, keepdims=True)
    if is_labelling_job(responses):  # few votes cannot tell a leaning from a common label: hedge
        shares = np.sqrt(shares) / np.sqrt(shares).sum(axis=1, keepdims=True)
    return pd.DataFrame(shares, responses.people, labels), frequency / frequency.sum()


def chance_of_guess(responses: Responses, shares: pd.DataFrame, option: np.ndarray) -> np.ndarray:
    """For each answer, the chance that its giver's guess at its item would be ``option``."""
    label_of = label_positions(responses, shares.columns)
    table = np.pad(shares.to_numpy().clip(RAREST), [(0, 0), (0, 1)])  # label -1 has no share
    person, item = responses.person, responses.item
    offered = sum(table[person, label[item]] for label in label_of.T)
    return table[person, label_of[item, option]] / offered


def usual_guesses(responses: Responses, shares: pd.DataFrame) -> np.ndarray:
    """Where the guesses of the average person fall, by (item, option)."""
    average = shares.to_numpy()[np.unique(responses.person)].clip(RAREST).mean(axis=0)
    table = np.append(average, 0)[label_positions(responses, shares.columns)]
    return table / table.sum(axis=1, keepdims=True)


def label_positions(responses: Responses, labels: pd.Index) -> np.ndarray:
    """Each option's position among the ``labels``, by (item, option). No option is -1."""
    options = responses.option_labels()
    return labels.get_indexer(options.ravel()).reshape(options.shape)
