"""A result as three tables: the key, the people and the items."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.sparse import csr_array

from dare_teach.likelihood import chance_of_answer, chance_of_guessing
from dare_teach.responses import Responses
from dare_teach.result import curve_draws, leanings_of, responses_of, stacked
from dare_teach.safeguards.leanings import usual_guesses

QUANTILES = {"": 0.5, "_low": 0.025, "_high": 0.975}


def key_table(result: xr.DataTree) -> pd.DataFrame:
    """Each item's likeliest ``answer`` and its ``probability``, with the runner-up.

    Where a key was given there are three more columns: ``given``, ``given_probability``, and
    ``suspect``, which is true if another answer is likelier. That takes ``trust`` below 1,
    and under ``"lure"`` below about 0.95, or else a trap is the likelier cause of any conflict.
    An item with no answers and no given key has no answer here either.

    Example:
        >>> import dare_teach as dt
        >>> result = dt.fit(dt.simulate(people=30, items=20, seed=1).responses)
        >>> list(dt.key_table(result))
        ['answer', 'probability', 'runner_up', 'runner_up_probability', 'answered']
    """
    responses = responses_of(result)
    probability = _key_probability(result)
    labels, given = responses.option_labels(), responses.key_codes()
    rows, answered = np.arange(len(given)), responses.counts().sum(axis=1)
    first, second = np.argsort(-probability, axis=1, kind="stable")[:, :2].T
    table = pd.DataFrame(
        {
            "answer": labels[rows, first],
            "probability": probability[rows, first],
            "runner_up": np.where(probability[rows, second] > 0, labels[rows, second], None),
            "runner_up_probability": probability[rows, second],
        },
        index=pd.Index(responses.items, name="item"),
    )
    table.loc[(answered == 0) & (given < 0)] = np.nan
    table["answered"] = answered
    if responses.key:
        table["given"] = pd.Series(responses.key)
        table["given_probability"] = np.where(given >= 0, probability[rows, given], np.nan)
        table["suspect"] = table["given_probability"] < table["probability"]
    return table


def person_table(result: xr.DataTree) -> pd.DataFrame:
    """Each person's score and ability, with 95% intervals.

    ``correct`` follows the given key where there is one, and the likeliest answer elsewhere; a
    blank is not correct. ``correct_low`` and ``correct_high`` show how far doubt about the
    inferred answers could move it. A person with no answers has no score and no ability.
    ``note`` says why some or all of a sheet did not count towards the key, and is otherwise empty.

    Example:
        >>> import dare_teach as dt
        >>> result = dt.fit(dt.simulate(people=30, items=20, seed=1).responses)
        >>> int(dt.person_table(result)["answered"].max())
        20
    """
    responses = responses_of(result)
    given, keys = responses.key_codes(), stacked(result, "key")
    keys = np.where(given >= 0, given, keys[:: max(1, len(keys) // 200)])
    correct = _scores(responses, _scoring_key(result)[None])[:, 0]
    low, high = np.quantile(_scores(responses, keys), [0.025, 0.975], axis=1, method="nearest")
    answered = np.bincount(responses.person, minlength=len(responses.people))
    table = pd.DataFrame(
        {
            "correct": pd.array(correct, "Int64"),
            "correct_low": pd.array(np.minimum(low, correct), "Int64"),
            "correct_high": pd.array(np.maximum(high, correct), "Int64"),
            **_summary(result, "ability"),
        },
        index=pd.Index(responses.people, name="person"),
    )
    if result.attrs["model"] != "own":  # your own model may know more of people than their sheets
        abilities = table.filter(like="ability")
        table[abilities.columns] = abilities.groupby(_fingerprints(responses)).transform("mean")
    table.loc[answered == 0] = np.nan
    table.insert(0, "answered", answered)
    data = result["constant_data"]
    table["note"] = data["note"].to_numpy() if "note" in data else ""
    return table


def item_table(result: xr.DataTree) -> pd.DataFrame:
    """Each item's share of correct answers, difficulty and discrimination, with 95% intervals.

    Example:
        >>> import dare_teach as dt
        >>> result = dt.fit(dt.simulate(people=30, items=20, seed=1).responses)
        >>> bool((dt.item_table(result)["discrimination"] > 0).all())
        True
    """
    responses = responses_of(result)
    counts = responses.counts()
    answered = counts.sum(axis=1)
    right = counts[np.arange(len(counts)), _scoring_key(result)]
    columns = {"share_correct": right / np.maximum(answered, 1)}
    for name in ["difficulty", "discrimination", "guess"]:
        if name in result["posterior"] and result["posterior"][name].dims[2:] == ("item",):
            columns |= _summary(result, name)
    table = pd.DataFrame(columns, index=pd.Index(responses.items, name="item"))
    table.loc[answered == 0] = np.nan
    table.insert(0, "answered", answered)
    return table


def _scoring_key(result: xr.DataTree) -> np.ndarray:
    """The option that counts as correct for each item: the given one, or else the likeliest."""
    given = result["constant_data"]["given"].to_numpy()
    return np.where(given >= 0, given, _key_probability(result).argmax(axis=1))


def chance_right(result: xr.DataTree, items: np.ndarray, ability: np.ndarray) -> np.ndarray:
    """The chance of a right answer, known or guessed, by (ability, draw, item)."""
    draws, leanings = curve_draws(result), leanings_of(result)
    guess = draws["guess"][:, items]
    if leanings is not None:
        guess = usual_guesses(responses_of(result), leanings)[items, draws["key"][:, items]]
    guessing = chance_of_guessing(
        ability[:, None, None], draws["difficulty"][:, items], draws["discrimination"][:, items]
    )
    return chance_of_answer(guessing, guess, is_key=True)


def _key_probability(result: xr.DataTree) -> np.ndarray:
    return result["answer_key"]["probability"].to_numpy().mean(axis=0)


def _summary(result: xr.DataTree, name: str) -> dict[str, np.ndarray]:
    values = np.quantile(stacked(result, name), list(QUANTILES.values()), axis=0)
    return {name + suffix: value for suffix, value in zip(QUANTILES, values, strict=True)}


def _fingerprints(responses: Responses) -> np.ndarray:
    """A number for each person, which identical sheets share. Their draws differ only by chance."""
    choice = responses.item.astype(np.int64) * responses.n_options.max() + responses.answer
    prints = np.zeros(len(responses.people), np.uint64)
    np.add.at(prints, responses.person, pd.util.hash_array(choice + 1))
    return prints


def _scores(responses: Responses, keys: np.ndarray) -> np.ndarray:
    """Everyone's number of correct answers under each of several keys (person, key)."""
    first = np.cumsum(responses.n_options) - responses.n_options  # options, numbered end to end
    shape = len(responses.people), responses.n_options.sum()
    cells = responses.person, first[responses.item] + responses.answer
    chose = csr_array((np.ones(len(responses.answer), np.int32), cells), shape=shape)
    is_key = np.zeros((shape[1], len(keys)), np.int32)
    is_key[first + keys, np.arange(len(keys))[:, None]] = 1
    return chose @ is_key
