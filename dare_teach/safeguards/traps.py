"""The doubt that no answers can remove: an item may trap the able.

An engine finds the *apparent key*, the option that abler people choose more. On a trap, the true
key is another option. Traps and ordinary items give the same sheets, so the answers say nothing
about which is which, and the true key can be drawn after the engine has run.
"""

from dataclasses import replace

import numpy as np
from scipy.special import betainc, softmax

from dare_teach.engines import Draws
from dare_teach.engines.keys import key_prior
from dare_teach.engines.starts import draw_option
from dare_teach.model import Model
from dare_teach.responses import Responses
from dare_teach.safeguards.trial import trial_fit

EDGES = np.linspace(0, 1, 51) ** 2 / 2  # the share of traps is weighed in steps, up to a half
RATES = (EDGES[:-1] + EDGES[1:]) / 2
PRIOR_ITEMS = 7  # the prior of that share is as firm as if we had checked this many items
POWERS = 2.0 ** np.linspace(-2, 2, 17)
POWER_SD = 0.5  # of the normal prior on the power's log
FEWEST_TO_TEACH = 20  # a few given answers are likely to be corrections, and no fair sample


def allow_for_traps(
    responses: Responses, model: Model, trust: float, draws: Draws, rng: np.random.Generator
) -> tuple[Draws, float]:
    """Turn draws of the apparent key into draws of the true key. Also give the mean trap rate."""
    if not model.traps:
        return draws, 0.0
    weights, power = learn_from_given(responses, model, trust, rng)
    rival, odds = rivals(responses, trust)
    found = np.asarray(draws.key_probability, float)
    mended = np.where(responses.key_codes()[:, None] >= 0, found, raised(found, power))

    apparent = draws.posterior["key"].astype(np.int16)
    key = apparent.copy()
    for chain, own in enumerate(key):
        if power != 1:
            own[:] = redrawn(own, found[chain], mended[chain], rng)
        rates = rng.choice(RATES, (len(own), 1), p=weights)
        trap = chance_of_trap(rates, odds[np.arange(len(odds)), own])
        n, item = np.nonzero(rng.random(trap.shape) < trap)
        others = rival[item] * (np.arange(rival.shape[1]) != own[n, item, None])
        own[n, item] = draw_option(others, rng)

    rate = float(weights @ RATES)
    posterior = draws.posterior | {"key": key, "apparent_key": apparent}
    probability = true_key(mended, rate, rival, odds)
    return replace(draws, posterior=posterior, key_probability=probability), rate


def rivals(responses: Responses, trust: float) -> tuple[np.ndarray, np.ndarray]:
    """Two (item, option) tables: the true key's weights on a trap, and each option's odds of one.

    A trap's true key is among the other options, in proportion to their votes. A given answer
    weighs in by its trust instead. It makes a trap likelier where another option behaves like the
    key, and less likely where it does so itself.
    """
    prior = key_prior(responses, trust)
    is_given = responses.key_codes()[:, None] >= 0
    weight = prior * np.where(is_given, 1, responses.counts() + 0.5)
    mean_of_others = (1 - prior) / (responses.n_options[:, None] - 1)
    odds = np.divide(mean_of_others, prior, out=np.zeros(prior.shape), where=prior > 0)
    return weight, odds


def chance_of_trap(rate: np.ndarray | float, odds: np.ndarray) -> np.ndarray:
    """Bayes' rule. With no given answer the ``odds`` are 1, and this is the ``rate`` itself."""
    return rate * odds / (rate * odds + 1 - rate)


def true_key(apparent: np.ndarray, rate: float, rival: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The true key's probabilities, from those of the apparent key (..., item, option)."""
    trapped = apparent * chance_of_trap(rate, odds)
    passed_on = trapped / (rival.sum(axis=1, keepdims=True) - rival).clip(1e-300)
    received = rival * (passed_on.sum(axis=-1, keepdims=True) - passed_on)
    return apparent - trapped + received


def prior_of_rates(mean: float) -> np.ndarray:
    """The probability of each of the ``RATES``: a Beta distribution with this mean."""
    weights = np.diff(betainc(PRIOR_ITEMS * mean, PRIOR_ITEMS * (1 - mean), EDGES))
    return weights / weights.sum()


def learn_from_given(
    responses: Responses, model: Model, trust: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The probability of each of the ``RATES``, and a power for the key's probabilities.

    A fit that is not shown the given answers sits them as a test. Sure answers that it gets wrong
    point to traps. Its doubtful answers show whether it is too bold, which a power under 1 mends,
    or too modest. Without enough given answers there is only the prior, and a power of 1.
    """
    prior = prior_of_rates(model.traps)
    answered = responses.counts().any(axis=1)
    checked = answered & (responses.key_codes() >= 0)
    if not FEWEST_TO_TEACH <= checked.sum() < answered.sum():
        return prior, 1.0
    blind = replace(responses, key={})
    apparent = trial_fit(blind, model, trust, rng).key_probability[checked]
    rival, odds = (table[checked] for table in rivals(blind, trust))
    given = key_prior(responses, trust)[checked]
    log_weight = np.log(prior) - (np.log(POWERS)[:, None] / POWER_SD) ** 2 / 2
    for n, power in enumerate(POWERS):
        for m, rate in enumerate(RATES):
            stated = true_key(raised(apparent, power), rate, rival, odds)
            log_weight[n, m] += np.log(np.sum(stated * given, axis=1)).sum()
    best = np.logaddexp.reduce(log_weight, axis=1).argmax()
    return softmax(log_weight[best]), POWERS[best]


def raised(probability: np.ndarray, power: float) -> np.ndarray:
    """Probabilities raised to a power, and made to sum to 1 again."""
    return probability**power / np.sum(probability**power, axis=-1, keepdims=True)


def redrawn(
    key: np.ndarray, old: np.ndarray, new: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Change as few draws (draw, item) as will take them from ``old`` probabilities to ``new``."""
    items, key = np.arange(len(old)), key.copy()
    n, item = np.nonzero(rng.random(key.shape) * old[items, key] > new[items, key])
    key[n, item] = draw_option((new - old).clip(1e-300 * (new > 0))[item], rng)
    return key
