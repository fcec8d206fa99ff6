"""Moves that offer each item a fresh draw from the population. They suit items with few answers."""

import math

import numpy as np
from numpy.random import Generator

from dare_teach.engines.gibbs.drags import carry_difficulties
from dare_teach.engines.gibbs.likelihood import by_key
from dare_teach.engines.gibbs.metropolis import accept, copy_row, draw_index, jit
from dare_teach.engines.gibbs.priors import MAX_LOG_SLOPE, spreads
from dare_teach.engines.gibbs.state import DIFFICULTY, GUESS, LOG_SLOPE, Data, State
from dare_teach.engines.gibbs.walks import offer_items


@jit
def weigh_keys(data: Data, s: State, fit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the output of ``by_key``: the key's probabilities, and the fit with it summed out."""
    weight, evidence = np.empty(fit.shape), np.empty(len(fit))
    prior, shares = data.log_key_prior, s.wrong_shares
    for j in range(len(fit)):
        top, total = -np.inf, 0.0
        for k in range(fit.shape[1]):
            weight[j, k] = fit[j, k] + prior[j, k] + shares[j, k]
            top = max(top, weight[j, k])
        for k in range(fit.shape[1]):
            weight[j, k] = math.exp(weight[j, k] - top) if weight[j, k] > top - 30 else 0.0
            total += weight[j, k]
        for k in range(fit.shape[1]):
            weight[j, k] /= total
        evidence[j] = top + math.log(total)
    return weight, evidence


@jit
def redraw_items(data: Data, s: State, rng: Generator) -> None:
    """Offer each item a fresh draw from the population, with its key summed out. Then draw the key.

    Each key needs its own difficulty, so the two must change together. This also carries an item
    across the long flat tail where nearly everybody knows it, or nobody does.
    """
    items, key, new, alpha = s.items, s.key, s.items.copy(), data.alpha_key
    mu_a, sigma_a, mu_b, sigma_b = spreads(s.population)
    for j in range(len(new)):
        new[j, LOG_SLOPE] = mu_a + sigma_a * rng.standard_normal()
        new[j, DIFFICULTY] = mu_b + sigma_b * rng.standard_normal()
        if data.lured[j]:
            new[j, GUESS] = rng.beta(alpha, (data.n_options[j] - 1) * alpha)
    old_fit, new_fit = by_key(data, s.beside, items, s.each), by_key(data, s.beside, new, s.each)
    weight, old_evidence = weigh_keys(data, s, old_fit)
    new_weight, new_evidence = weigh_keys(data, s, new_fit)
    total, fit = s.key_total, s.item_fit
    for j in range(len(new)):
        allowed = abs(new[j, LOG_SLOPE]) < MAX_LOG_SLOPE and 0 < new[j, GUESS] < 1
        if allowed and accept(new_evidence[j] - old_evidence[j], rng):
            copy_row(items, new, j)
            copy_row(weight, new_weight, j)
            copy_row(old_fit, new_fit, j)
        key[j] = draw_index(weight, j, rng)
        fit[j] = old_fit[j, key[j]]
        for k in range(weight.shape[1]):
            total[j, k] += weight[j, k]


@jit
def redraw_slopes(data: Data, s: State, rng: Generator) -> None:
    """Offer a fresh slope alone. The difficulty follows, so that about as many people are right."""
    items, new, (mu, sigma, _, _) = s.items, s.items.copy(), spreads(s.population)
    correction = np.empty(len(new))
    for j in range(len(new)):
        old_z, z = (items[j, LOG_SLOPE] - mu) / sigma, rng.standard_normal()
        new[j, LOG_SLOPE], correction[j] = mu + sigma * z, (z * z - old_z * old_z) / 2
    stretch = carry_difficulties(data, s, s.population, new)
    for j in range(len(new)):
        correction[j] += math.log(stretch[j])
    offer_items(data, s, rng, new, correction)
