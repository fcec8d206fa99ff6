"""Adaptive testing: score a new person from a fit, and choose what to ask them next."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.special import entr, softmax

from dare_teach.accepted import find_accepting
from dare_teach.engines import Values
from dare_teach.likelihood import chance_of_guessing, guess_shares, mean_chances
from dare_teach.options import UNSEEN
from dare_teach.responses import Key, by_position
from dare_teach.result import curve_draws, leanings_of, responses_of
from dare_teach.safeguards.leanings import usual_guesses
from dare_teach.spelling import spelling

STEP = 0.02  # fine enough for the narrow posterior that hundreds of answers give
GRID = np.linspace(-7, 7, 701)
KNOTS = GRID[::5]  # item curves are smooth, so they are kept here and interpolated
SPLINE = CubicSpline(KNOTS, np.eye(len(KNOTS)))(GRID)  # each knot's weight at each point
DRAWS = 200  # how many of the fit's draws each curve averages


class Score(NamedTuple):
    """A new person's ability: its posterior median, 95% interval and standard deviation."""

    answered: int
    ability: float
    ability_low: float
    ability_high: float
    ability_sd: float


class Bank:
    """The items of a fit, ready to put to new people (Bachrach et al. 2012).

    The chance of each answer is averaged over the fit's draws, so it carries the doubt about
    each item and its key. One doubt is common to all items, and no number of answers removes
    it: where the fitted people stand in the population. So the curves are drawn against ability
    *among those people*, items are chosen on that scale, and scores add the common doubt once.
    Otherwise the items are taken as independent, and new answers do not change them.

    Every method takes one person's ``answers`` so far, as a dict or Series from item to answer.
    ``None`` marks an item that was skipped: it tells nothing, and is not offered again.

    Args:
        result: A fit of any model, from ``fit`` or ``load_fit``.

    Example:
        >>> import dare_teach as dt
        >>> exam = dt.simulate(people=30, items=20, seed=1)
        >>> bank, answers = dt.adaptive.Bank(dt.fit(exam.responses)), {}
        >>> for _ in range(5):
        ...     item = bank.next_item(answers)
        ...     answers[item] = exam.key[item]  # this person is always right
        >>> score = bank.score(answers)
        >>> score.answered, score.ability > 0
        (5, True)
    """

    def __init__(self, result: xr.DataTree) -> None:
        responses = responses_of(result)
        self.items, self.options = responses.items, responses.options
        self._names = pd.Index(self.items, name="item")
        draws = _some_draws(result)

        # In each draw, measure ability from the fitted people's mean, in units of their spread.
        took_part = np.unique(responses.person)
        ability = draws["ability"][:, took_part].astype(float)
        centre = ability.mean(axis=1, keepdims=True)
        spread = np.sqrt(ability.var(axis=1, keepdims=True) + 1 / len(took_part))  # never 0
        self._prior = _joint_prior(centre, spread)
        self._prior_among = self._prior.sum(axis=1)

        # `_chance` has a column for each knot, and a row for each option of each item in turn.
        knots = centre + spread * KNOTS  # on each draw's own scale
        counts, sizes = responses.counts(), responses.n_options
        leanings = leanings_of(result)  # a new person is taken to lean as the average one did
        usual = None if leanings is None else usual_guesses(responses, leanings)
        curves = [_curves(draws, j, counts[j, :size], usual, knots) for j, size in enumerate(sizes)]
        self._chance = np.concatenate(curves).clip(min=1e-12)  # no answer is impossible
        self._first_row = np.cumsum(sizes) - sizes
        self._entropy_at_knots = self._answer_entropy(self._chance)

    def __repr__(self) -> str:
        return f"<Bank: {len(self.items)} items>"

    def chances(self, item: str) -> pd.DataFrame:
        """The chance of each of an item's options (columns) at each ability (rows)."""
        (j,) = by_position({item: None}, self.items, "request")  # finds it, however it is spelt
        rows = self._first_row[j] + np.arange(len(self.options[j]))
        chance = np.exp(self._log_chance(rows))
        return pd.DataFrame(chance, index=pd.Index(GRID, name="ability"), columns=self.options[j])

    def posterior(self, answers: Key) -> pd.Series:
        """The probability of each ability on a fine grid. With no answers, this is the prior."""
        _, rows = self._read(answers)
        weight = self._likelihood(rows) @ self._prior  # sums out ability among the fitted people
        return pd.Series(weight / weight.sum(), pd.Index(GRID, name="ability"), name="probability")

    def score(self, answers: Key) -> Score:
        """The person's ability, on the same scale as in ``person_table``."""
        weight = self.posterior(answers).to_numpy()
        upper_edges = GRID + STEP / 2  # each point stands for a step around it
        low, median, high = np.interp([0.025, 0.5, 0.975], weight.cumsum(), upper_edges).tolist()
        mean = weight @ GRID
        sd = float(np.sqrt(weight @ (GRID - mean) ** 2))
        answered = sum(not _is_blank(answer) for _, answer in answers.items())
        return Score(answered, median, low, high, sd)

    def gains(self, answers: Key) -> pd.Series:
        """For each item not yet asked, the expected fall in the entropy of ability, in bits.

        That equals the entropy of the answer, less its expected entropy if ability were known.
        """
        asked, rows = self._read(answers)
        weight = self._prior_among * self._likelihood(rows)
        belief = (weight / weight.sum()) @ SPLINE  # averages whatever is kept at the knots
        predicted = (self._chance @ belief).clip(min=0)  # a spline can dip just below 0
        entropy_now = self._answer_entropy(predicted)
        entropy_if_known = self._entropy_at_knots @ belief
        bits = (entropy_now - entropy_if_known).clip(min=0) / np.log(2)
        not_asked = np.delete(np.arange(len(bits)), asked)
        return pd.Series(bits[not_asked], self._names[not_asked], name="bits")

    def next_item(self, answers: Key) -> str | None:
        """The item with the largest gain, or ``None`` once all have been asked."""
        gains = self.gains(answers)
        return None if gains.empty else str(gains.idxmax())

    def _answer_entropy(self, chance: np.ndarray) -> np.ndarray:
        """Each item's entropy: the sum of -p log p over its own rows."""
        return np.add.reduceat(entr(chance), self._first_row)

    def _log_chance(self, rows: list[int] | np.ndarray) -> np.ndarray:
        """These options' log chances on the fine grid (ability, option)."""
        through_knots = PchipInterpolator(KNOTS, np.log(self._chance[rows].T))
        return through_knots(GRID)

    def _likelihood(self, rows: list[int]) -> np.ndarray:
        """The chance of choosing all these options at each ability, scaled to add up to 1."""
        return softmax(self._log_chance(rows).sum(axis=1))

    def _read(self, answers: Key) -> tuple[list[int], list[int]]:
        """The positions of the items asked, and the rows of the options chosen."""
        if not isinstance(answers, Mapping | pd.Series):
            raise TypeError("Pass one person's answers, by item, as a dict or a pandas Series.")
        asked = by_position(answers, self.items, "new answers")
        rows = []
        for j, answer in asked.items():
            if _is_blank(answer):
                continue
            # An item that everyone answered alike has a spare option, for any other answer.
            option = find_accepting(answer, self.options[j]) or UNSEEN[0]
            if option not in self.options[j]:
                raise ValueError(
                    f"Item {self.items[j]!r} has no option {answer!r}. Give one of "
                    f"{list(self.options[j])}, or None to leave the item out."
                )
            rows.append(self._first_row[j] + self.options[j].index(option))
        return list(asked), rows


def _is_blank(answer: object) -> bool:
    return pd.isna(answer) or not spelling(answer)


def _some_draws(result: xr.DataTree) -> Values:
    """At most ``DRAWS`` draws, spread evenly over the chains."""
    draws = curve_draws(result)
    total = len(draws["ability"])
    keep = np.linspace(0, total - 1, min(DRAWS, total)).astype(int)
    return {name: values[keep] for name, values in draws.items()}


def _joint_prior(centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The prior of ability among the fitted people (rows) and in the population (columns).

    In the population, ability is Normal(0, 1). Each draw puts that ability at a slightly different
    place among the fitted people, and we take those places to be normal too.
    """
    in_population = softmax(-(GRID**2) / 2)
    place = (GRID - centre) / spread  # (draw, ability in the population)
    place_sd = place.std(axis=0).clip(min=STEP / 2)  # the grid can hold nothing narrower
    z = (GRID[:, None] - place.mean(axis=0)) / place_sd
    among_fitted = softmax(-(z**2) / 2, axis=0)
    return among_fitted * in_population


def _curves(
    draws: Values, j: int, counts: np.ndarray, usual: np.ndarray | None, ability: np.ndarray
) -> np.ndarray:
    """Item j's chance of each option at each ability, averaged over draws (option, ability)."""
    key = draws["key"][:, j, None]  # a column, with a row for each draw
    difficulty = draws["difficulty"][:, j, None]
    discrimination = draws["discrimination"][:, j, None]
    is_key = np.arange(len(counts)) == key  # (draw, option)
    if usual is None:
        shares = guess_shares(is_key, True, counts, draws["guess"][:, j], draws["alpha_wrong"])
    else:
        shares = np.broadcast_to(usual[j, : len(counts)], is_key.shape)
    guessing = chance_of_guessing(ability, difficulty, discrimination)  # (draw, ability)
    return mean_chances(guessing, shares, is_key)
