"""An engine is a module with one function: ``sample(problem, model, run) -> Draws``."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from dare_teach.model import Model

# Each engine's name, and its module.
ENGINES = {
    "gibbs": "gibbs",
    "jags": "jags",
    "jags-literal": "jags_literal",
    "pymc": "pymc",
    "numpyro": "numpyro",
}

# Arrays by name, each with shape (chain, draw, ...):
#   always        ability, difficulty, discrimination, and the four population parameters
#   with lures    guess, alpha_wrong
#   if it can     diverging; key; key_probability, with shape (chain, item, option);
#                 trace, the population parameters at every step, where the draws are few;
#                 length, the ``draws`` that would have run as long, where not all were kept
type Draws = dict[str, np.ndarray]


@dataclass(frozen=True)
class Problem:
    """The data as an engine sees them: positions from 0, and no labels."""

    person: np.ndarray  # (answer,) who gave each answer
    item: np.ndarray  # (answer,) to which item
    answer: np.ndarray  # (answer,) the option chosen
    n_people: int
    n_options: np.ndarray  # (item,)
    counts: np.ndarray  # (item, option) how many people chose each option
    key_prior: np.ndarray  # (item, option) rows sum to 1; 0 where there is no such option


@dataclass(frozen=True)
class Run:
    """How to sample. Where ``draws`` or ``tune`` is None, the engine chooses."""

    starts: list[dict[str, np.ndarray]]  # for each chain, a value of every name in the draws
    seeds: list[int]  # one for each chain
    draws: int | None
    tune: int | None
    progress: bool


def get_engine(name: str) -> Callable[[Problem, Model, Run], Draws]:
    """Import an engine, and return its ``sample``."""
    if name not in ENGINES:
        raise ValueError(f"Unknown engine {name!r}. Choose from {list(ENGINES)}.")
    try:
        return import_module(f"dare_teach.engines.{ENGINES[name]}").sample
    except ModuleNotFoundError as error:
        raise ImportError(
            f"The {name} engine needs {error.name}, which is not installed. In the project's "
            f"folder, run: pip install \".[{name.split('-')[0]}]\". Or use engine='gibbs'."
        ) from error
