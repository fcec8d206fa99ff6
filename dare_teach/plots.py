"""Pictures of a fit. Users' labels are drawn as they are, never read as mathematics."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import gaussian_kde

from dare_teach.model import POPULATION
from dare_teach.options import in_order
from dare_teach.responses import Key
from dare_teach.result import responses_of, stacked
from dare_teach.tables import chance_right, key_table

try:
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ModuleNotFoundError as error:
    raise ImportError("The plots need matplotlib. Run: pip install matplotlib") from error

# From Okabe and Ito's colours, which stay apart for colour-blind readers.
ENGINE_COLORS = {
    "jags": "#D55E00",
    "jags-literal": "#E69F00",
    "pymc": "#0072B2",
    "numpyro": "#009E73",
    "gibbs": "#CC79A7",
}
LINES = ["-", "--", ":", "-."]
INTERVAL = [0.025, 0.5, 0.975]
MOST_LABELS = 40


def recovery(
    result: xr.DataTree, truth: Mapping[str, Any], name: str, ax: Axes | None = None
) -> Axes:
    """Each estimate's median and 95% interval, against the true value.

    ``name`` is ``"ability"``, ``"difficulty"``, ``"discrimination"``, ``"log_discrimination"``
    or, for a fit with lures, ``"guess"``.

    Example:
        >>> import dare_teach as dt
        >>> exam = dt.simulate(people=30, items=20, seed=1)
        >>> recovery(dt.fit(exam.responses), exam.truth, "ability").get_xlabel()
        'true ability'
    """
    variable = "discrimination" if name == "log_discrimination" else name
    valid = [v for v in truth if v != "key" and np.ndim(truth[v]) and v in result["posterior"]]
    if variable not in valid:
        raise ValueError(f"Cannot plot {name!r}. The fit and the truth both have: {valid}.")
    true, draws = np.asarray(truth[variable]), stacked(result, variable)
    if len(true) != draws.shape[1]:
        raise ValueError(
            f"The truth has {len(true)} values of {variable}, but the fit has {draws.shape[1]}. "
            "Pass the truth of the exam that was fitted."
        )
    if variable != name:
        true, draws = np.log(true), np.log(draws)
    low, median, high = np.quantile(draws, INTERVAL, axis=0)

    ax, color, label = ax or plt.subplots()[1], _color(result), name.replace("_", " ")
    ax.vlines(true, low, high, color=color, alpha=0.4, linewidth=1)
    ax.plot(true, median, "o", color=color, markersize=3.5)
    ax.axline((true.mean(), true.mean()), slope=1, color="black", linestyle="--", linewidth=1)
    ax.set(xlabel=f"true {label}", ylabel=f"estimated {label}")
    return ax


def confusion(result: xr.DataTree, key: Key, ax: Axes | None = None) -> Axes:
    """Count the items by their most probable answer (rows) and their true one (columns).

    Example:
        >>> import dare_teach as dt
        >>> exam = dt.simulate(people=30, items=20, seed=1)
        >>> int(confusion(dt.fit(exam.responses), exam.key).images[0].get_array().sum())
        20
    """
    true = pd.Series(responses_of(result).with_key(key).key)
    pairs = pd.DataFrame({"found": key_table(result)["answer"], "true": true}).dropna()
    if pairs.empty:
        raise ValueError("The key names no item that was answered. Pass the exam's own key.")
    labels = list(in_order({*pairs["found"], *pairs["true"]}))
    if len(labels) > MOST_LABELS:
        raise ValueError(
            f"The items have {len(labels):,} different answers, and a grid holds {MOST_LABELS}. "
            "Pass the key of fewer items, or compare it with key_table."
        )
    table = pd.crosstab(pairs["found"], pairs["true"])
    counts = table.reindex(index=labels, columns=labels, fill_value=0).to_numpy()

    ax = ax or plt.subplots(figsize=(4, 3.8))[1]
    ax.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if count > 0.6 * counts.max() else "black"
        ax.text(column, row, str(count), color=ink, ha="center", va="center")
    ax.set_xticks(range(len(labels)), labels, parse_math=False)
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set(xlabel="true answer", ylabel="most probable answer")
    return ax


def posteriors(
    results: Mapping[str, xr.DataTree], truth: Mapping[str, Any] | None = None
) -> Figure:
    """Overlay several fits' posteriors of the four population parameters.

    The colour is the engine's. Fits by the same engine differ in their line.

    Example:
        >>> import dare_teach as dt
        >>> exam = dt.simulate(people=30, items=20, seed=1)
        >>> len(posteriors({"no key": dt.fit(exam.responses)}, exam.truth).axes)
        4
    """
    figure, axes = plt.subplots(2, 2, figsize=(6.5, 4.8), layout="constrained")
    colors = [_color(result) for result in results.values()]
    for name, ax in zip(POPULATION, axes.flat, strict=True):
        for n, result in enumerate(results.values()):
            draws, line = stacked(result, name), LINES[colors[:n].count(colors[n]) % len(LINES)]
            grid = np.linspace(np.quantile(draws, 0.001), np.quantile(draws, 0.999), 200)
            ax.plot(grid, gaussian_kde(draws)(grid), line, color=colors[n])
        if truth:
            ax.axvline(truth[name], color="black", linewidth=1)
        ax.set(xlabel=name, ylabel="density", yticks=[], ylim=(0, None))
    labels = [*results, "true value"] if truth else list(results)
    columns = (
        len(labels) if len("".join(labels)) + 8 * len(labels) < 80 else 3
    )  # one row if it fits
    _legend(figure, axes[0, 0].lines, labels, loc="outside upper center", ncols=columns)
    return figure


def item_curves(result: xr.DataTree, items: str | Iterable[str], ax: Axes | None = None) -> Axes:
    """The chance of a right answer against ability, for a few items, with 95% bands.

    Example:
        >>> import dare_teach as dt
        >>> result = dt.fit(dt.simulate(people=30, items=20, seed=1).responses)
        >>> len(item_curves(result, ["Item.1", "Item.2"]).lines)
        2
    """
    responses, items = responses_of(result), [items] if isinstance(items, str) else list(items)
    if unknown := [item for item in items if item not in responses.items]:
        raise ValueError(f"There is no item {unknown[0]!r}. They begin {responses.items[:5]}.")
    ax, ability, lines = ax or plt.subplots()[1], np.linspace(-3, 3, 61), []
    for n, item in enumerate(items):
        right = chance_right(result, np.array([responses.items.index(item)]), ability)
        low, median, high = np.quantile(right, INTERVAL, axis=(1, 2))
        lines += ax.plot(ability, median, LINES[n % len(LINES)])
        ax.fill_between(ability, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    ax.set(xlabel="ability", ylabel="chance of a right answer", ylim=(0, 1.02))
    _legend(ax, lines, items)
    return ax


def option_check(shares: xr.Dataset, item: str) -> Figure:
    """One item's options by ability: the shares observed, against the model's 95% predictions.

    ``shares`` comes from ``checks.option_shares``. Many crosses mean that the model misfits.

    Example:
        >>> import dare_teach as dt
        >>> result = dt.fit(dt.simulate(people=30, items=20, seed=1).responses)
        >>> len(option_check(dt.checks.option_shares(result, groups=3), "Item.1").axes)
        4
    """
    if item not in (items := shares["item"].values.tolist()):
        raise ValueError(f"There is no item {item!r}. They begin {items[:5]}.")
    own, group = shares.sel(item=item), np.arange(shares.sizes["group"]) + 1
    labels = list(filter(None, own["label"].values))
    columns, rows = min(len(labels), 5), -(-len(labels) // 5)
    figure = plt.figure(figsize=(7.5, 0.9 + 2 * rows), layout="constrained")
    for k, label in enumerate(labels):
        seen, low, high = (own[name].values[:, k] for name in ["observed", "low", "high"])
        outside = (seen < low - 1e-6) | (seen > high + 1e-6)  # the limits are single precision
        ax = figure.add_subplot(rows, columns, k + 1, xticks=group, ylim=(-0.04, 1.04))
        band = ax.bar(group, high - low, bottom=low, color="#56B4E9", edgecolor="#56B4E9")
        dots = ax.plot(group[~outside], seen[~outside], "o", color="black", markersize=4)
        crosses = ax.plot(group[outside], seen[outside], "X", color="#D55E00")
        ax.set_title(f"option {label}", parse_math=False)
        ax.tick_params(labelleft=k % columns == 0)
    figure.supxlabel("ability group (1 is the least able)", size="medium")
    figure.supylabel("share who chose it", size="medium")
    names = ["predicted (95%)", "observed, inside", "observed, outside"]
    _legend(figure, [band, *dots, *crosses], names, loc="outside upper center", ncols=3)
    return figure


def _color(result: xr.DataTree) -> str:
    return ENGINE_COLORS.get(result.attrs["engine"], "grey")


def _legend(owner: Axes | Figure, lines: Iterable[Any], labels: list[str], **style: Any) -> None:
    """The labels go in afterwards: some versions of matplotlib drop any that start with ``_``."""
    legend = owner.legend(lines, ["label"] * len(labels), **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
