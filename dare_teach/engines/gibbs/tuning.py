"""What warm-up learns about the paths of ``hamilton``. Poor tuning is slow, but never wrong.

It rests on one fact: over the posterior, the mean square of a gradient equals the mean curvature.
A coordinate of curvature c is about 1 / sqrt(c) wide, so it should move in steps of that size.
"""

import numpy as np

from dare_teach.engines import Problem
from dare_teach.engines.gibbs.coordinates import SHARED
from dare_teach.engines.gibbs.data import MANY, Data
from dare_teach.engines.gibbs.hamilton import HELD, SIGMA_PACE, Path
from dare_teach.engines.gibbs.state import DIFFICULTY, LOG_SLOPE, MU_A, State

PAIRS = [(0, 1), (0, 2), (1, 2)]  # of an item's coordinates, in the order of `Path.shear`
MEMORY = 4  # the earlier estimate counts as much as this many sweeps
DOUBT = 4  # but as no more than this many times the new one


def first_path(problem: Problem, data: Data) -> Path:
    """A start that goes by the number of answers alone."""
    n_items, answered = len(data.lured), data.answered
    by_person = np.bincount(problem.person, minlength=problem.n_people)
    curvature = np.concatenate(
        [
            np.full(SHARED, np.inf),
            1 + by_person / 5,
            1 + 0.02 * answered * (answered < MANY),
            np.ones(n_items),
            2 + answered / 8,
        ]
    )
    scale = curvature**-0.5
    scale[-n_items:] *= data.lured
    none = np.zeros(n_items)
    # A few answers say too little of a slope for a normal curve to fit. No sketch is better there.
    slope_precision = 0.03 * answered * (answered >= MANY)
    largest_sigma = np.where(data.uniform_sigmas, data.prior[:SHARED, 1], np.inf)
    return Path(
        position=np.zeros(len(scale), np.float32),
        momentum=np.zeros(len(scale), np.float32),
        way_back=np.zeros(len(scale), np.float32),
        force=np.zeros(len(scale), np.float32),
        upper_walls=np.arcsinh(largest_sigma),
        sketch=np.array([slope_precision, 0.3 * answered, none, none], np.float32),
        scale=scale.astype(np.float32),
        shear=np.zeros((3, n_items), np.float32),
        shared_scale=np.eye(SHARED, dtype=np.float32) / np.float32(np.sqrt(2 + n_items)),
        settings=np.array([len(scale) ** -0.25, (2 * problem.n_people) ** -0.5, 0.3, 0, 0]),
        squared_force=np.zeros(len(scale)),
        squared_change=np.zeros(len(scale)),
        last_force=np.zeros(len(scale), np.float32),
        crossed_force=np.zeros((3, n_items)),
        shared_force=np.zeros((SHARED, SHARED)),
        sketch_notes=np.zeros((4, 2, n_items)),
    )


def forget_notes(path: Path) -> None:
    path.squared_force[:] = path.crossed_force[:] = path.sketch_notes[:] = 0
    path.squared_change[:] = path.shared_force[:] = 0


def learn_scales(data: Data, path: Path, sweeps: int, redraw_sketch: bool) -> None:
    """Fit the steps to the curvature that these sweeps met, and perhaps fit the sketch too."""
    first_item = len(path.scale) - 3 * len(data.lured)
    # Far from the posterior, a force is large but steady. Taken for curvature, it would shorten
    # the steps just where they must be long. So only a force that varies counts in full.
    varying = np.minimum(path.squared_force, 2 * path.squared_change)[:first_item] + 1e-9
    assumed = np.linalg.inv(path.shared_scale @ path.shared_scale.T.astype(float))
    of_shared, of_people = strides(first_item - SHARED, len(data.lured))
    seen = at_most(path.shared_force, varying[:SHARED]) / np.outer(of_shared, of_shared)
    earlier = at_most(assumed, DOUBT * (1 + varying[:SHARED] / sweeps))
    curvature = (seen + MEMORY / 2 * earlier) / (sweeps + MEMORY / 2)
    path.shared_scale[:] = np.linalg.cholesky(np.linalg.inv(curvature))

    alone = slice(SHARED, first_item)  # the people move one by one
    earlier = np.minimum(path.scale[alone] ** -2, DOUBT * (1 + varying[alone] / sweeps))
    seen = varying[alone] / of_people**2
    path.scale[alone] = ((seen + MEMORY * earlier) / (sweeps + MEMORY)) ** -0.5

    # An item's three coordinates move together, by the Cholesky factor of their covariance.
    squares = path.squared_force[first_item:].reshape(3, -1)
    scale = path.scale[first_item:].reshape(3, -1)
    earlier = earlier_curvature(scale, path.shear, data.lured)
    diagonal = (squares + MEMORY * earlier) / (sweeps + MEMORY)
    crossed = path.crossed_force / (sweeps + MEMORY)
    crossed[1:] *= data.lured
    if redraw_sketch:
        widening = learn_sketch(path, sweeps)
        diagonal *= widening**2
        crossed *= [widening[a] * widening[b] for a, b in PAIRS]
    scale[:], path.shear[:] = inverse_factor(diagonal, crossed)
    scale[2] *= data.lured


def strides(n_people: int, n_items: int) -> tuple[np.ndarray, float]:
    """How many times longer than an item's are the population's steps, and the people's.

    A path's error is a sum over the coordinates, and each adds the fourth power of its step. So
    where the items are many, the others can stride further at little cost. The spread of the slopes
    has furthest to go.
    """
    of_population = np.clip((n_items / 20) ** 0.25, 1, 2.2)
    of_people = np.clip((n_items / n_people) ** 0.25, 1, 3)
    return of_population * np.array([1, 1, 1.8, 1]), float(of_people)


def at_most(curvature: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Scale a matrix's rows and columns down, until its diagonal is within the limit."""
    factor = np.sqrt(limit / np.maximum(np.diag(curvature), limit))
    return curvature * factor * factor[:, None]


def earlier_curvature(scale: np.ndarray, shear: np.ndarray, lured: np.ndarray) -> np.ndarray:
    """The curvature in each coordinate that the present steps assume. It undoes the factor."""
    a, b, c = scale[0], scale[1], np.where(lured, scale[2], 1.0)
    ab, ac, bc = shear
    slope = (1 + (ab / b) ** 2 + ((ab * bc / b - ac) / c) ** 2) / a**2
    return np.array([slope, (1 + (bc / c) ** 2) / b**2, 1 / c**2])


def inverse_factor(diagonal: np.ndarray, crossed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Cholesky factor of the inverse of each 3 x 3 matrix: its diagonal, and what is below."""
    (aa, bb, cc), (ab, ac, bc) = diagonal, crossed
    bb, ab, aa = bb - bc * bc / cc, ab - ac * bc / cc, aa - ac * ac / cc  # with c integrated out
    a, b, c = (aa - ab * ab / bb) ** -0.5, bb**-0.5, cc**-0.5
    b_by_a = -a * ab / bb
    return np.array([a, b, c]), np.array([b_by_a, -(a * ac + b_by_a * bc) / cc, -b * bc / cc])


def learn_sketch(path: Path, sweeps: int) -> np.ndarray:
    """Match the sketch to the likelihood's mean gradient and curvature.

    Returns how much wider a unit of each coordinate has become (3, item).
    """
    value, prior_variance, gradient, curvature = path.sketch_notes / sweeps
    old = path.sketch[:2].copy()
    # Where the prior outweighs an item's answers, its own curvature is mostly noise. So lean on the
    # earlier sketch there, rescaled to what all the items together have shown.
    rescale = curvature.sum(axis=1, keepdims=True) / (old.sum(axis=1, keepdims=True) + 1e-9)
    expected = old * rescale.clip(0.3, 3)
    say = expected * prior_variance / (1 + expected * prior_variance)  # of the answers, 0 to 1
    weight = sweeps * say**2
    precision = ((weight * curvature + MEMORY * expected) / (weight + MEMORY)).clip(expected / 20)
    path.sketch[:2] = precision
    path.sketch[2:] = (gradient + precision * value) * (precision > 0)
    widening = np.sqrt((1 + old * prior_variance) / (1 + precision * prior_variance))
    return np.vstack([widening, np.ones(old.shape[1])])


def learn_paces(data: Data, s: State, path: Path) -> None:
    """Tune ``population.stretch``.

    For a log slope to fall at pace 1, its raw value must fall faster. Fit a line to those paces.
    """
    raw = s.items[LOG_SLOPE].clip(-10, 10)
    pace = 1 + data.wobble * np.exp(2 * raw)
    signal = 1 / (1 + data.wobble + np.exp(-2 * raw))  # the loading, squared
    far = signal * s.items[DIFFICULTY] ** 2  # and the threshold
    # Roughly how firmly the answers hold it: by the curve's steepness, and by its threshold.
    weight = data.answered * np.exp(-far / 2) * (1 - signal) * (signal / 3 + far * (1 - signal))
    weight /= pace**2
    line = np.array([np.ones(len(raw)), raw - s.population[MU_A]])
    curvature = (line * weight) @ line.T + np.eye(2)  # with a pull towards no extra pace
    extra = np.linalg.solve(curvature, line @ (weight * (pace - 1)))
    path.settings[HELD] = max(extra[0], 0) * np.exp(-2 * s.population[MU_A].clip(-10, 10))
    path.settings[SIGMA_PACE] = np.clip(extra[1] / max(extra[0], 1e-6), 0, 3)
