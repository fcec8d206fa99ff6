"""Where ``jumps`` aims: each crowded item's peak under each key. A poor fit biases nothing."""

import numpy as np
from scipy.special import expit, ndtr, softmax

from dare_teach.engines.gibbs.state import GUESS, LOG_SLOPE, Data, P, State

BINS = 16  # of ability, from -3 to 3

# A log density, with its gradient and its curvature. Each is by (crowded item, possible key).
type Surface = tuple[np.ndarray, np.ndarray, np.ndarray]


def fit_modes(data: Data, s: State, moments: np.ndarray) -> None:
    """Find each crowded item's peak under each key, by Fisher scoring.

    The climb is in log slope, intercept (slope times difficulty) and logit guess share.
    """
    rows, bins = data.crowded, _bin_abilities(data, moments)
    x = np.zeros(s.mode.shape)
    x[..., LOG_SLOPE] = np.clip(s.population[P.MU_A], -2, 1)
    x[..., GUESS] = -np.log(data.n_options[rows, None] - 1)
    for _ in range(25):
        parts = zip(_likelihood(x, data, *bins), _prior(x, data, s), strict=True)
        height, gradient, curvature = (likelihood + prior for likelihood, prior in parts)
        step = np.linalg.solve(curvature, gradient)[..., 0]
        x += 0.7 * step / np.maximum(1, np.abs(step).max(axis=-1, keepdims=True))
        x[..., LOG_SLOPE] = x[..., LOG_SLOPE].clip(-6, 4)

    guess = expit(x[..., GUESS])
    s.mode[:], s.mode_shape[:] = x, np.linalg.cholesky(np.linalg.inv(curvature))
    s.mode[..., GUESS] = guess
    s.mode_shape[..., GUESS, :] *= (guess * (1 - guess))[..., None]
    mass = height - np.linalg.slogdet(curvature)[1] / 2
    mass += s.wrong_shares[rows] + data.log_key_prior[rows]
    possible = np.isfinite(data.log_key_prior[rows])
    even = possible / possible.sum(axis=1, keepdims=True)
    s.mode_weight[:] = 0.8 * softmax(mass / 2, axis=1) + 0.2 * even  # the masses are rough


def _bin_abilities(data: Data, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Counts by (item, option, bin), and each bin's mean and variance from ``rest_abilities``."""
    chose = np.zeros((len(data.crowded), data.counts.shape[1], BINS))
    mean, variance = np.zeros((2, len(data.crowded), 1, BINS))
    for n, j in enumerate(data.crowded):
        run = slice(int(data.first[j]), int(data.first[j]) + data.answered[j])
        group = np.clip((moments[0, run] + 3) * BINS / 6, 0, BINS - 1).astype(int)
        np.add.at(chose[n], (data.answer[run], group), 1)
        size = np.maximum(chose[n].sum(axis=0), 1)
        mean[n], variance[n] = (np.bincount(group, x, BINS) / size for x in moments[:, run])
    return chose, mean, variance.clip(0)


def _likelihood(
    x: np.ndarray, data: Data, chose: np.ndarray, mean: np.ndarray, variance: np.ndarray
) -> Surface:
    """Averaged over a normal ability, the chance of knowing is still Phi(z), with z shrunk."""
    log_slope, intercept, logit_guess = np.split(x, 3, axis=-1)
    slope, guess = np.exp(log_slope), expit(logit_guess)
    answered, lured = chose.sum(axis=1, keepdims=True), data.lured[data.crowded, None, None]
    shrink = 1 / np.sqrt(1 + slope**2 * variance)
    z = (slope * mean - intercept) * shrink
    wrong = (ndtr(-z) * (1 - guess)).clip(1e-9, 1 - 1e-9)
    rise = (1 - guess) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * shrink
    by_slope = rise * slope * (mean - z * slope * variance * shrink)
    change = np.stack([by_slope, -rise, wrong * guess * lured], axis=-2)  # in the chance of right
    noise = wrong * (1 - wrong)
    height = (chose * np.log1p(-wrong) + (answered - chose) * np.log(wrong)).sum(axis=-1)
    gradient = change @ ((chose - answered * (1 - wrong)) / noise)[..., None]
    return height, gradient, (change * (answered / noise)[..., None, :]) @ change.mT


def _prior(x: np.ndarray, data: Data, s: State) -> Surface:
    log_slope, intercept, logit_guess = np.moveaxis(x, -1, 0)
    slope, guess, alpha = np.exp(log_slope), expit(logit_guess), data.alpha_key
    k, lured = data.n_options[data.crowded, None], data.lured[data.crowded, None]
    sigma_a, sigma_b = np.exp(s.population[[P.SIGMA_A, P.SIGMA_B]])
    a = (log_slope - s.population[P.MU_A]) / sigma_a
    b = (intercept / slope - s.population[P.MU_B]) / sigma_b
    zero = np.zeros_like(b)
    change = np.stack([-intercept, zero + 1, zero], axis=-1) / (slope * sigma_b)[..., None]  # in b
    height = alpha * (logit_guess + k * np.log1p(-guess)) - log_slope - (a**2 + b**2) / 2
    gradient = np.stack([-a / sigma_a - 1, zero, alpha * (1 - k * guess) * lured], axis=-1)
    own = np.stack([zero + sigma_a**-2, zero, alpha * k * guess * (1 - guess)], axis=-1) + 1e-6
    curvature = change[..., None] * change[..., None, :] + own[..., None] * np.eye(3)
    return height, (gradient - change * b[..., None])[..., None], curvature
