"""An engine is a module with one function: ``sample(problem, model, run) -> Draws``."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

import numpy as np
from scipy.special import logit

from dare_teach.likelihood import EVEN, log_split
from dare_teach.model import Model

# Each engine's name, and its module.
ENGINES = {
    "gibbs": "gibbs",
    "jags": "jags",
    "jags-literal": "jags_literal",
    "pymc": "pymc",
    "numpyro": "numpyro",
}

type Values = dict[str, np.ndarray]  # the model's unknowns, by name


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
    # (answer,) the chance that this person's guess would give this answer, in a model without
    # lures. None means 1 / n_options.
    guess_chance: np.ndarray | None = None

    @property
    def is_huge(self) -> bool:
        """Whether there are so many answers that every sweep is dear."""
        return len(self.answer) >= 200_000

    @property
    def is_long(self) -> bool:
        """Whether it is huge because a class sat a very long test. A chain then settles soon."""
        return self.is_huge and self.n_people < 200 and len(self.answer) > 15 * len(self.counts)

    @cached_property
    def log_key_prior(self) -> np.ndarray:
        """Minus infinity for a key that is ruled out."""
        with np.errstate(divide="ignore"):
            return np.log(self.key_prior)

    @cached_property
    def cell(self) -> np.ndarray:
        """Each answer's position in a flattened (item, option) table."""
        return np.ravel_multi_index((self.item, self.answer), self.counts.shape)

    def sum_by_option(self, by_answer: np.ndarray) -> np.ndarray:
        """Add up a number for each answer, into an (item, option) table."""
        return np.bincount(self.cell, by_answer, self.counts.size).reshape(self.counts.shape)

    @cached_property
    def fixed_split(self) -> np.ndarray:
        """Without lures: for each possible key, the log chance of how the other answers split."""
        if self.guess_chance is None:
            return log_split(self.counts, self.n_options, EVEN)
        own = self.sum_by_option(logit(self.guess_chance))
        return own.sum(axis=1, keepdims=True) - own


@dataclass(frozen=True)
class Run:
    """How to sample. Where ``draws`` or ``tune`` is None, the engine chooses."""

    starts: list[Values]  # one for each chain
    seeds: list[int]  # one for each chain
    draws: int | None
    tune: int | None
    progress: bool


@dataclass(frozen=True)
class Draws:
    """What an engine found. Only ``posterior`` is required.

    Attributes:
        posterior: Each of ``model.unknowns`` by (chain, draw, ...), and ``key`` if it was sampled.
        key_probability: Each chain's probabilities for the key, by (chain, item, option).
        diverging: Whether each (chain, draw) of NUTS diverged.
        trace: The population parameters by (chain, step), if more steps were made than kept.
        short_of_memory: Whether only a few draws could be kept.
        length: The value of ``draws`` that runs as long as this did, if not all were kept.
        converged: Whether the engine has itself seen these draws pass ``diagnostics``.
    """

    posterior: Values
    key_probability: np.ndarray | None = None
    diverging: np.ndarray | None = None
    trace: Values | None = None
    short_of_memory: bool = False
    length: int | None = None
    converged: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and of draws in each."""
        n_chains, n_draws, _ = self.posterior["difficulty"].shape
        return n_chains, n_draws


def get_engine(name: str) -> Callable[[Problem, Model, Run], Draws]:
    """Import an engine, and return its ``sample``."""
    if name not in ENGINES:
        raise ValueError(f"Unknown engine {name!r}. Choose from {list(ENGINES)}.")
    try:
        return import_module(f"dare_teach.engines.{ENGINES[name]}").sample
    except ModuleNotFoundError as error:
        extra = name.removesuffix("-literal")
        raise ImportError(
            f"The {name} engine needs {error.name}, which is not installed. In the project's "
            f"folder, run: pip install \".[{extra}]\". Or use engine='gibbs'."
        ) from error
