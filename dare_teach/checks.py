"""Does the model fit? A posterior predictive check, and log-likelihoods for comparing models."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import xarray as xr

from dare_teach.engines.starts import draw_option
from dare_teach.likelihood import chance_of_answer, chance_of_guessing, guess_shares
from dare_teach.responses import Responses
from dare_teach.result import counted, curve_draws, leanings_of, responses_of
from dare_teach.safeguards.leanings import chance_of_guess
from dare_teach.safeguards.trial import only

MAX_TERMS = 250_000_000  # draws times answers: 2 GB of log-likelihoods


def option_shares(result: xr.DataTree, groups: int = 5, seed: int = 0) -> xr.Dataset:
    """How often people of each ability chose each option, beside what the model predicts.

    The model was fitted to these same answers, so its intervals hold far more than 95% of them.
    Under a sound model about one share in several hundred is outside, and 1 in 20 is a misfit.
    Answers that did not count towards the key are left out.

    Returns:
        ``observed``, ``expected`` and the 95% predictive interval ``low`` to ``high``, each by
        (item, group, option), and the number who ``answered``. Group 0 is the least able. Shares
        are NaN where nobody answered.

    Example:
        >>> import dare_teach as dt
        >>> result = dt.fit(dt.simulate(people=30, items=20, seed=1).responses)
        >>> dt.checks.option_shares(result, groups=3)["observed"].shape
        (20, 3, 4)
    """
    if groups < 1:
        raise ValueError(f"groups is {groups}, but must be 1 or more.")
    r, rng = only(responses_of(result), counted(result)), np.random.default_rng(seed)
    values, leanings = curve_draws(result), leanings_of(result)
    ability, key = values["ability"], values["key"]
    shape = len(r.items), groups, r.n_options.max()
    took_part = np.unique(r.person)
    n_draws = np.clip(int(1e7 / np.prod(shape)), 39, 200)  # it takes 39 to span 95%
    draws = np.linspace(0, len(key) - 1, n_draws, dtype=int)
    if leanings is not None:  # where each answer's giver would have guessed (option, answer)
        own_shares = [
            chance_of_guess(r, leanings, np.full_like(r.answer, k)) for k in range(shape[2])
        ]

    # Grouping by estimated ability would put the lucky on top, and fake a misfit. So each draw
    # groups people by its own abilities, for the real answers and the predicted ones alike.
    observed, predicted = np.zeros(shape), np.empty((n_draws, *shape), np.float32)
    for row, (n, guessing, shares) in enumerate(_replay(result, r, draws, rng)):
        edges = np.quantile(ability[n, took_part], np.arange(1, groups) / groups)
        cell = r.item * groups + np.searchsorted(edges, ability[n]).take(r.person)
        chose = np.bincount(cell * shape[2] + r.answer, minlength=observed.size).reshape(shape)
        knows = rng.random(len(cell)) >= guessing
        knew = np.bincount(cell, knows, shape[0] * groups).reshape(shape[:2]).astype(int)
        if leanings is None:
            again = rng.multinomial(chose.sum(axis=2) - knew, shares[:, None, :] * (1 - 1e-6))
        else:
            guessed = cell * shape[2] + draw_option(np.transpose(own_shares), rng)
            again = np.bincount(guessed[~knows], minlength=observed.size).reshape(shape)
        again[np.arange(shape[0]), :, key[n]] += knew
        observed += chose
        with np.errstate(invalid="ignore"):
            predicted[row] = again / chose.sum(axis=2, keepdims=True)

    answered = observed.sum(axis=2, keepdims=True)
    predicted.sort(axis=0)  # NaN goes last
    valid = np.isfinite(predicted).sum(axis=0, keepdims=True)
    low, high = (
        np.take_along_axis(predicted, (q * valid).astype(int), 0)[0] for q in (0.025, 0.975)
    )
    with np.errstate(invalid="ignore"):
        observed, expected = observed / answered, np.nansum(predicted, axis=0) / valid[0]
    dims = ["item", "group", "option"]
    shares_by = {"observed": observed, "expected": expected, "low": low, "high": high}
    return xr.Dataset(
        {name: (dims, x) for name, x in shares_by.items()}
        | {"answered": (dims[:2], answered[..., 0] / n_draws)},
        {"item": r.items, "label": (["item", "option"], r.option_labels())},
    )


def check_terms_fit_in_memory(n_answers: int, n_draws: int) -> None:
    """Refuse, before any sampling, log-likelihoods that would not fit in memory."""
    if n_answers * n_draws > MAX_TERMS:
        raise ValueError(
            f"Log-likelihoods of {n_answers:,} answers in {n_draws:,} draws are too many to keep "
            f"(the limit is {MAX_TERMS:,}). Ask for fewer draws, or fit fewer people."
        )


def by_name(responses: Responses) -> np.ndarray:
    """The order that sorts the answers by their person's name, and then by their item's.

    ``az.compare`` pairs two models' log-likelihoods by position, and never reads their labels.
    Kept in this order, they pair up rightly whatever order each model had the answers in.
    """
    _, person_rank = np.unique(responses.people, return_inverse=True)
    _, item_rank = np.unique(responses.items, return_inverse=True)
    return np.lexsort([item_rank[responses.item], person_rank[responses.person]])


def label_terms(terms: np.ndarray, responses: Responses) -> xr.Dataset:
    """Give labels such as ``"Ann, Q1"`` to terms by (chain, draw, answer), sorted ``by_name``."""
    people = np.array(responses.people, dtype=object)[responses.person]
    items = np.array(responses.items, dtype=object)[responses.item]
    labels = (people + ", " + items)[by_name(responses)]
    n_chains, n_draws, _ = terms.shape
    coords = {"chain": np.arange(n_chains), "draw": np.arange(n_draws), "person_item": labels}
    return xr.Dataset({"answer": (list(coords), terms)}, coords)


def with_terms(result: xr.DataTree, terms: xr.Dataset) -> xr.DataTree:
    """Add log-likelihoods, and put the answers in their order, where ArviZ looks for them."""
    result = result.isel(response=by_name(responses_of(result)))
    result["log_likelihood"] = terms
    return result


def pointwise_log_likelihood(result: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
    """One term for each answer in each draw, given that draw's key and guess shares."""
    r, key = responses_of(result), curve_draws(result)["key"]
    terms, order = np.empty((len(key), len(r.answer))), by_name(r)
    cell = np.ravel_multi_index((r.item, r.answer), r.counts().shape)
    leanings = leanings_of(result)
    own_share = None if leanings is None else chance_of_guess(r, leanings, r.answer)

    def fill(draws: np.ndarray, rng: np.random.Generator) -> None:
        for n, guessing, shares in _replay(result, r, draws, rng):
            is_key = key[n].take(r.item) == r.answer
            share = shares.take(cell) if own_share is None else own_share
            chance = chance_of_answer(guessing, share, is_key)
            # A sure guess has the same term in most draws, and az.loo refuses ties. So break them.
            terms[n] = np.log(chance[order]) - rng.uniform(0, 1e-9)

    posterior = result["posterior"]
    shape = posterior.sizes["chain"], posterior.sizes["draw"]
    with ThreadPoolExecutor() as pool:  # a thread for each chain, as in sampling
        list(pool.map(fill, np.arange(len(key)).reshape(shape), rng.spawn(shape[0])))
    labelled = label_terms(terms.reshape(*shape, -1), r)
    return labelled.assign_coords(chain=posterior["chain"], draw=posterior["draw"])


def _replay(
    result: xr.DataTree, r: Responses, draws: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each draw: its number, each answer's chance of being a guess, and where guesses land."""
    values, counts = curve_draws(result), only(responses_of(result), counted(result)).counts()
    option = np.arange(counts.shape[1])
    is_option = option < r.n_options[:, None]
    person, item = r.person.astype(np.intp), r.item.astype(np.intp)  # NumPy's quickest index
    for n in draws:
        draw = {name: x[n] for name, x in values.items()}
        guessing = chance_of_guessing(
            draw["ability"][person], draw["difficulty"][item], draw["discrimination"][item]
        )
        is_key = option == draw["key"][:, None]
        shares = guess_shares(is_key, is_option, counts, draw["guess"], draw["alpha_wrong"], rng)
        yield n, guessing, shares
