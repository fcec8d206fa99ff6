"""The chance of an answer. Every table, check and plot gets it from here.

A person knows an item's key, or else guesses. So

    P(answer) = P(guessing) * P(a guess gives this answer) + P(knowing) * [the answer is the key]

The arguments are arrays that broadcast together. Where there are options, they are the last axis.
"""

import numpy as np
from scipy.special import gammaln, ndtr

EVEN = np.inf  # the ``alpha_wrong`` of a model without lures: wrong options share guesses evenly


def chance_of_guessing(
    ability: np.ndarray, difficulty: np.ndarray, discrimination: np.ndarray
) -> np.ndarray:
    """The chance that a person does not know the key. It is never quite 0."""
    return ndtr(discrimination * (difficulty - ability), dtype=float) + 1e-300


def chance_of_answer(
    guessing: np.ndarray, share: np.ndarray, is_key: np.ndarray | bool
) -> np.ndarray:
    """The chance of an answer that draws this ``share`` of the guesses."""
    return guessing * share + (1 - guessing) * is_key


def mean_chances(guessing: np.ndarray, shares: np.ndarray, is_key: np.ndarray) -> np.ndarray:
    """``chance_of_answer`` by (option, ability), averaged over draws, which are the first axis."""
    return (shares.T @ guessing + is_key.T @ (1 - guessing)) / len(guessing)


def with_guesses(values: dict[str, np.ndarray], n_options: np.ndarray) -> dict[str, np.ndarray]:
    """Fill in the ``guess`` and ``alpha_wrong`` that a model without lures takes for granted."""
    shape = values["difficulty"].shape  # (..., item)
    uniform = {
        "guess": np.broadcast_to(1 / n_options, shape),
        "alpha_wrong": np.full(shape[:-1], EVEN),
    }
    return uniform | values


def guess_shares(
    is_key: np.ndarray,
    is_option: np.ndarray | bool,
    counts: np.ndarray,
    guess: np.ndarray,
    alpha_wrong: np.ndarray,
    rng: np.random.Generator | None = None,
) -> np.ndarray:
    """The share of the guesses that each option draws.

    The key draws ``guess``. The wrong options divide the rest, in shares that are Dirichlet given
    how many people chose each. With ``rng`` those shares are drawn, and without it, averaged.
    """
    guess, alpha_wrong = guess[..., None], alpha_wrong[..., None]
    if rng is None or np.all(alpha_wrong == EVEN):
        weight = 1 + counts / alpha_wrong
    else:
        weight = rng.standard_gamma(counts + alpha_wrong) + 1e-300
    weight = weight * (is_option & ~is_key)
    return np.where(is_key, guess, (1 - guess) * weight / weight.sum(axis=-1, keepdims=True))


def log_split(counts: np.ndarray, n_options: np.ndarray, alpha_wrong: float) -> np.ndarray:
    """For each possible key, the log chance of how the other answers split (item, option).

    With lures this is the Dirichlet-multinomial: the wrong options' shares are integrated out.
    """
    n_wrong_answers = counts.sum(axis=1, keepdims=True) - counts
    n_wrong_options = n_options[:, None] - 1
    if alpha_wrong == EVEN:
        return -n_wrong_answers * np.log(n_wrong_options)
    each = gammaln(alpha_wrong + counts) - gammaln(alpha_wrong)
    others = each.sum(axis=1, keepdims=True) - each
    total = n_wrong_options * alpha_wrong
    return others + gammaln(total) - gammaln(total + n_wrong_answers)
