"""What the two NUTS engines share: the size of their steps, the items' scale, and the start."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from dare_teach.engines import Problem, Values
from dare_teach.model import POPULATION, Model

TINY = 1e-300  # added to a probability that may round to 0, so that its log stays finite
TARGET_ACCEPT = 0.95
TARGET_ACCEPT_AT_CLIFFS = 0.99  # smaller steps


def target_accept(model: Model) -> float:
    """Without a ceiling, an item's curve can be a cliff, and NUTS must tread more carefully."""
    return TARGET_ACCEPT_AT_CLIFFS if model.ceiling == np.inf else TARGET_ACCEPT


def ruler(problem: Problem, mu: Any, sigma: Any, discrimination: Any) -> tuple[Any, Any]:
    """An origin and a unit for each difficulty, in which its posterior is about 1 wide.

    An item that the answers say little about gets ``mu`` and ``sigma``: the non-centred form. The
    more they say, the nearer it is to the centred form. Any ruler gives the same posterior, so a
    rough one will do. The arguments may be arrays of NumPy, PyTensor or JAX.
    """
    sharpness = 1 - 1 / (1 + discrimination**2)  # from 0 for a flat curve, to 1 for a cliff
    information = sharpness * problem.counts.sum(axis=1) / 4  # 1 / variance, from the answers alone
    prior_weight = 1 / (1 + sigma**2 * information)
    return prior_weight * mu, prior_weight**0.5 * sigma


def starting_point(problem: Problem, model: Model, start: Values) -> Values:
    """A chain's start, in the variables that NUTS samples.

    Each item starts about as easy as the agreement on it suggests, and the population starts where
    those items are. From a start that fits badly, the first path gathers such speed that it can
    throw the chain far out, where the curves are flat and nothing leads back.
    """
    agreement = (problem.counts.max(axis=1) + 1) / (problem.counts.sum(axis=1) + 2)
    luck = 1 / problem.n_options
    knowing = ((agreement - luck) / (1 - luck)).clip(0.05)
    difficulty = start["difficulty"] - ndtri(knowing) * np.hypot(1, 1 / start["discrimination"])
    point = {name: start[name] for name in [*POPULATION, "ability"]}
    point["mu_difficulty"] = difficulty.mean() + start["mu_difficulty"] / 2
    spread = np.hypot(difficulty.std(), start["sigma_difficulty"] / 2)
    point["sigma_difficulty"] = np.minimum(spread, 0.9 * model.sigma_difficulty)
    point["mu_log_discrimination"] = np.asarray(np.log(start["discrimination"]).mean())
    mu_b, mu_a, sigma_b, sigma_a = (point[name] for name in POPULATION)
    origin, unit = ruler(problem, mu_b, sigma_b, start["discrimination"])
    point["difficulty_offset"] = (difficulty - origin) / unit
    point["log_discrimination_offset"] = (np.log(start["discrimination"]) - mu_a) / sigma_a
    if model.lures:
        point["alpha_wrong"] = start["alpha_wrong"]
        point["key_share"] = 0.9 * start["guess"]  # off the prior's peak: nutpie needs a slope
    return point
