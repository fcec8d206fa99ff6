"""The answers and the priors, laid out for the compiled moves.

People who gave the same answer to the same item are dealt into *bundles* of one size. A bundle is
a column of ``Data.person``. So every loop over answers runs along a row, which is long however few
answers an item has, and the processor can take many bundles at once. Items are taken a *block* at
a time, so that the work on them stays in the processor's cache however large the test is.
"""

from typing import NamedTuple

import numpy as np

from dare_teach.engines import Problem
from dare_teach.model import Model

MANY = 50  # an item with this many answers is *crowded*, and gets moves of its own
BUNDLE_COST = 2.5  # the work that a bundle adds, counted in answers
ITEM_COST = 6  # and that an item adds
BLOCK = 1024  # bundles, roughly


class Data(NamedTuple):
    """All that stays fixed. Tables have a row for each option, so that loops run along items."""

    person: np.ndarray  # (place, bundle) who gave each answer
    lean: np.ndarray  # (place, bundle) see `leans`; 0 for an empty place
    bundle_item: np.ndarray  # (bundle,)
    bundle_option: np.ndarray  # (bundle,)
    first_bundle: np.ndarray  # (block + 1,) where each block's bundles begin,
    first_item: np.ndarray  # (block + 1,) and its items
    voter: np.ndarray  # (answer,) the people again, by item and then by option
    voter_lean: np.ndarray  # (answer,) in the same order
    first_voter: np.ndarray  # (item,) where each item's begin
    n_options: np.ndarray  # (item,)
    counts: np.ndarray  # (option, item)
    answered: np.ndarray  # (item,)
    log_key_prior: np.ndarray  # (option, item)
    lured: np.ndarray  # (item,) whether the item has its own guess shares
    any_lured: bool
    turns: int  # of `offers`, in a sweep
    stretches: int
    prior: np.ndarray  # (5, 2) the location and scale of each population parameter's prior
    uniform_sigmas: bool
    alpha_key: float
    ceiling: float
    wobble: float  # 1 / ceiling ** 2


def leans(problem: Problem) -> np.ndarray:
    """How many times likelier than usual a guess is to miss each answer. Mostly this is 1."""
    if problem.guess_chance is None:
        return np.ones(len(problem.answer), np.float32)
    usual = 1 - 1 / problem.n_options[problem.item]
    return ((1 - problem.guess_chance) / usual).astype(np.float32)


def bundle_size(counts: np.ndarray) -> int:
    """Large bundles are fewer, but leave more places empty. Take the size that costs least."""
    votes, times = np.unique(counts, return_counts=True)
    sizes = np.arange(1, 33)
    bundles = np.ceil(votes / sizes[:, None]) @ times
    return int(sizes[np.argmin(bundles * (sizes + BUNDLE_COST))])


def make_blocks(bundles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's first item, and ``bundles`` (item, option) with empty ones to round it off."""
    by_item = bundles.sum(axis=1)
    _, first_item = np.unique((by_item.cumsum() - by_item) // BLOCK, return_index=True)
    spare = -np.add.reduceat(by_item, first_item) % 16
    first_item = np.append(first_item, len(bundles))
    padded = bundles.copy()
    padded[first_item[1:] - 1, -1] += spare
    return first_item, padded


def make_data(problem: Problem, model: Model) -> Data:
    size, votes = bundle_size(problem.counts), problem.counts.ravel()
    bundles = np.ceil(votes / size).astype(int)  # for each cell of the (item, option) table
    first_item, padded = make_blocks(bundles.reshape(problem.counts.shape))
    cell_of_bundle = np.repeat(np.arange(len(votes)), padded.ravel())
    bundle_item, bundle_option = np.divmod(cell_of_bundle, problem.counts.shape[1])

    # Deal each cell's answers round its bundles like cards. Each cell's pack is first cut at a
    # different place, because a row that held the same person again and again would be slow. For
    # that reason too, the empty places name one person after another.
    order = np.argsort(problem.cell, kind="stable")
    cell = problem.cell[order]
    card = (np.arange(len(order)) + 7 * cell) % votes[cell]
    place, own_bundle = np.divmod(card, bundles[cell])
    bundle = (padded.cumsum() - padded.ravel())[cell] + own_bundle
    lean = np.zeros((size, len(cell_of_bundle)), np.float32)
    person = np.arange(lean.size, dtype=np.uint32).reshape(lean.shape) % problem.n_people
    person[place, bundle] = problem.person[order]
    lean[place, bundle] = leans(problem)[order]

    answered = problem.counts.sum(axis=1)
    many_items = len(answered) > 1000 and len(order) > 100_000  # some keys will be slow to settle
    lured = model.lures & (problem.n_options > 2)
    prior = [
        model.mu_log_discrimination,
        model.mu_difficulty,
        (0, model.sigma_log_discrimination),
        (0, model.sigma_difficulty),
        model.log_alpha_wrong,
    ]
    return Data(
        person=person,
        lean=lean,
        bundle_item=bundle_item.astype(np.uint32),
        bundle_option=bundle_option.astype(np.uint32),
        first_bundle=np.searchsorted(bundle_item, first_item).astype(np.uint64),
        first_item=first_item.astype(np.uint64),
        voter=problem.person[order].astype(np.uint32),
        voter_lean=lean[place, bundle],
        first_voter=answered.cumsum() - answered,
        n_options=problem.n_options.astype(np.float32),
        counts=np.array(problem.counts.T, np.float32, order="C"),
        answered=answered.astype(np.float32),
        log_key_prior=np.array(problem.log_key_prior.T, float, order="C"),
        lured=lured,
        any_lured=bool(lured.any()),
        turns=4 if many_items else 2 if lured.any() else 1,
        stretches=3 if many_items and problem.n_people < 200 else 1,
        prior=np.array(prior, float),
        uniform_sigmas=model.sigma_prior == "uniform",
        alpha_key=float(model.alpha_key),
        ceiling=float(model.ceiling),
        wobble=model.ceiling**-2.0,
    )


def pass_cost(data: Data) -> float:
    """Roughly the work in one pass over the answers, counted in answers."""
    size, n_bundles = data.person.shape
    return (size + BUNDLE_COST) * n_bundles + ITEM_COST * len(data.lured) + data.counts.size / 2
