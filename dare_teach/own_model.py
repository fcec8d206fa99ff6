"""From the draws of your own model to a result, so that the tables and plots work on it."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import xarray as xr

from dare_teach.checks import by_name, label_terms, with_terms
from dare_teach.engines import Draws, diagnostics
from dare_teach.engines.keys import key_frequencies
from dare_teach.engines.starts import draw_option
from dare_teach.responses import Responses
from dare_teach.result import build_result

# The variables that every model has, and the axis along which each runs.
REQUIRED = {"ability": "person", "difficulty": "item", "discrimination": "item"}
# What each library calls itself, and the engine whose colour it takes in the plots.
LIBRARIES = {"pymc": "pymc", "nutpie": "pymc", "numpyro": "numpyro", "pyjags": "jags"}


def from_draws(
    draws: xr.DataTree, responses: Responses, curve: Literal["own", "dare"] = "own"
) -> xr.DataTree:
    """Turn the draws of a model that you wrote into a result, like one from ``fit``.

    Args:
        draws: What ``pm.sample``, ``az.from_numpyro`` or ``pyjags.from_pyjags`` gives. Its
            posterior holds ``ability``, ``difficulty`` and ``discrimination``, in the order of
            ``responses.people`` and ``responses.items``. It also holds ``key``, as positions from
            0, or ``key_probability``, by item and option. Neither is needed if ``responses`` has a
            whole key. Its other variables are kept. So is its ``log_likelihood``, which needs a
            term for each answer, and the answers in ``observed_data`` to show their order.
        responses: The answers that the model was fitted to.
        curve: Draws do not show how a model turns ability into answers. Pass ``"dare"`` if yours
            does it as DARE does, with even guesses, whatever its priors. Otherwise
            ``checks.option_shares`` and ``adaptive.Bank`` refuse the result, and
            ``plots.item_curves`` asks for your curve.

    Returns:
        An ArviZ ``DataTree``. A ``ConvergenceWarning`` says if the chains plainly differ or
        diverged. That is a rough check: look at ``az.summary`` too.

    Example:
        >>> import dare_teach as dt
        >>> exam = dt.simulate(people=30, items=20, seed=1)
        >>> draws = dt.fit(exam.responses, "dare")  # in place of pm.sample()
        >>> dt.person_table(from_draws(draws, exam.responses)).index[:2].tolist()
        ['p1', 'p2']
    """
    if not (isinstance(draws, xr.DataTree) and "posterior" in draws.children):
        raise TypeError(
            "from_draws takes a DataTree with a posterior, as pm.sample(), "
            "az.from_numpyro(mcmc) and pyjags.from_pyjags(samples) give."
        )
    if not isinstance(responses, Responses):
        raise TypeError("from_draws takes the Responses that were fitted, such as exam.responses.")
    posterior = draws["posterior"].to_dataset().transpose("chain", "draw", ...)
    check_curve(curve, posterior)
    check_observed_table(draws, responses)

    names = {"person": responses.people, "item": responses.items}
    values = {
        name: values_of(posterior, name, {axis: names[axis]}) for name, axis in REQUIRED.items()
    }
    values["key"], key_probability = key_in(posterior, responses)
    diverging = None
    if "sample_stats" in draws.children and "diverging" in draws["sample_stats"]:
        diverging = draws["sample_stats"]["diverging"].to_numpy()
    found = Draws(values, key_probability, diverging)
    others = other_variables(posterior, responses)

    trouble = "; ".join(plain_faults(found, others))
    library = draws.attrs.get("inference_library") or posterior.attrs.get("inference_library")
    attrs = {
        "model": "own",
        "curve": curve,
        "engine": LIBRARIES.get(str(library), "own"),
        "converged": int(not trouble),
        "problems": trouble,
    }
    result = build_result(responses, found, attrs)
    result["posterior"] = result["posterior"].to_dataset().merge(others)
    if "log_likelihood" in draws.children:
        result = with_terms(result, read_log_likelihood(draws, responses))
    if trouble:
        message = f"The draws have not converged: {trouble}. Treat them as rough."
        warnings.warn(message, diagnostics.ConvergenceWarning, stacklevel=2)
    return result


def check_curve(curve: str, posterior: xr.Dataset) -> None:
    """Refuse a ``curve`` that is unknown, or that the draws contradict."""
    if curve not in ("own", "dare"):
        raise ValueError(f"curve is {curve!r}: use 'dare' for DARE's answer curve, or else 'own'.")
    for name in ["guess", "alpha_wrong"]:
        if curve == "dare" and name in posterior:
            raise ValueError(f"The draws hold {name!r}, but curve='dare' means even guesses.")


def values_of(posterior: xr.Dataset, name: str, axes: dict[str, Sequence[str]]) -> np.ndarray:
    """One variable's draws, if it runs along these axes, with these names in this order."""
    if name not in posterior:
        raise ValueError(
            f"The draws have no {name!r}. They have {list(posterior)}. Rename it, or record it "
            "with pm.Deterministic, with numpyro.deterministic, or in pyjags's vars."
        )
    variable = posterior[name]
    shape = tuple(len(names) for names in axes.values())
    # The libraries add and drop axes of length 1 as they please, so those do not count.
    own_dims = [dim for dim in variable.dims[2:] if variable.sizes[dim] != 1]
    wanted = {axis: names for axis, names in axes.items() if len(names) != 1}
    if [variable.sizes[dim] for dim in own_dims] != [len(names) for names in wanted.values()]:
        raise ValueError(
            f"Each draw of {name!r} has shape {variable.shape[2:]}, but the responses need "
            f"{shape}: one value for each {' and '.join(axes)}."
        )
    for dim, (axis, names) in zip(own_dims, wanted.items(), strict=True):
        check_labels(variable[dim], axis, names)
    values = variable.to_numpy().reshape(*variable.shape[:2], *shape)
    if not np.isfinite(values).all():
        raise ValueError(f"Some draws of {name!r} are missing or infinite.")
    return values


def check_labels(labels: xr.DataArray, axis: str, names: Sequence[str]) -> None:
    """An axis is either numbered 0, 1, 2 and so on, or labelled as in the responses."""
    found = labels.to_numpy().tolist()
    if found == list(range(len(names))):
        return
    for position, (label, name) in enumerate(zip(found, names, strict=True)):
        if str(label) != name:
            raise ValueError(
                f"The draws have the {axis} {label!r} at position {position}, where the responses "
                f"have {name!r}. Give your model the responses' own names, in their order."
            )


def key_in(posterior: xr.Dataset, responses: Responses) -> tuple[np.ndarray, np.ndarray]:
    """A key for each draw, and each chain's key probabilities, by (chain, item, option)."""
    n_chains, n_draws = posterior.sizes["chain"], posterior.sizes["draw"]
    given = responses.key_codes()
    if "key_probability" in posterior:
        probability = read_key_probability(posterior, responses)
        key = draw_option(probability, np.random.default_rng(0))
        return key, probability.mean(axis=1, dtype=float)
    if "key" in posterior:
        key = read_drawn_key(posterior, responses)
    elif (given >= 0).all():
        key = np.tile(given, (n_chains, n_draws, 1))
    else:
        raise ValueError(
            "The draws have neither 'key' nor 'key_probability'. If your model sums the key out, "
            "record one of them. If it takes the key as known, pass responses.with_key(key)."
        )
    return key, key_frequencies(key, responses.n_options)


def read_drawn_key(posterior: xr.Dataset, responses: Responses) -> np.ndarray:
    """Each draw's key, as positions from 0."""
    key = values_of(posterior, "key", {"item": responses.items})
    whole = (key == key.round()).all()  # JAGS gives floats
    fits_from_0 = whole and ((key >= 0) & (key < responses.n_options)).all()
    fits_from_1 = whole and ((key >= 1) & (key <= responses.n_options)).all()
    if not (fits_from_0 or fits_from_1):
        raise ValueError(
            f"'key' holds values from {key.min():g} to {key.max():g}, but each must be a position "
            "among that item's options: 0, 1, 2 and so on."
        )
    key = key.astype(int)
    if fits_from_0 and fits_from_1:  # no draw has the first option, or none has the last
        fits_from_0 = not looks_counted_from_1(key, responses)
    if not fits_from_0:
        raise ValueError(
            "'key' seems to count from 1, as JAGS does, but positions count from 0. "
            "Subtract 1 from it: draws['posterior']['key'] -= 1."
        )
    return key


def looks_counted_from_1(key: np.ndarray, responses: Responses) -> bool:
    """Whether subtracting 1 makes these keys agree better with the given key, or the votes."""
    given = responses.key_codes()
    if (given >= 0).any():
        return bool(np.sum(key - 1 == given) > np.sum(key == given))
    counts, item = responses.counts(), np.arange(len(responses.items))
    return bool(counts[item, key - 1].sum() > counts[item, key].sum())


def read_key_probability(posterior: xr.Dataset, responses: Responses) -> np.ndarray:
    """Each draw's probabilities for the key, by (chain, draw, item, option)."""
    options = max(responses.options, key=len)
    probability = values_of(
        posterior, "key_probability", {"item": responses.items, "option": options}
    )
    is_option = np.arange(len(options)) < responses.n_options[:, None]
    totals = (probability * is_option).sum(axis=-1)
    if (probability < 0).any() or not np.allclose(totals, 1, atol=1e-3):
        raise ValueError(
            "'key_probability' must hold probabilities, not their logarithms, and they must add "
            "up to 1 over each item's own options."
        )
    return probability * is_option / totals[..., None]


def other_variables(posterior: xr.Dataset, responses: Responses) -> xr.Dataset:
    """The rest of the posterior. What shares an axis with people or items gets their names."""
    names = {"person": responses.people, "item": responses.items}
    axis_of = {"person": "person", "item": "item"}
    for name, axis in REQUIRED.items():
        for dim in posterior[name].dims[2:]:
            if posterior.sizes[dim] == len(names[axis]) > 1:
                axis_of[str(dim)] = axis

    others = {}
    for other, variable in posterior.items():
        if other in [*REQUIRED, "key", "key_probability"]:
            continue
        dims = [axis_of.get(str(dim), dim) for dim in variable.dims]
        labels = {}
        for own, dim in zip(variable.dims[2:], dims[2:], strict=True):
            if dim not in names:
                labels[dim] = variable[own].to_numpy()
            elif variable.sizes[own] == len(names[dim]):
                check_labels(variable[own], dim, names[dim])
            else:
                raise ValueError(f"{other!r} does not have one value for each {dim}.")
        others[other] = xr.DataArray(variable.to_numpy(), labels, dims)
    return xr.Dataset(others)


def plain_faults(found: Draws, others: xr.Dataset) -> Iterator[str]:
    """What is plainly wrong with these draws. Unlike ``fit``'s check, it suits any model."""
    n_chains, n_draws = found.shape
    if n_chains < 2 or n_draws < 8:
        yield "there are too few chains or draws to check them"
        return
    values = {name: found.posterior[name] for name in REQUIRED}
    values |= {str(name): variable.to_numpy() for name, variable in others.items()}
    with np.errstate(all="ignore"):
        worst = {name: diagnostics.split_rhat(x).max() for name, x in values.items()}
    if unsettled := [name for name, rhat in worst.items() if rhat > diagnostics.MAX_RHAT_EACH]:
        yield f"the chains differ on {', '.join(unsettled)}"
    if disputed := diagnostics.count_disputed_keys(found):
        yield f"the chains put the key of {disputed} item(s) in different places"
    if found.diverging is not None and diagnostics.diverges(found):
        yield f"{found.diverging.mean():.1%} of them diverged"


def are_the_answers(observed: xr.DataArray, responses: Responses) -> bool:
    """Whether these are the answers, in order, as a list or as a table of people by items."""
    values = observed.to_numpy()
    if values.shape == (len(responses.people), len(responses.items)):
        values = values[responses.person, responses.item]
    return any(np.array_equal(values, responses.answer + first) for first in (0, 1))


def check_observed_table(draws: xr.DataTree, responses: Responses) -> None:
    """Axes that are only numbered could be in any order, but a table of answers gives it away."""
    if "observed_data" not in draws.children or "answer" not in draws["observed_data"]:
        return
    observed = draws["observed_data"].to_dataset()["answer"]
    is_table = observed.shape == (len(responses.people), len(responses.items))
    if is_table and not are_the_answers(observed, responses):
        raise ValueError(
            "The model's observed 'answer' differs from the responses. Its rows, columns and "
            "numbers must follow the order of responses.people, .items and .options."
        )


def read_log_likelihood(draws: xr.DataTree, responses: Responses) -> xr.Dataset:
    """The model's own log-likelihoods, once we are sure which answer each belongs to."""
    otherwise = "To do without them, run: del draws['log_likelihood']."
    variables = list(draws["log_likelihood"].to_dataset().values())
    shapes = [variable.shape[2:] for variable in variables]
    as_list, as_table = (len(responses.answer),), (len(responses.people), len(responses.items))
    if shapes not in ([as_list], [as_table]):
        raise ValueError(
            f"Each draw's log-likelihoods have the shapes {shapes}. They must be one variable "
            f"with a term for each answer, of shape {as_list} or {as_table}. {otherwise}"
        )
    observed = draws["observed_data"].to_dataset() if "observed_data" in draws.children else {}
    if not any(x.shape == shapes[0] and are_the_answers(x, responses) for x in observed.values()):
        raise ValueError(
            "The log-likelihoods cannot be matched to the answers: observed_data must hold the "
            f"options chosen, in the order of responses.answer. {otherwise}"
        )
    terms = variables[0].to_numpy()
    if shapes == [as_table]:
        terms = terms[:, :, responses.person, responses.item]  # a blank has no term
    return label_terms(terms[:, :, by_name(responses)], responses)
