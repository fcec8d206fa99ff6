"""From responses to a result, by any engine."""

import json
import sys
import time
import warnings
from dataclasses import asdict
from numbers import Integral

import numpy as np
import xarray as xr

from dare_teach.checks import check_terms_fit_in_memory, pointwise_log_likelihood, with_terms
from dare_teach.engines import Run, get_engine
from dare_teach.engines.diagnostics import ConvergenceWarning, longer_run, problems, remedy
from dare_teach.engines.keys import complete_key, make_problem
from dare_teach.engines.starts import starting_values
from dare_teach.model import Model, get_model
from dare_teach.responses import Key, Responses
from dare_teach.result import build_result, record_safeguards
from dare_teach.safeguards.leanings import with_leanings
from dare_teach.safeguards.screening import screen, with_all_abilities
from dare_teach.safeguards.traps import allow_for_traps
from dare_teach.safeguards.trial import Fitted, only
from dare_teach.seeds import shifted


def fit(
    responses: Responses,
    model: str | Model = "lure",
    engine: str = "gibbs",
    key: Key | None = None,
    seed: int = 0,
    *,
    trust: float = 1.0,
    draws: int | None = None,
    tune: int | None = None,
    chains: int = 4,
    log_likelihood: bool = False,
    progress: bool | None = None,
) -> xr.DataTree:
    """Infer the key, the abilities and the items' properties from people's answers.

    Args:
        responses: The answers, as from ``read_responses``.
        model: ``"lure"``, ``"dare"``, ``"blog"``, or a ``Model`` with other priors.
            ``"lure"`` also guards against copied sheets, habits and traps: see ``Model``.
        engine: ``"gibbs"``, ``"jags"``, ``"jags-literal"``, ``"pymc"`` or ``"numpyro"``.
        key: Right answers by item, for some items or all. The default is the key that came with
            the responses, if any; ``{}`` sets that aside.
        seed: The same seed gives the same draws.
        trust: The prior probability that each given answer is right. Below 1, the data can
            overrule the key, and ``key_table`` marks where they do. Try 0.9.
        draws: Draws for each chain. Without it, the engine runs until it has converged.
        tune: Warm-up steps for each chain.
        chains: How many chains to run, in parallel.
        log_likelihood: Also keep each answer's log-likelihood, for ``az.loo`` and ``az.compare``.
        progress: Show a progress bar. The default is to do so in a terminal or a live notebook.

    Returns:
        An ArviZ ``DataTree``. If the fit has not converged, a ``ConvergenceWarning`` says why,
        and so does ``result.attrs["problems"]``. ``result.attrs["more_draws"]`` is then a value of
        ``draws`` that runs about four times as long. It is 0 where that would not help: with one
        chain, or after divergences.

    Example:
        >>> import dare_teach as dt
        >>> exam = dt.simulate(people=30, items=20, seed=1)
        >>> dt.fit(exam.responses)["posterior"]["ability"].dims
        ('chain', 'draw', 'person')
    """
    if not isinstance(responses, Responses):
        raise TypeError("fit takes Responses. Make them with read_responses(path or DataFrame).")
    check_arguments(trust, draws, tune, chains, seed)
    priors, sample = get_model(model), get_engine(engine)
    if key is not None:
        responses = responses.with_key(key)
    if log_likelihood:
        check_terms_fit_in_memory(len(responses.answer), chains * (draws or 1000))
    if progress is None:
        progress = someone_is_watching()

    rng = np.random.default_rng(shifted(seed))
    screening = screen(responses, priors, trust, rng)
    evidence = only(responses, screening.counted)
    problem, sampled, leanings = with_leanings(make_problem(evidence, trust), priors, evidence)
    starts = [starting_values(problem, sampled, rng) for _ in range(chains)]
    seeds = rng.integers(1, 2**31, chains).tolist()
    began = time.perf_counter()
    found = sample(problem, sampled, Run(starts, seeds, draws, tune, progress))
    seconds = time.perf_counter() - began
    found = complete_key(problem, found, rng)

    trouble = "" if found.converged else "; ".join(problems(found))
    more_draws = longer_run(found) if trouble else 0
    found = with_all_abilities(responses, screening.counted, Fitted(evidence, found, leanings), rng)
    found, trap_rate = allow_for_traps(evidence, priors, trust, found, rng)
    attrs = {
        "model": model if isinstance(model, str) else "custom",
        "priors": json.dumps(asdict(priors)),
        "engine": engine,
        "seed": str(seed),
        "trust": trust,
        "trap_rate": trap_rate,
        "seconds": seconds,
        "converged": int(not trouble),
        "problems": trouble,
        "more_draws": more_draws,
    }
    result = build_result(responses, found, attrs)
    record_safeguards(result, screening.counted, screening.notes, leanings)
    if log_likelihood:
        result = with_terms(result, pointwise_log_likelihood(result, rng))
    if trouble:
        name, value = remedy(more_draws, chains)
        advice = f"Treat it as rough, or try {name}={value!r}."
        message = f"The fit has not converged: {trouble}. {advice}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return result


def check_arguments(
    trust: float, draws: int | None, tune: int | None, chains: int, seed: int
) -> None:
    """Name any number that ``fit`` cannot use."""
    if not 0 < trust <= 1:
        raise ValueError(f"trust is {trust}, but it is a probability: above 0 and at most 1.")
    counts = [("draws", draws, 1), ("tune", tune, 0), ("chains", chains, 1), ("seed", seed, 0)]
    for name, value, least in counts:
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise ValueError(f"{name} is {value!r}, but must be a whole number, {least} or more.")


def someone_is_watching() -> bool:
    """True in a terminal or a live notebook. A book's build runs a kernel that allows no input."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        request = kernel.get_parent().get("content", {})
        return bool(request.get("allow_stdin"))
    return sys.stderr is not None and sys.stderr.isatty()
